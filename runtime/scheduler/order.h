// Output and failures in the order that the program would have without threads.
//
// Positions form a tree: a chunk lies in a job, and the job at a position of its own. A position has the turn when no
// chunk before it, at any level, is unfinished. Text that is printed elsewhere is held by the innermost job in which it
// has to wait, and moves outwards as chunks finish. Work that prints nothing never comes here.
#pragma once

#include "runtime/scheduler/strand.h"

namespace c0n::runtime {

void print_in_order(Stream stream, const char* bytes, size_t size);
// For whoever has finished a chunk in a watched share.
void release_text(Job& job);

bool has_turn(Position position);
// Returns when the calling thread has the turn, and all that came before has been written.
void await_turn();

}  // namespace c0n::runtime
