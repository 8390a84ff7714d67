// Parallel regions. Each member of a team has a thread to itself, so members may wait for each other.
#pragma once

#include "runtime/scheduler/strand.h"

namespace c0n::runtime {

// Runs the worker's part of the region that is in its `seat`.
void take_seat(Strand& self);

}  // namespace c0n::runtime
