// Turns division by a constant, or by a value that is fixed for a whole inner loop, into multiplication.
// Needs:  form_loops.
// Leaves: each check_divide as it was.
// Cost:   linear.

#include "ir/opt/division.h"

#include <bit>

#include "ir/fold.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

using Wide = unsigned __int128;

// `x / divisor` rounded down is `x * multiplier >> shift` for every non-negative x of the type.
struct Reciprocal {
  uint64_t multiplier;
  int shift;
};

Reciprocal reciprocal_of(uint64_t divisor, int width) {
  for (int shift = width;; ++shift) {
    Wide multiplier = (Wide(1) << shift) / divisor + 1;
    Wide error = multiplier * divisor - (Wide(1) << shift);
    if (error <= Wide(1) << (shift - width + 1)) return {uint64_t(multiplier), shift};
  }
}

// Rounding down is one too low for a negative dividend.
Value rounded_to_zero(Builder& build, Value quotient, Value dividend, bool non_negative) {
  if (non_negative) return quotient;
  return build.binary(Op::sub, quotient, build.binary(Op::shift_right, dividend, bits_of(build.type_of(dividend)) - 1));
}

Value widened(Builder& build, Value value, bool non_negative) {
  return build.unary(non_negative ? Op::zero_extend : Op::sign_extend, Type::i64, value);
}

Value quotient_by_constant(Builder& build, Value x, uint64_t divisor, bool non_negative) {
  Type type = build.type_of(x);
  int width = bits_of(type);
  if (std::has_single_bit(divisor)) {
    int count = std::countr_zero(divisor);
    if (!non_negative && count > 0) {
      Value sign = count == 1 ? x : build.binary(Op::shift_right, x, width - 1);
      x = build.binary(Op::add, x, build.binary(Op::shift_right_unsigned, sign, width - count));
    }
    return build.binary(Op::shift_right, x, count);
  }
  auto [multiplier, shift] = reciprocal_of(divisor, width);
  if (type == Type::i32) {
    Value product = build.binary(Op::mul, widened(build, x, non_negative), int64_t(multiplier));
    Op shift_op = non_negative ? Op::shift_right_unsigned : Op::shift_right;  // which leaves nothing to truncate
    Value quotient = build.unary(Op::truncate, type, build.binary(shift_op, product, shift));
    return rounded_to_zero(build, quotient, x, non_negative);
  }
  Value high = build.binary(Op::mul_high, x, int64_t(multiplier));
  if (multiplier >> (width - 1)) high = build.binary(Op::add, high, x);  // the multiplier was read as negative
  return rounded_to_zero(build, build.binary(Op::shift_right, high, shift - width), x, non_negative);
}

// The reciprocal is 2^62 / |divisor| + 1, which is exact enough for any i32.
Value divide_by_invariant(Builder& build, Value division, Block preheader) {
  Instruction instruction = build.function()[division];
  bool non_negative = instruction.has_flag(Instruction::non_negative);
  Value x = instruction.inputs[0];
  Value divisor = instruction.inputs[1];
  build.move_before_terminator(preheader);
  Value sign = non_negative ? build.i32(0) : build.binary(Op::shift_right, divisor, 31);
  auto signed_like_divisor = [&](Value value) {
    return build.binary(Op::sub, build.binary(Op::bit_xor, value, sign), sign);
  };
  Value magnitude = signed_like_divisor(divisor);
  Value never_zero = build.binary(Op::max, widened(build, magnitude, true), 1);
  Value reciprocal = build.binary(Op::add, build.binary(Op::div, build.i64(int64_t(1) << 62), never_zero), 1);

  build.move_before(division);
  Value high = build.binary(Op::mul_high, build.binary(Op::shift_left, widened(build, x, non_negative), 2), reciprocal);
  Value quotient = rounded_to_zero(build, build.unary(Op::truncate, Type::i32, high), x, non_negative);
  if (instruction.op == Op::div) return signed_like_divisor(quotient);
  return build.binary(Op::sub, x, build.binary(Op::mul, quotient, magnitude));
}

// The front of the outermost loop around the block in which the value is fixed.
Block invariant_preheader(const Function& function, const ControlFlow& flow, Block block, Value value) {
  Block preheader = Block::none;
  for (LoopId id = flow.loop_of(block); id != LoopId::none; id = flow[id].parent) {
    if (!flow[id].is_canonical() || flow.contains(flow[id], function[value].block)) break;
    preheader = flow[id].preheader;
  }
  return preheader;
}

}  // namespace

Value divide_by_constant(Builder& build, Op op, Value dividend, int64_t divisor, bool non_negative) {
  uint64_t magnitude = divisor < 0 ? 0 - uint64_t(divisor) : uint64_t(divisor);
  Value quotient = quotient_by_constant(build, dividend, magnitude, non_negative);
  if (op == Op::rem) return build.binary(Op::sub, dividend, build.binary(Op::mul, quotient, int64_t(magnitude)));
  return divisor > 0 ? quotient : build.binary(Op::sub, build.uniform(build.type_of(dividend), 0), quotient);
}

bool reduce_divisions(Context& context) {
  Function& function = context.function;
  const ControlFlow& flow = context.flow();
  Builder build(function);
  bool changed = false;
  for (Block block : flow.nested_order()) {
    if (function[block].cold) continue;
    for (Value value : function.instructions(block)) {
      Op op = function[value].op;
      if ((op != Op::div && op != Op::rem) || !is_integer(function[value].type)) continue;
      function.resolve_operands(value);
      Instruction division = function[value];
      Value divisor = division.inputs[1];
      if (can_speculate(function, division)) {
        build.move_before(value);
        function.replace(value, divide_by_constant(build, op, division.inputs[0], function[divisor].bits(),
                                                   division.has_flag(Instruction::non_negative)));
        changed = true;
      } else if (division.type == Type::i32 && !context.program.target.fast_divide && !function.is_constant(divisor)) {
        Block preheader = invariant_preheader(function, flow, block, divisor);
        if (preheader == Block::none) continue;
        function.replace(value, divide_by_invariant(build, value, preheader));
        changed = true;
      }
    }
  }
  return changed;
}

}  // namespace c0n::ir
