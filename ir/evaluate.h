// The arithmetic of the IR on constants, which are given and returned as Instruction::bits.
#pragma once

#include <optional>

#include "ir/instruction.h"

namespace c0n::ir {

constexpr int64_t wrap(Type type, uint64_t bits) { return type == Type::i32 ? int32_t(bits) : int64_t(bits); }
constexpr uint64_t as_unsigned(Type type, int64_t bits) { return type == Type::i32 ? uint32_t(bits) : uint64_t(bits); }
constexpr int64_t smallest(Type type) { return type == Type::i32 ? INT32_MIN : INT64_MIN; }
constexpr int64_t largest(Type type) { return type == Type::i32 ? INT32_MAX : INT64_MAX; }

// These give nothing for an op that is not arithmetic, a division that fails, and a NaN, whose bits vary by target.
std::optional<int64_t> evaluate_unary(Op op, Type from, Type to, int64_t a);
std::optional<int64_t> evaluate_binary(Op op, Type type, int64_t a, int64_t b);

// The neutral element of an op on integers that is associative and commutes.
std::optional<int64_t> identity_of(Op op, Type type);

bool evaluate_comparison(Condition condition, Type type, int64_t a, int64_t b);

}  // namespace c0n::ir
