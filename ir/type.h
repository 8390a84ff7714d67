// The types of SSA values and the comparisons between them.
#pragma once

#include <bit>
#include <cstdint>

namespace c0n::ir {

// The low three bits give the kind of a lane, and the rest the logarithm of the lane count.
enum class Type : uint8_t {
  none,
  i8,   // only in the signature of a C function, whose ABI may pack it; the value passed is an i32
  i32,  // also bool (0 or 1) and char (sign-extended)
  i64,
  f64,
  ptr,
};

constexpr int lane_kind_bits = 3;

constexpr Type lane_type(Type type) { return Type(uint8_t(type) & ((1 << lane_kind_bits) - 1)); }
constexpr uint32_t lane_count(Type type) { return 1u << (uint8_t(type) >> lane_kind_bits); }
constexpr bool is_vector(Type type) { return lane_count(type) > 1; }
constexpr Type vector_of(Type lane, uint32_t lanes) {
  return Type(uint8_t(lane) | std::countr_zero(lanes) << lane_kind_bits);
}
constexpr bool is_integer(Type type) { return type == Type::i32 || type == Type::i64; }

constexpr uint32_t size_of(Type type) {
  Type lane = lane_type(type);
  return lane_count(type) * (lane == Type::i8 ? 1 : lane == Type::i32 ? 4 : 8);
}
constexpr int bits_of(Type type) { return int(8 * size_of(lane_type(type))); }

// What comparing two values of the type gives.
constexpr Type mask_type_of(Type type) {
  return vector_of(is_vector(type) && bits_of(type) == 64 ? Type::i64 : Type::i32, lane_count(type));
}

// Doubles take only the first six. With a NaN all but `ne` are false, so `negated` is wrong for their order.
enum class Condition : uint8_t { eq, ne, lt, ge, gt, le, ult, uge, ugt, ule };

constexpr Condition negated(Condition condition) { return Condition(uint8_t(condition) ^ 1); }
constexpr bool is_equality(Condition condition) { return condition <= Condition::ne; }
constexpr bool is_unsigned(Condition condition) { return condition >= Condition::ult; }

constexpr Condition as_signed(Condition condition) {
  return is_unsigned(condition) ? Condition(uint8_t(condition) - uint8_t(Condition::ult) + uint8_t(Condition::lt))
                                : condition;
}

// The condition that says the same with the operands exchanged.
constexpr Condition swapped(Condition condition) {
  using enum Condition;
  constexpr Condition table[] = {eq, ne, gt, le, lt, ge, ugt, ule, ult, uge};
  return table[uint8_t(condition)];
}

}  // namespace c0n::ir
