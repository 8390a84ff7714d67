// Marks all that can be reached from the roots that it is given.
#pragma once

#include <stddef.h>

namespace c0n::runtime {

// Both ends are rounded inwards to whole words.
void mark_from(const void* begin, const void* end);

}  // namespace c0n::runtime
