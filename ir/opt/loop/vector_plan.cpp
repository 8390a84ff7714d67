#include "ir/opt/loop/vector_plan.h"

#include <algorithm>

#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/opt/diamond.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_loop = 160;
constexpr size_t most_accesses = 24;

constexpr const char* carries_a_value = "an iteration needs a value from the one before";

bool has_vector_form(const Function& function, const Instruction& instruction) {
  bool is_long = instruction.type == Type::i64;
  bool constant_count = is_shift(instruction.op) && function.is_constant(instruction.inputs[1]);
  switch (instruction.op) {
    case Op::phi:
    case Op::branch:
    case Op::jump:
    case Op::min:
    case Op::max: return true;
    case Op::mul: return !is_long;
    case Op::div:
    case Op::rem: return !is_long && can_speculate(function, instruction);
    case Op::shift_left:
    case Op::shift_right_unsigned: return !is_long || constant_count;
    case Op::shift_right: return !is_long;
    case Op::rotate_left: return true;
    case Op::to_double: return function[instruction.inputs[0]].type == Type::i32;
    case Op::mul_high: return false;
    default: return has(instruction.op, OpInfo::lanes);
  }
}

}  // namespace

const LaneReduction* VectorPlanner::reduction_of(Value value) const {
  uint32_t number = step_of(value).reduction;
  return number == 0 ? nullptr : &plan_->reductions[number - 1];
}

const char* VectorPlanner::plan(const LoopView& view, VectorPlan& plan) {
  auto counted = view.as_simple_count();
  if (!counted) return view.exits_only_at_header() ? "it does not count up to a fixed limit" : "it can end early";
  if (view.size() > largest_loop) return "it is too large";
  view_ = &view;
  plan_ = &plan;
  plan = {.counted = *counted,
          .lanes = vector_bytes_ / 4,
          .direction = 0,
          .counters = {},
          .reductions = {},
          .accesses = {}};
  steps_.resize(view.function.value_count());
  linear_.start(view);
  for (Block block : view.blocks())
    for (Value value : view.function.instructions(block))
      if (const char* reason = plan_value(value)) return reason;

  if (plan.direction == 0) plan.direction = 1;
  for (Value access : plan.accesses)
    if (view.function[access].op == Op::store && !is_touched_anyway(view.function[access]))
      return "it stores only in some iterations";
  for (LaneReduction& reduction : plan.reductions) {
    Value next = view.next_of(reduction.phi);
    if (reduction_of(next) != &reduction || reduction.op == Op::phi) return carries_a_value;
    reduction.factor = steps_[next].factor;
    if (view.function[next].type != Type::i32 && (reduction.factor != 1 || reduction.op == Op::mul))
      return carries_a_value;
  }
  // The narrowest vector of ints has four lanes, and the counter is one.
  for (Block block : view.blocks())
    for (Value value : view.function.instructions(block))
      if (plan.lanes < 4 && view.function[value].type == Type::i32 && !linear_.is_linear(value))
        return "it mixes widths";
  return nullptr;
}

const char* VectorPlanner::plan_value(Value value) {
  const Function& function = view_->function;
  const Instruction& instruction = function[value];
  steps_[value] = {};
  linear_.classify(value);
  if (instruction.op == Op::check || instruction.op == Op::check_divide) return "a check remains in it";
  if (has(instruction.op, OpInfo::calls)) return "it makes a call";
  if (!has_vector_form(function, instruction) || is_vector(instruction.type))
    return "one of its operations has no vector form";
  if (instruction.type != Type::none) plan_->lanes = std::min(plan_->lanes, vector_bytes_ / size_of(instruction.type));

  if (instruction.op == Op::phi && instruction.block == view_->loop.header) {
    if (auto counter = as_induction(function, view_->flow, view_->loop, value)) {
      plan_->counters.push_back(*counter);
      return nullptr;
    }
    if (instruction.type == Type::f64) return "a sum of doubles must keep its order";
    plan_->reductions.push_back({value});
    steps_[value] = {uint32_t(plan_->reductions.size()), 1};
    return is_integer(instruction.type) ? nullptr : carries_a_value;
  }
  for (Value operand : function.operands(value)) {
    if (step_of(operand).reduction != 0) return plan_step(value);
    bool is_base = (instruction.op == Op::load || instruction.op == Op::store) && operand == instruction.inputs[0];
    if (!is_base) plan_->lanes = std::min(plan_->lanes, vector_bytes_ / size_of(function[operand].type));
  }
  return instruction.op == Op::load || instruction.op == Op::store ? plan_access(value) : nullptr;
}

