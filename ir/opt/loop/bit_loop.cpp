#include "ir/opt/loop/bit_loop.h"

#include <bit>

#include "ir/fold.h"

namespace c0n::ir {
namespace {

bool clears_lowest_one(const Function& function, const Instruction& next, Value phi) {
  if (next.op != Op::bit_and || (next.inputs[0] != phi && next.inputs[1] != phi)) return false;
  Sum other = as_sum(function, next.inputs[next.inputs[0] == phi]);
  return other.base == phi && other.addend == -1;
}

// 0 counts as 1.
Value top_bit_of(Builder& build, Value number) {
  return build.unary(Op::top_bit, Type::i32, build.binary(Op::bit_or, number, 1));
}

}  // namespace

std::optional<BitLoop> BitLoop::of(const LoopView& view) {
  const Function& function = view.function;
  const Instruction& test = function.terminator(view.loop.header);
  const bool stays_if_true = view.flow.contains(view.loop, function[view.loop.header].successors[0]);
  const Condition stay = stays_if_true ? test.condition : negated(test.condition);
  const std::optional<int64_t> bound = function.constant_bits(test.inputs[1]);
  const Instruction& tested = function[test.inputs[0]];
  const bool tests_parity = tested.op == Op::bit_and && function.is_constant(tested.inputs[1], 1);
  const Value phi = tests_parity ? tested.inputs[0] : test.inputs[0];
  if (!bound || function[phi].op != Op::phi || function[phi].block != view.loop.header) return std::nullopt;

  const Instruction& next = function[view.next_of(phi)];
  const bool stays_until_zero = !tests_parity && stay == Condition::ne && bound == 0;
  if (stays_until_zero && clears_lowest_one(function, next, phi)) return BitLoop(Kind::clears_ones, phi);

  const bool shifts = next.op == Op::shift_right || next.op == Op::shift_right_unsigned;
  if ((!shifts && next.op != Op::div) || next.type != Type::i32 || next.inputs[0] != phi) return std::nullopt;
  const int64_t amount = function.constant_bits(next.inputs[1]).value_or(0);
  BitLoop loop(tests_parity ? Kind::drops_zeros : Kind::shifts_out, phi);
  if (shifts) loop.shift_ = next.op;
  // Halving an even number is exact, whatever its sign.
  if (tests_parity)
    return stay == Condition::eq && bound == 0 && amount == (shifts ? 1 : 2) ? std::optional(loop) : std::nullopt;

  // A negative number that keeps its sign would never get to 0.
  const bool ends =
      stay == Condition::gt || stay == Condition::ge || (stays_until_zero && next.op == Op::shift_right_unsigned);
  const int64_t least = *bound + (stay != Condition::ge);
  if (!shifts || amount < 1 || amount > 31 || least < 1 || !std::has_single_bit(uint64_t(least)) || !ends)
    return std::nullopt;
  loop.step_ = int32_t(amount);
  loop.stay_ = stay;
  loop.bound_ = int32_t(*bound);
  loop.lowest_ = std::countr_zero(uint64_t(least));
  return loop;
}

BitLoop::Outcome BitLoop::outcome(Builder& build, Value first) const {
  const Type type = build.type_of(first);
  if (kind_ == Kind::clears_ones) {
    Value ones = build.unary(Op::count_ones, type, first);
    return {type == Type::i32 ? ones : build.unary(Op::truncate, Type::i32, ones), build.constant(type, 0)};
  }
  if (kind_ == Kind::drops_zeros) {
    Value zeros = top_bit_of(build, build.binary(Op::bit_and, first, build.binary(Op::sub, build.i32(0), first)));
    return {zeros, build.binary(shift_, first, zeros)};
  }
  Value is_entered = build.compare(stay_, first, build.i32(bound_));
  Value repeats = build.binary(Op::div, build.binary(Op::sub, top_bit_of(build, first), lowest_), step_);
  Value last = build.binary(shift_, build.binary(shift_, first, build.binary(Op::mul, repeats, step_)), step_);
  return {build.select(is_entered, build.binary(Op::add, repeats, 1), build.i32(0)),
          build.select(is_entered, last, first)};
}

}  // namespace c0n::ir
