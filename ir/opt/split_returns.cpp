// Gives each way into a small returning block a copy of its own. An early exit then shares no registers with the paths
// that call or loop, so it needs neither their frame nor a jump.
// Needs:  valid SSA.
// Leaves: constants to fold in the copies.
// Cost:   linear.

#include "ir/clone.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr int longest_ending = 4;  // instructions and phis, besides the return

bool is_small_return(const Function& function, Block block) {
  Value value = function[block].last;
  if (value == Value::none || function[value].op != Op::ret) return false;
  for (int size = 0; size <= longest_ending; ++size) {
    value = function[value].previous;
    if (value == Value::none) return true;
    if (has(function[value].op, OpInfo::calls | OpInfo::fresh)) return false;
  }
  return false;
}

}  // namespace

bool split_returns(Context& context) {
  Function& function = context.function;
  uint32_t version = function.edge_version();
  Cloner cloner(function);
  for (Block block : function.blocks()) {
    if (function[block].predecessors.size() < 2 || !is_small_return(function, block)) continue;
    while (function[block].predecessors.size() > 1) {
      cloner.copy({&block, 1});
      cloner.enter_copy(function[block].predecessors.back(), block);
    }
  }
  return function.edge_version() != version;
}

}  // namespace c0n::ir
