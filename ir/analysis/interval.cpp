#include "ir/analysis/interval.h"

#include <bit>

namespace c0n::ir {
namespace {

using Wide = __int128;

Interval unless_wrapping(Type type, Wide low, Wide high) {
  return low >= smallest(type) && high <= largest(type) ? Interval{int64_t(low), int64_t(high)} : Interval::whole(type);
}

Interval product(Type type, Interval a, Interval b) {
  auto corners = {Wide(a.low) * b.low, Wide(a.low) * b.high, Wide(a.high) * b.low, Wide(a.high) * b.high};
  return unless_wrapping(type, std::min(corners), std::max(corners));
}

// Every value whose bits lie within those of the larger bound.
Interval bit_mix(Type type, Interval a, Interval b) {
  if (!a.is_non_negative() || !b.is_non_negative()) return Interval::whole(type);
  return {0, int64_t((uint64_t(1) << std::bit_width(uint64_t(a.high | b.high))) - 1)};
}

Interval remainder(Type type, Interval a, Interval b) {
  int64_t most = b.low == smallest(type) ? largest(type) : std::max({b.high, -b.low, int64_t(1)}) - 1;
  return {std::clamp(a.low, -most, int64_t(0)), std::clamp(a.high, int64_t(0), most)};
}

Interval shifted(Op op, Type type, Interval a, Interval count) {
  int width = bits_of(type);
  if (!count.within({0, width - 1})) count = {0, width - 1};
  if (op == Op::shift_left)
    return count.high < 63 ? product(type, a, {int64_t(1) << count.low, int64_t(1) << count.high})
                           : Interval::whole(type);
  if (op == Op::shift_right || a.is_non_negative())
    return {std::min(a.low >> count.low, a.low >> count.high), std::max(a.high >> count.low, a.high >> count.high)};
  return count.low > 0 ? Interval{0, int64_t(as_unsigned(type, -1) >> count.low)} : Interval::whole(type);
}

}  // namespace

Interval interval_of(Op op, Type type, Interval a, Interval b) {
  switch (op) {
    case Op::add: return unless_wrapping(type, Wide(a.low) + b.low, Wide(a.high) + b.high);
    case Op::sub: return unless_wrapping(type, Wide(a.low) - b.high, Wide(a.high) - b.low);
    case Op::mul: return product(type, a, b);
    case Op::div:
      if (!b.is_non_negative() || b.high == 0) return Interval::whole(type);
      b.low = std::max(b.low, int64_t(1));
      return {std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)};
    case Op::rem: return remainder(type, a, b);
    case Op::bit_and:
      // A mask that only clears low bits rounds down.
      if (b.is_single() && b.low < 0 && std::has_single_bit(0 - uint64_t(b.low)))
        return {a.low & b.low, a.high & b.low};
      if (!a.is_non_negative() && !b.is_non_negative()) return Interval::whole(type);
      return {0, std::min(a.is_non_negative() ? a.high : INT64_MAX, b.is_non_negative() ? b.high : INT64_MAX)};
    case Op::bit_or:
    case Op::bit_xor: return bit_mix(type, a, b);
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_right_unsigned: return shifted(op, type, a, b);
    case Op::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    default: return Interval::whole(type);
  }
}

}  // namespace c0n::ir
