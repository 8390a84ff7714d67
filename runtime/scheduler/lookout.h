// A deferred child comes before the code that runs in its place. If that code never ends, on every thread, the child
// must still get to print and to fail. So one more thread wakes a few times a second while children are on offer, and
// looks for one that the program would be running now if it had no threads. It asks the child's owner to run it at its
// next spawn, and if no spawn comes, runs the child itself.
#pragma once

#include "runtime/scheduler/strand.h"

namespace c0n::runtime {

// Follows an offer, and so a full_fence().
void alert_lookout();
void run_overdue_child(Strand& self);

// Null until it runs.
Strand* lookout();

}  // namespace c0n::runtime
