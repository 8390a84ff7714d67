// Tidies the graph: joins a block to its only predecessor, and bypasses blocks that only jump.
// Needs:  valid SSA.
// Leaves: no unreachable block. The blocks in front of a loop's header stay, since loop passes want them.
// Cost:   linear.

#include "ir/edit.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

void bypass(Function& function, Block block) {
  Block target = function[block].successors[0];
  const auto& predecessors = function[block].predecessors;
  for (uint32_t position = predecessors.size(); position-- > 0;) {
    Block from = predecessors[position];
    if (!function[from].successors.contains(target)) {
      function.redirect_edge(from, block, target);
      for (Value phi : function.phis(target)) function.add_operand(phi, function.incoming(phi, block));
    } else if (function.terminator(from).op == Op::branch && agree_on_phis(function, target, from, block)) {
      keep_only_successor(function, from, target);
    }
  }
  if (predecessors.empty()) clear_block(function, block);
}

}  // namespace

bool simplify_branches(Context& context) {
  Function& function = context.function;
  const BlockOrder& order = context.order();
  uint32_t version = function.edge_version();
  clear_unreachable_blocks(function, order);
  for (Block block : order.blocks()) absorb_successors(function, block);
  for (Block block : order.blocks().subspan(1)) {
    const BlockData& data = function[block];
    bool only_jumps = data.first != Value::none && function[data.first].op == Op::jump;
    if (only_jumps && !data.cold && !order.is_header(data.successors[0])) bypass(function, block);
  }
  return function.edge_version() != version;
}

}  // namespace c0n::ir
