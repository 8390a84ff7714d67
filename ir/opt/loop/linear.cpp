#include "ir/opt/loop/linear.h"

#include "ir/evaluate.h"

namespace c0n::ir {
namespace {

constexpr uint32_t most_terms = 16;

}  // namespace

void LinearValues::start(const LoopView& view) {
  view_ = &view;
  for (Value value : recorded_) rows_[value] = {};
  recorded_.clear();
}

void LinearValues::record(Value value, Row row) {
  if (!rows_.contains(value)) rows_.resize(view_->function.value_count());
  rows_[value] = row;
  recorded_.push_back(value);
}

std::optional<int32_t> LinearValues::constant_stride(Value value) const {
  if (is_invariant(value)) return 0;
  return row(value).kind == Kind::linear_by_constant ? std::optional(row(value).stride) : std::nullopt;
}

void LinearValues::classify(Value value) {
  const Function& function = view_->function;
  const Instruction& instruction = function[value];
  if (instruction.type != Type::i32) return;
  if (auto induction = as_induction(function, view_->flow, view_->loop, value))
    return record(value, {Kind::linear_by_constant, int32_t(induction->step)});

  Op op = instruction.op;
  if (op != Op::add && op != Op::sub && op != Op::mul && op != Op::shift_left) return;
  Value a = instruction.inputs[0];
  Value b = instruction.inputs[1];
  if (!(is_linear(a) || is_invariant(a)) || !(is_linear(b) || is_invariant(b))) return;
  bool scales = op == Op::mul || op == Op::shift_left;
  if (scales && !is_invariant(b) && (op != Op::mul || !is_invariant(a))) return;
  uint32_t terms = row(a).terms + row(b).terms;
  if (terms > most_terms) return;

  // What was not hoisted stands in the loop, but does not change.
  if (is_invariant(a) && is_invariant(b)) return record(value, {Kind::linear_by_constant, 0, terms});
  auto left = constant_stride(a);
  auto right = scales ? function.constant_bits(b) : std::optional<int64_t>(constant_stride(b));
  if (!left || !right) return record(value, {Kind::linear, 0, terms});
  record(value, {Kind::linear_by_constant, int32_t(*evaluate_binary(op, Type::i32, *left, *right)), terms});
}

Value LinearValues::first(Builder& build, Value value) const {
  if (is_invariant(value)) return value;
  Instruction instruction = view_->function[value];
  if (instruction.op == Op::phi) return as_induction(view_->function, view_->flow, view_->loop, value)->start;
  Value a = first(build, instruction.inputs[0]);
  return build.binary(instruction.op, a, first(build, instruction.inputs[1]));
}

Value LinearValues::stride(Builder& build, Value value) const {
  if (auto constant = constant_stride(value)) return build.i32(*constant);
  Instruction instruction = view_->function[value];
  bool scales = instruction.op == Op::mul || instruction.op == Op::shift_left;
  auto part = [&](Value operand) { return scales && is_invariant(operand) ? operand : stride(build, operand); };
  Value a = part(instruction.inputs[0]);
  return build.binary(instruction.op, a, part(instruction.inputs[1]));
}

}  // namespace c0n::ir
