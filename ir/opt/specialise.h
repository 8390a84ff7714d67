// Gives a function that takes a closure a copy for each closure that it is seen to be given, through any number of
// calls and through recursion. A closure that captures another is treated alike. In the copy, the input is pinned to
// its code, so `simplify` makes its calls direct.
#pragma once

#include "ir/analysis/call_graph.h"

namespace c0n::ir {

// Works top-down on SSA as the front end left it. The graph is stale afterwards.
void specialise(Module& module, const CallGraph& calls);

}  // namespace c0n::ir
