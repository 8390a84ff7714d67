// Takes an invariant branch out of a small inner loop, by giving each outcome a copy of the loop.
// Needs:  form_loops and hoist_invariants.
// Leaves: loops that are no longer in form.
// Cost:   linear.

#include "ir/clone.h"
#include "ir/edit.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// In a loop that is entered only once, the branch must be a good part of the work to pay for a copy.
constexpr uint32_t largest_hot_loop = 70;
constexpr uint32_t largest_other_loop = 20;

Block find_invariant_branch(const LoopView& view) {
  for (Block block : view.blocks()) {
    const Instruction& test = view.function.terminator(block);
    if (test.op == Op::branch && view.is_invariant(test.inputs[0]) && view.is_invariant(test.inputs[1])) return block;
  }
  return Block::none;
}

void unswitch(const LoopView& view, Cloner& cloner) {
  Function& function = view.function;
  Block block = find_invariant_branch(view);
  Instruction test = function.terminator(block);
  Guards guards(view);
  guards.require(test.condition, test.inputs[0], test.inputs[1]);
  guards.builder().jump(guards.way_in());
  guards.enter_copy_otherwise(cloner);
  keep_only_successor(function, cloner[block], function[cloner[block]].successors[1]);
  keep_only_successor(function, block, function[block].successors[0]);
}

}  // namespace

bool unswitch_loops(Context& context) {
  std::vector<LoopView> chosen;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow()))
    if (find_invariant_branch(view) != Block::none &&
        view.size() <= (context.is_hot(view.loop) ? largest_hot_loop : largest_other_loop) &&
        !view.contains(OpInfo::calls))
      chosen.push_back(view);
  close_loops(chosen);
  Cloner cloner(context.function);
  for (const LoopView& view : chosen) unswitch(view, cloner);
  return !chosen.empty();
}

}  // namespace c0n::ir
