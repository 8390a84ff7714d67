// Gives each loop the shape that the loop passes expect.
// Needs:  valid SSA.
// Leaves: no unreachable block, and each loop with one preheader and one latch, both of which end in a jump.
// Cost:   linear.

#include <ranges>

#include "ir/edit.h"
#include "ir/opt/passes.h"

namespace c0n::ir {

bool form_loops(Context& context) {
  Function& function = context.function;
  uint32_t version = function.edge_version();
  if (context.formed_version == version) return false;
  clear_unreachable_blocks(function, context.order());
  const BlockOrder& order = context.order();
  for (Block header : order.headers() | std::views::reverse) {
    SmallVector<Block, 4> outside;
    SmallVector<Block, 4> inside;
    for (Block from : function[header].predecessors)
      (order.comes_before(from, header) ? outside : inside).push_back(from);
    for (const auto& side : {outside, inside})
      if (side.size() > 1 || function[side[0]].successors.size() > 1) funnel(function, header, side);
  }
  context.formed_version = function.edge_version();
  return function.edge_version() != version;
}

}  // namespace c0n::ir
