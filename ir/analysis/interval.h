// The values that an integer may take. A pointer counts as 0 if it is NULL and 1 if not.
#pragma once

#include <algorithm>

#include "ir/evaluate.h"

namespace c0n::ir {

struct Interval {
  int64_t low;
  int64_t high;

  static Interval whole(Type type) {
    return type == Type::ptr ? Interval{0, 1} : Interval{smallest(type), largest(type)};
  }
  bool is_single() const { return low == high; }
  bool is_non_negative() const { return low >= 0; }
  bool contains(int64_t number) const { return low <= number && number <= high; }
  bool within(Interval other) const { return other.low <= low && high <= other.high; }
  Interval joined(Interval other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
};

// The values of a binary op on integers, given those of its operands.
Interval interval_of(Op op, Type type, Interval a, Interval b);

}  // namespace c0n::ir