const char* VectorPlanner::plan_access(Value value) {
  const Function& function = view_->function;
  const Instruction& access = function[value];
  Type type = access.op == Op::load ? access.type : function[access.inputs[2]].type;
  uint32_t size = access.has_flag(Instruction::byte) ? 1 : size_of(type);
  int32_t stride = linear_.constant_stride(access.inputs[1]).value_or(0);
  if (!view_->is_invariant(access.inputs[0]) || access.scale != size || (stride != 1 && stride != -1))
    return "it does not go through an array one element after another";
  if (std::exchange(plan_->direction, stride) == -stride) return "it goes through its arrays in both directions";
  plan_->accesses.push_back(value);
  return plan_->accesses.size() <= most_accesses ? nullptr : "it is too large";
}

// Lanes that should not store write back what was there. No other thread can be changing a place that each iteration
// touches on any path.
bool VectorPlanner::is_touched_anyway(const Instruction& store) const {
  const Function& function = view_->function;
  auto touches = [&](Block block) {
    return std::any_of(plan_->accesses.begin(), plan_->accesses.end(), [&](Value access) {
      return view_->flow.dominates(function[access].block, block) && same_place(function[access], store);
    });
  };
  for (Block block : view_->blocks()) {
    const auto& ways_in = function[block].predecessors;
    if (view_->runs_every_iteration(block) &&
        (touches(block) || std::all_of(ways_in.begin(), ways_in.end(),
                                       [&](Block from) { return block != view_->loop.header && touches(from); })))
      return true;
  }
  return false;
}

const char* VectorPlanner::plan_step(Value value) {
  const Function& function = view_->function;
  const Instruction& instruction = function[value];
  auto operands = function.operands(value);
  if (instruction.op == Op::select || instruction.op == Op::phi) {
    if (instruction.op == Op::select && step_of(operands[0]).reduction != 0) return carries_a_value;
    Step step = steps_[value] = step_of(operands.back());
    for (Value choice : operands.subspan(instruction.op == Op::select))
      if (step_of(choice).reduction != step.reduction || step_of(choice).factor != step.factor) return carries_a_value;
    return nullptr;
  }
  if (operands.size() != 2 || !is_integer(instruction.type)) return carries_a_value;

  Step a = step_of(operands[0]);
  Step b = step_of(operands[1]);
  Step& step = steps_[value] = a.reduction != 0 ? a : b;
  if (b.reduction != 0 && b.reduction != step.reduction) return carries_a_value;
  Op op = instruction.op;
  auto constant = function.constant_bits(operands[1]);
  if (op == Op::add || op == Op::sub || (constant && (op == Op::mul || op == Op::shift_left))) {
    step.factor =
        *evaluate_binary(op, instruction.type, a.factor, op == Op::add || op == Op::sub ? b.factor : *constant);
    op = Op::add;
  } else if (!identity_of(op, instruction.type) || a.reduction == b.reduction) {
    return carries_a_value;
  }
  LaneReduction& reduction = plan_->reductions[step.reduction - 1];
  if (reduction.op == Op::phi) reduction.op = op;
  return reduction.op == op ? nullptr : carries_a_value;
}

}  // namespace c0n::ir
