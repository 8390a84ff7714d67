// Chooses the number of lanes, and the vector loops that share the iterations.
#include <algorithm>

#include "ir/fold.h"
#include "ir/opt/vector/plan.h"

namespace c0n::ir {
namespace {

// In instructions, for all parts together.
constexpr uint32_t largest_plain_round = 64;
constexpr uint32_t largest_nested_round = 240;
constexpr uint32_t work_per_gather = 5;

struct Needs {
  bool ints = false;
  bool words = false;
  bool stores = false;
  uint32_t carried = 0;
  uint32_t gathers = 0;
  uint32_t shuffles = 0;  // what spaced accesses add to a round, in instructions
  uint32_t work = 0;      // of one iteration without vectors, in simple instructions
};

uint32_t work_of(const Function& function, const Instruction& instruction) {
  switch (instruction.op) {
    case Op::phi: return 0;
    case Op::div:
    case Op::rem: return function.is_constant(instruction.inputs[1]) ? 5 : 12;
    case Op::square_root: return 12;
    case Op::branch: return 4;
    default: return 1;
  }
}

Needs find_needs(const LoopView& view, const VectorPlan& plan) {
  const Function& function = view.function;
  Needs needs;
  auto note = [&](Value value) { (function[value].type == Type::i32 ? needs.ints : needs.words) = true; };
  for (Value phi : plan.held) note(phi);
  for (Block block : view.blocks()) {
    for (Value value : function.instructions(block)) {
      const Instruction& instruction = function[value];
      Op op = instruction.op;
      if (plan[value].shape.form != Shape::varying || plan.tests_window(view, instruction) ||
          (op == Op::branch && plan.is_count_test(view, block)))
        continue;
      needs.carried += op == Op::phi && view.flow.is_header(block);
      needs.stores |= op == Op::store;
      needs.gathers += plan[value].is_gathered;
      needs.work += work_of(function, instruction);
      if ((op == Op::load || op == Op::store) && !plan[value].is_gathered)
        if (uint32_t spacing = plan.spacing_of(view, instruction); spacing > 1) needs.shuffles += 2 * spacing;
      // Only doubles can be divided lane by lane.
      needs.words |= (op == Op::div || op == Op::rem) && !can_speculate(function, instruction);
      if (instruction.type != Type::none && op != Op::compare) note(value);
      auto operands = function.operands(value);
      if (op == Op::load || op == Op::store) operands = operands.subspan(2);
      if (op == Op::select && function[operands[0]].op == Op::compare) operands = operands.subspan(1);
      for (Value operand : is_shift(op) ? operands.first(1) : operands) note(operand);
    }
  }
  return needs;
}

}  // namespace

const char* plan_stages(const LoopView& view, const Target& target, bool is_hot, VectorPlan& plan) {
  Needs needs = find_needs(view, plan);
  plan.lanes = target.vector_bytes / (needs.words ? 8 : 4);
  // The narrowest vector of ints has four lanes.
  if (plan.lanes < 4 && needs.ints) return "it mixes widths";
  if (needs.gathers > 0 && (!is_hot || (plan.inner_loops.empty() && needs.work < work_per_gather * needs.gathers)))
    return "it does too little with elements that would have to be gathered";
  if (needs.shuffles > 0 && (!is_hot || 5 * (needs.work + needs.shuffles) > 4 * needs.work * plan.lanes))
    return "it does too little with elements that are not side by side";
  plan.retries = plan.ends_early || plan.wraps_around || !plan.held.empty();

  bool nests = !plan.inner_loops.empty();
  bool diverges = std::ranges::any_of(plan.inner_loops, [](const InnerLoop& inner) { return inner.diverges; });
  bool has_factor =
      std::ranges::any_of(plan.reductions, [](const LaneReduction& reduction) { return reduction.factor != 1; });
  bool can_mask = !has_factor && plan.generators.empty() && plan.delayed.empty() && plan.lanes >= 4 &&
                  (plan.masks_accesses || (nests && plan.direction == 0));
  uint32_t parts = diverges || (!nests && needs.stores && plan.lanes > 8) ? 2 : 4;
  if (!nests && (!is_hot || plan.retries || plan.has_checks || plan.has_gathers)) parts = 1;
  while (parts > 1 &&
         (parts * (plan.rows.size() + needs.shuffles) > (nests ? largest_nested_round : largest_plain_round) ||
          parts * needs.carried > target.vector_registers / 2))
    parts /= 2;
  if (plan.direction == 0) plan.direction = 1;

  if (nests) {
    plan.stages.push_back({parts, can_mask});
  } else if (plan.ends_early) {
    plan.stages.push_back({});
  } else {
    // Masks cost a hot loop more than a second copy does.
    if (parts > 1 || (can_mask && is_hot && !plan.retries && !plan.has_checks && !plan.has_gathers))
      plan.stages.push_back({parts, false});
    plan.stages.push_back({1, can_mask});
  }
  return nullptr;
}

}  // namespace c0n::ir
