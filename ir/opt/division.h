// Division by multiplication, after Granlund and Montgomery.
#pragma once

#include "ir/builder.h"

namespace c0n::ir {

// Emits a `div` or `rem` of an integer, or of a vector of i32, by a constant other than 0 and -1.
Value divide_by_constant(Builder& build, Op op, Value dividend, int64_t divisor, bool non_negative);

}  // namespace c0n::ir
