// Marks all that can be reached from the roots, on the collecting thread and on as many stopped threads as help.
#pragma once

#include <stddef.h>

namespace c0n::runtime {

// Both ends are rounded inwards to whole words.
void add_roots(const void* begin, const void* end);

// From now on up to `count` threads may help. Gives how many it really has room for.
size_t invite_markers(size_t count);
// Returns when all is marked.
void mark_from_roots();

// For a stopped thread. Returns at once unless it is invited.
void help_to_mark();

}  // namespace c0n::runtime
