// Finds what a loop carries from one iteration to the next: counters, generators, reductions, and delayed or held
// values.
#include <algorithm>

#include "ir/evaluate.h"
#include "ir/opt/vector/planner.h"

namespace c0n::ir {
namespace {

constexpr uint32_t most_choices = 24;
constexpr int longest_generator = 16;

// If the value is chosen from among a few constants and truth values.
std::optional<Interval> span_of_choices(const Function& function, Value value) {
  SmallVector<Value, most_choices> seen;
  seen.push_back(value);
  std::optional<Interval> span;
  for (uint32_t next = 0; next < seen.size(); ++next) {
    const Instruction& choice = function[seen[next]];
    if (choice.op == Op::constant || choice.op == Op::compare) {
      Interval own = choice.op == Op::compare ? Interval{0, 1} : Interval{choice.bits(), choice.bits()};
      span = span.value_or(own).joined(own);
      continue;
    }
    if (choice.op != Op::phi && choice.op != Op::select) return std::nullopt;
    for (Value operand : function.operands(seen[next]).subspan(choice.op == Op::select)) {
      if (seen.size() == most_choices) return std::nullopt;
      if (!seen.contains(function.resolve(operand))) seen.push_back(function.resolve(operand));
    }
  }
  return span;
}

}  // namespace

std::optional<Induction> Planner::as_counter(Value phi) const {
  return function_[phi].type == Type::i32 ? as_induction(function_, flow_, view_.loop, phi) : std::nullopt;
}

// Low bits depend on no higher ones, so only the last mask matters if it is the narrowest.
std::optional<Generator> Planner::as_generator(Value phi, Value value, int steps, uint32_t needed) const {
  if (value == phi) return Generator{phi};
  const Instruction& step = function_[value];
  Op op = step.op;
  if (steps == 0 || step.type != Type::i32 || (op != Op::add && op != Op::mul && op != Op::bit_and) ||
      !function_.is_constant(step.inputs[1]))
    return std::nullopt;
  auto number = uint32_t(function_[step.inputs[1]].bits());
  if (needed == 0) needed = op == Op::bit_and ? number : UINT32_MAX;
  if ((needed & (needed + 1)) != 0 || (op == Op::bit_and && (number & needed) != needed)) return std::nullopt;
  auto before = as_generator(phi, step.inputs[0], steps - 1, needed);
  if (!before) return std::nullopt;
  uint32_t factor = op == Op::mul ? number : 1;
  return Generator{phi, before->factor * factor, before->addend * factor + (op == Op::add ? number : 0), needed};
}

// Whether each iteration makes the next value before it uses this one.
bool Planner::is_delayed(Value phi) {
  Value next = view_.next_of(phi);
  Block home = function_[next].block;
  if (!is_integer(function_[phi].type) || view_.is_invariant(next) || function_[next].op == Op::phi ||
      inner_loop_of(home) || !view_.runs_every_iteration(home))
    return false;
  for (Block block : view_.blocks()) {
    for (Value value : function_.instructions(block)) {
      if (std::ranges::contains(function_.operands(value), phi)) return false;
      if (value == next) return true;
    }
  }
  return false;
}

const char* Planner::plan_carried(Value phi) {
  if (std::ranges::contains(plan_.held, phi)) return nullptr;
  if (auto counter = as_counter(phi)) {
    plan_.counters.push_back(*counter);
    row(phi).shape = {Shape::linear, 1, int32_t(counter->step)};
    return nullptr;
  }
  if (auto generator = as_generator(phi, view_.next_of(phi), longest_generator); generator && generator->factor != 1) {
    plan_.generators.push_back(*generator);
    row(phi) = {varying};
    return nullptr;
  }
  if (is_delayed(phi)) {
    plan_.delayed.push_back(phi);
    row(phi) = {varying};
    return nullptr;
  }
  plan_.reductions.push_back({phi});
  row(phi) = {varying, uint32_t(plan_.reductions.size()), 1};
  return is_integer(function_[phi].type) ? nullptr : carries_a_value;
}

const char* Planner::plan_step(Value value) {
  const Instruction& instruction = function_[value];
  auto operands = function_.operands(value);
  auto step_of = [&](Value operand) { return view_.is_invariant(operand) ? VectorPlan::Row() : row(operand); };
  VectorPlan::Row& step = row(value);
  if (instruction.op == Op::select || instruction.op == Op::phi) {
    if (instruction.op == Op::select && step_of(operands[0]).reduction != 0) return carries_a_value;
    if (sweep_ == 0 && instruction.op == Op::phi && flow_.is_header(instruction.block))
      operands = operands.subspan(
          function_[instruction.block].predecessors[0] == flow_[flow_.loop_of(instruction.block)].latch, 1);
    operands = operands.subspan(instruction.op == Op::select);
    step = step_of(*std::ranges::max_element(operands, {}, [&](Value choice) { return step_of(choice).reduction; }));
    for (Value choice : operands) {
      if (step_of(choice).reduction == step.reduction && step_of(choice).factor == step.factor) continue;
      Value before = std::exchange(plan_.reductions[step.reduction - 1].assigned, choice);
      if (step_of(choice).reduction != 0 || (before != Value::none && before != choice)) return carries_a_value;
    }
    return nullptr;
  }
  if (operands.size() != 2 || !is_integer(instruction.type)) return carries_a_value;

  VectorPlan::Row a = step_of(operands[0]);
  VectorPlan::Row b = step_of(operands[1]);
  step = a.reduction != 0 ? a : b;
  if (b.reduction != 0 && b.reduction != step.reduction) return carries_a_value;
  Op op = instruction.op;
  auto constant = function_.constant_bits(operands[1]);
  if (op == Op::add || op == Op::sub || (constant && (op == Op::mul || op == Op::shift_left))) {
    step.factor =
        *evaluate_binary(op, instruction.type, a.factor, op == Op::add || op == Op::sub ? b.factor : *constant);
    op = Op::add;
  } else if (!identity_of(op, instruction.type) || a.reduction == b.reduction) {
    return carries_a_value;
  }
  LaneReduction& reduction = plan_.reductions[step.reduction - 1];
  if (reduction.op == Op::phi) reduction.op = op;
  return reduction.op == op ? nullptr : carries_a_value;
}

// Setting a flag, or noting the latest place, is a maximum or a minimum. Gives `phi` if it is neither.
Op Planner::op_that_assigns(const LaneReduction& reduction) const {
  const auto& counted = plan_.counted;
  bool is_counter = counted && counted->counter.phi == reduction.assigned && counted->rises() && counted->addend == 0 &&
                    counted->stay != Condition::ne;
  auto first = function_.constant_bits(is_counter ? counted->counter.start : reduction.assigned);
  auto before = span_of_choices(function_, view_.start_of(reduction.phi));
  if (!first || !before || function_[reduction.phi].type != Type::i32) return Op::phi;
  return before->high <= *first ? Op::max : before->low >= *first && !is_counter ? Op::min : Op::phi;
}

const char* Planner::close_reductions() {
  for (Value phi : plan_.delayed)
    if (const VectorPlan::Row& next = row(view_.next_of(phi)); next.reduction != 0 || next.shape != varying)
      return carries_a_value;
  for (LaneReduction& reduction : plan_.reductions) {
    Value next = view_.next_of(reduction.phi);
    if (reduction.assigned != Value::none) {
      if (reduction.op != Op::phi) return carries_a_value;
      reduction.op = op_that_assigns(reduction);
    }
    if (view_.is_invariant(next) || row(next).reduction != row(reduction.phi).reduction || reduction.op == Op::phi)
      return carries_a_value;
    reduction.factor = row(next).factor;
    if (function_[next].type != Type::i32 && (reduction.factor != 1 || reduction.op == Op::mul)) return carries_a_value;
  }
  return nullptr;
}

// Whether the value is either the phi or something made without it.
bool Planner::keeps_or_replaces(Value value, Value phi, int depth, bool& keeps) const {
  if (value == phi) return keeps = true;
  if (view_.is_invariant(value) || (function_[value].op == Op::phi && flow_.is_header(function_[value].block)))
    return true;
  Op op = function_[value].op;
  bool chooses = depth > 0 && (op == Op::phi || op == Op::select || op == Op::min || op == Op::max);
  for (Value operand : function_.operands(value).subspan(op == Op::select))
    if (chooses ? !keeps_or_replaces(operand, phi, depth - 1, keeps) : operand == phi) return false;
  return true;
}

// The best so far is compared with each candidate, itself or as the element that it indexes.
bool Planner::is_record(Value phi) const {
  for (Block block : view_.blocks()) {
    for (Value value : function_.instructions(block)) {
      const Instruction& test = function_[value];
      bool orders = (test.op == Op::compare || test.op == Op::branch) && !is_equality(test.condition);
      if (!orders && test.op != Op::min && test.op != Op::max) continue;
      for (Value operand : function_.operands(value))
        if (operand == phi || (function_[operand].op == Op::load && function_[operand].inputs[1] == phi)) return true;
    }
  }
  return false;
}

bool Planner::hold_records() {
  for (Value phi : function_.phis(view_.loop.header))
    if (bool keeps = false; keeps_or_replaces(view_.next_of(phi), phi, 3, keeps) && keeps) plan_.held.push_back(phi);
  return std::ranges::any_of(plan_.held, [&](Value phi) { return is_record(phi); });
}

}  // namespace c0n::ir
