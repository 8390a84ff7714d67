#include "ir/opt/loop/linear.h"

#include <algorithm>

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

std::optional<int32_t> constant_difference(const Function& function, Value a, Value b) {
  struct Term {
    Value value;
    uint32_t factor;
  };
  SmallVector<Term, most_terms> terms;
  uint32_t difference = 0;
  auto add = [&](Value value, uint32_t factor) {
    value = function.resolve(value);
    if (auto bits = function.constant_bits(value)) return void(difference += factor * uint32_t(*bits));
    for (Term& term : terms)
      if (term.value == value) return void(term.factor += factor);
    terms.push_back({value, factor});
  };
  add(a, 1);
  add(b, -1U);
  for (uint32_t steps = 0; steps < most_terms; ++steps) {
    auto opens = [&](const Term& term) {
      return term.factor != 0 && (function[term.value].op == Op::add || function[term.value].op == Op::sub);
    };
    Term* sum = std::ranges::find_if(terms, opens);
    if (sum == terms.end()) break;
    const Instruction& instruction = function[sum->value];
    uint32_t factor = std::exchange(sum->factor, 0);
    add(instruction.inputs[0], factor);
    add(instruction.inputs[1], instruction.op == Op::add ? factor : -factor);
  }
  bool cancels = std::ranges::all_of(terms, [](const Term& term) { return term.factor == 0; });
  return cancels ? std::optional(int32_t(difference)) : std::nullopt;
}

}  // namespace c0n::ir
