// A loop that takes the bits of one number away until its test fails, so that those bits tell how often it runs.
#pragma once

#include <optional>

#include "ir/opt/loop/shape.h"

namespace c0n::ir {

class BitLoop {
public:
  struct Outcome {
    Value count;  // of iterations, an i32
    Value last;   // what the number is left as
  };

  // The loop must leave only through the branch of its header.
  static std::optional<BitLoop> of(const LoopView& view);

  Value phi() const { return phi_; }
  // If not, the outcome of an endless run passes the test again.
  bool always_ends() const { return kind_ != Kind::drops_zeros; }
  Outcome outcome(Builder& build, Value first) const;

private:
  enum class Kind : uint8_t {
    clears_ones,  // while (x != 0) x &= x - 1
    shifts_out,   // while (x > 1) x >>= 1
    drops_zeros,  // while (x % 2 == 0) x /= 2
  };

  BitLoop(Kind kind, Value phi) : kind_(kind), phi_(phi) {}

  Kind kind_;
  Value phi_;
  Op shift_ = Op::shift_right;
  int32_t step_ = 1;
  // It shifts out while `x stay_ bound_`, which is while some bit from `lowest_` up is set.
  Condition stay_ = Condition::ne;
  int32_t bound_ = 0;
  int32_t lowest_ = 0;
};

}  // namespace c0n::ir
