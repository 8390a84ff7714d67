#include "ir/opt/vector/widen.h"

#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/opt/division.h"

namespace c0n::ir {

Widener::Widener(const LoopView& view, const VectorPlan& plan, const FirstLane& scalars, Builder& build, uint32_t part)
    : view_(view),
      plan_(plan),
      scalars_(scalars),
      function_(view.function),
      build_(build),
      part_(part),
      rows_(plan.rows.size()) {}

Type Widener::type_of(Value scalar) const {
  Type type = function_[scalar].type;
  return plan_.vector_type(type == Type::ptr ? Type::i64 : type);
}

void Widener::number_lanes() {
  if (plan_.packs_bytes) return;
  SmallVector<Value, 16> lanes;
  for (uint32_t lane = 0; lane < plan_.lanes; ++lane)
    lanes.push_back(build_.i32(part_ * plan_.lanes + plan_.lane_of(lane)));
  iteration_numbers_ = build_.emit({.op = Op::vector, .type = vector_of(Type::i32, plan_.lanes)}, lanes);
}

Value Widener::operator[](Value scalar) {
  Type type = type_of(scalar);
  if (has_mask(scalar))
    return build_.binary(Op::bit_and, resized(row(scalar).mask, type), plan_.packs_bytes ? one_in_each_byte : 1);
  if (!view_.is_invariant(scalar) && row(scalar).vector != Value::none) return row(scalar).vector;
  Value first = scalars_[scalar];
  if (function_[scalar].type == Type::ptr) first = build_.unary(Op::bitcast, Type::i64, first);
  if (plan_.packs_bytes) first = build_.binary(Op::mul, build_.binary(Op::bit_and, first, UINT8_MAX), one_in_each_byte);
  Value lanes = build_.unary(Op::splat, type, first);
  int32_t stride = plan_.shape_of(view_, scalar).stride;
  if (stride == 0) return lanes;
  return build_.binary(Op::add, lanes,
                       stride == 1 ? iteration_numbers_ : build_.binary(Op::mul, iteration_numbers_, stride));
}

Value Widener::resized(Value mask, Type like) {
  int bits = bits_of(like);
  if (bits_of(build_.type_of(mask)) == bits) return mask;
  return build_.unary(bits == 64 ? Op::sign_extend : Op::truncate, mask_type_of(like), mask);
}

Value Widener::both(Value a, Value b) {
  if (a == Value::none || b == Value::none) return a == Value::none ? b : a;
  return build_.binary(Op::bit_and, a, resized(b, build_.type_of(a)));
}

Value Widener::either(Value a, Value b) {
  if (a == Value::none || b == Value::none) return Value::none;
  return build_.binary(Op::bit_or, a, resized(b, build_.type_of(a)));
}

Value Widener::select(Value mask, Value if_set, Value if_clear) {
  if (mask == Value::none || if_set == if_clear) return if_set;
  if (!plan_.packs_bytes) return build_.select(resized(mask, build_.type_of(if_set)), if_set, if_clear);
  return build_.binary(Op::bit_xor, both(build_.binary(Op::bit_xor, if_set, if_clear), mask), if_clear);
}

Value Widener::combine(Op op, Value a, Value b) {
  if (plan_.masks_accesses || lane_type(build_.type_of(a)) != Type::i64 || (op != Op::min && op != Op::max))
    return build_.binary(op, a, b);
  return select(build_.compare(op == Op::min ? Condition::lt : Condition::gt, a, b), a, b);
}

Value Widener::compare(Condition condition, Value a, Value b) {
  if (is_equality(condition) && has_mask(a) && function_.is_constant(b, 0))
    return condition == Condition::ne ? row(a).mask : inverse(row(a).mask);
  if (is_uniform(a) && is_uniform(b)) {
    Value mask = build_.binary(Op::sub, build_.i32(0), build_.compare(condition, scalars_[a], scalars_[b]));
    if (plan_.lanes < 4) mask = build_.unary(Op::sign_extend, Type::i64, mask);
    return build_.unary(Op::splat, mask_type(), mask);
  }
  if (plan_.packs_bytes) return compare_bytes(condition, a, b);
  Value left = (*this)[a];
  Value right = (*this)[b];
  if (is_unsigned(condition) && !plan_.masks_accesses) {
    int64_t sign = smallest(lane_type(type_of(a)));
    left = build_.binary(Op::bit_xor, left, sign);
    right = build_.binary(Op::bit_xor, right, sign);
    condition = as_signed(condition);
  }
  return build_.compare(condition, left, right);
}

Value Widener::compare_bytes(Condition condition, Value a, Value b) {
  if (is_unsigned(condition)) {
    auto [tested, inside, holds_inside] = *as_byte_test(function_, condition, a, b);
    Value below = compare_bytes(Condition::lt, tested, build_.i32(inside.low));
    Value outside = either(below, compare_bytes(Condition::gt, tested, build_.i32(inside.high)));
    return holds_inside ? inverse(outside) : outside;
  }
  if (condition == Condition::lt) return compare_bytes(Condition::gt, b, a);
  if (condition != Condition::eq && condition != Condition::gt) return inverse(compare_bytes(negated(condition), a, b));
  Value left = (*this)[a];
  return build_.binary(condition == Condition::eq ? Op::equal_bytes : Op::greater_bytes, left, (*this)[b]);
}

Value Widener::widen_unary(Value value, const Instruction& instruction) {
  Value a = (*this)[instruction.inputs[0]];
  Type type = type_of(value);
  switch (instruction.op) {
    case Op::zero_extend: return build_.binary(Op::bit_and, build_.unary(Op::sign_extend, type, a), UINT32_MAX);
    case Op::sign_extend_byte: return build_.binary(Op::shift_right, build_.binary(Op::shift_left, a, 24), 24);
    case Op::to_integer: {
      auto all = [&](double number) { return build_.unary(Op::splat, build_.type_of(a), build_.f64(number)); };
      Value inside = select(build_.compare(Condition::eq, a, a), a, all(0));
      inside = select(build_.compare(Condition::gt, a, all(INT32_MAX)), all(INT32_MAX), inside);
      inside = select(build_.compare(Condition::lt, a, all(INT32_MIN)), all(INT32_MIN), inside);
      return build_.unary(Op::to_integer, type, inside);
    }
    default: return build_.unary(instruction.op, type, a);
  }
}

// A double's quotient of two ints is never rounded up to the next integer.
Value Widener::divide(Op op, Value a, Value b) {
  Type doubles = vector_of(Type::f64, plan_.lanes);
  Value dividend = build_.unary(Op::to_double, doubles, a);
  Value quotient = build_.binary(Op::div, dividend, build_.unary(Op::to_double, doubles, b));
  quotient = build_.unary(Op::to_integer, build_.type_of(a), quotient);
  return op == Op::div ? quotient : build_.binary(Op::sub, a, build_.binary(Op::mul, quotient, b));
}

Value Widener::widen_binary(Value value, const Instruction& instruction) {
  Op op = instruction.op;
  Value a = (*this)[instruction.inputs[0]];
  auto constant = function_.constant_bits(instruction.inputs[1]);
  if (uint32_t number = plan_[value].reduction; number != 0) {
    const LaneReduction& reduction = plan_.reductions[number - 1];
    Value identity = row(reduction.phi).vector;
    Value b = is_shift(op) ? Value::none : (*this)[instruction.inputs[1]];
    if (a == identity && op != Op::sub) return op == reduction.op ? b : identity;
    if (b == identity && op != Op::sub) return a;
  }
  int width = bits_of(instruction.type);
  if (op == Op::rotate_left && !plan_.masks_accesses) {
    Value high = build_.binary(Op::shift_left, a, *constant);
    return build_.binary(Op::bit_or, high, build_.binary(Op::shift_right_unsigned, a, width - *constant));
  }
  // The sign bit comes down with the rest, and is then spread over those above it.
  if (op == Op::shift_right && width == 64) {
    auto sign = int64_t(uint64_t(1) << (63 - (*constant & 63)));
    Value flipped = build_.binary(Op::bit_xor, build_.binary(Op::shift_right_unsigned, a, *constant), sign);
    return build_.binary(Op::sub, flipped, sign);
  }
  if (is_shift(op))
    return build_.binary(
        op, a,
        constant ? instruction.inputs[1] : build_.binary(Op::bit_and, (*this)[instruction.inputs[1]], width - 1));
  if ((op != Op::div && op != Op::rem) || instruction.type != Type::i32)
    return combine(op, a, (*this)[instruction.inputs[1]]);
  if (!can_speculate(function_, instruction)) return divide(op, a, (*this)[instruction.inputs[1]]);
  return divide_by_constant(build_, op, a, *constant, instruction.has_flag(Instruction::non_negative));
}

void Widener::widen(Value value) {
  if (plan_[value].is_left_out) return;
  Instruction instruction = function_[value];
  auto [a, b, c] = instruction.inputs;
  Op op = instruction.op;
  Row result;
  if (op == Op::compare) {
    result.mask = compare(instruction.condition, a, b);
  } else if (op == Op::select) {
    Value mask = compare(Condition::ne, a, build_.i32(0));
    Value if_set = (*this)[b];
    result.vector = select(mask, if_set, (*this)[c]);
  } else if (info(op).operand_count == 1) {
    result.vector = widen_unary(value, instruction);
  } else if ((op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor) && has_mask(a) && has_mask(b)) {
    result.mask = build_.binary(op, row(a).mask, resized(row(b).mask, build_.type_of(row(a).mask)));
  } else {
    result.vector = widen_binary(value, instruction);
  }
  row(value) = result;
}

}  // namespace c0n::ir
