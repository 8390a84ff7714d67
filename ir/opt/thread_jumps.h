// Jump threading: an edge along which the next branch is decided gets its own copy of that block, without the branch.
#pragma once

#include <vector>

#include "ir/opt/context.h"

namespace c0n::ir {

// Whoever comes from `from` to `through` goes on to `to`.
struct DecidedEdge {
  Block from;
  Block through;
  Block to;
};

// Whether the block ends in a branch and is small enough to copy.
bool can_thread(const Function& function, const ControlFlow& flow, Block from, Block through);

// Says whether it changed anything.
bool thread_jumps(Context& context, std::vector<DecidedEdge>& edges);

}  // namespace c0n::ir
