#include "ir/analysis/bit_map.h"

#include <algorithm>
#include <bit>

#include "ir/evaluate.h"
#include "ir/fold.h"

namespace c0n::ir {
namespace {

// Sound only for an op that distributes over exclusive or, on the values that `a` can take.
BitMap apply(Op op, BitMap a, uint32_t b) {
  auto change = [&](uint32_t& bits) { bits = uint32_t(*evaluate_binary(op, Type::i32, int32_t(bits), int32_t(b))); };
  change(a.constant);
  std::ranges::for_each(a.flips, change);
  return a;
}

BitMap operator^(BitMap a, const BitMap& b) {
  a.constant ^= b.constant;
  for (size_t bit = 0; bit < a.flips.size(); ++bit) a.flips[bit] ^= b.flips[bit];
  return a;
}

bool is_one_bit(const BitMap& value) { return std::popcount(value.support()) <= 1; }

std::optional<BitMap> map_comparison(Condition condition, const BitMap& a, uint32_t b) {
  auto holds_for = [&](uint32_t bits) { return evaluate_comparison(condition, Type::i32, int32_t(bits), int32_t(b)); };
  const bool is_of_sign = condition == Condition::lt || condition == Condition::ge   ? b == 0
                          : condition == Condition::gt || condition == Condition::le ? b == UINT32_MAX
                                                                                     : false;
  if (!is_of_sign && !is_one_bit(a)) return std::nullopt;
  const uint32_t deciding = is_of_sign ? 1U << 31 : a.support();
  const BitMap if_clear{holds_for(0)};
  if (holds_for(0) == holds_for(deciding)) return if_clear;
  return apply(Op::shift_right_unsigned, a, std::countr_zero(deciding)) ^ if_clear;
}

std::optional<BitMap> map_choice(const BitMap& condition, const BitMap& if_set, const BitMap& if_clear) {
  if (condition.is_constant()) return condition.constant != 0 ? if_set : if_clear;
  const BitMap difference = if_set ^ if_clear;
  if (condition.support() != 1 || !difference.is_constant()) return std::nullopt;
  return apply(Op::mul, condition, difference.constant) ^ if_clear;
}

std::optional<BitMap> map_with_constant(Op op, const BitMap& a, uint32_t b) {
  if (is_shift(op) || op == Op::bit_and) return apply(op, a, b);
  if (op == Op::bit_or) return apply(Op::bit_and, a, ~b) ^ BitMap { b };
  if (op == Op::mul && (is_one_bit(a) || std::has_single_bit(b))) return apply(op, a, b);
  return std::nullopt;
}

}  // namespace

BitMap BitMap::of_unknown(uint32_t number) {
  BitMap map;
  for (uint32_t bit = 0; bit < 32; ++bit) map.flips[32 * number + bit] = 1U << bit;
  return map;
}

bool BitMap::is_constant() const { return flips == decltype(flips){}; }

uint32_t BitMap::support() const { return std::ranges::fold_left(flips, constant, std::bit_or()); }

std::optional<BitMap> map_bits(const Instruction& instruction, const BitMap& a, const BitMap& b, const BitMap& c) {
  const Op op = instruction.op;
  if (op == Op::select) return map_choice(a, b, c);
  if (info(op).operand_count != 2 || !has(op, OpInfo::pure)) return std::nullopt;
  if (a.is_constant() && b.is_constant()) {
    const int32_t left = int32_t(a.constant), right = int32_t(b.constant);
    if (op == Op::compare) return BitMap{evaluate_comparison(instruction.condition, Type::i32, left, right)};
    return evaluate_binary(op, Type::i32, left, right).transform([](int64_t bits) { return BitMap{uint32_t(bits)}; });
  }
  if (op == Op::compare) return b.is_constant() ? map_comparison(instruction.condition, a, b.constant) : std::nullopt;
  const bool has_no_carry = (op == Op::add || op == Op::bit_or) && (a.support() & b.support()) == 0;
  if (op == Op::bit_xor || has_no_carry) return a ^ b;
  if (op == Op::sub && a.support() == 0) return map_with_constant(Op::mul, b, UINT32_MAX);
  if (b.is_constant()) return map_with_constant(op, a, b.constant);
  return a.is_constant() && has(op, OpInfo::commutes) ? map_with_constant(op, b, a.constant) : std::nullopt;
}

}  // namespace c0n::ir
