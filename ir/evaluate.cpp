#include "ir/evaluate.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace c0n::ir {
namespace {

double as_double(int64_t bits) { return std::bit_cast<double>(bits); }

std::optional<int64_t> bits_unless_nan(double number) {
  return std::isnan(number) ? std::nullopt : std::optional(std::bit_cast<int64_t>(number));
}

int64_t saturate(Type type, double number) {
  if (std::isnan(number)) return 0;
  if (number <= double(smallest(type))) return smallest(type);
  return number >= double(largest(type)) ? largest(type) : int64_t(number);
}

std::optional<int64_t> evaluate_doubles(Op op, double a, double b) {
  switch (op) {
    case Op::add: return bits_unless_nan(a + b);
    case Op::sub: return bits_unless_nan(a - b);
    case Op::mul: return bits_unless_nan(a * b);
    case Op::div: return bits_unless_nan(a / b);
    default: return std::nullopt;
  }
}

template <class Number>
bool holds(Condition condition, Number a, Number b) {
  switch (condition) {
    case Condition::eq: return a == b;
    case Condition::ne: return a != b;
    case Condition::lt:
    case Condition::ult: return a < b;
    case Condition::le:
    case Condition::ule: return a <= b;
    case Condition::gt:
    case Condition::ugt: return a > b;
    default: return a >= b;
  }
}

}  // namespace

std::optional<int64_t> evaluate_unary(Op op, Type from, Type to, int64_t a) {
  switch (op) {
    case Op::count_ones: return std::popcount(as_unsigned(from, a));
    case Op::top_bit: return std::bit_width(uint32_t(a) | 1) - 1;
    case Op::negate: return bits_unless_nan(-as_double(a));
    case Op::absolute: return bits_unless_nan(std::fabs(as_double(a)));
    case Op::sign_extend: return a;
    case Op::zero_extend: return uint32_t(a);
    case Op::truncate: return int32_t(a);
    case Op::sign_extend_byte: return int8_t(a);
    case Op::to_double: return bits_unless_nan(double(a));
    case Op::to_integer: return saturate(to, as_double(a));
    case Op::bitcast: return to != Type::ptr || a == 0 ? std::optional(a) : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<int64_t> evaluate_binary(Op op, Type type, int64_t a, int64_t b) {
  if (type == Type::f64) return evaluate_doubles(op, as_double(a), as_double(b));
  uint64_t x = as_unsigned(type, a);
  uint64_t y = as_unsigned(type, b);
  int count = int(b & (bits_of(type) - 1));
  bool divides = b != 0 && (a != smallest(type) || b != -1);
  switch (op) {
    case Op::add: return wrap(type, x + y);
    case Op::sub: return wrap(type, x - y);
    case Op::mul: return wrap(type, x * y);
    case Op::div: return divides ? std::optional(a / b) : std::nullopt;
    case Op::rem: return divides ? std::optional(a % b) : std::nullopt;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_left: return wrap(type, x << count);
    case Op::shift_right: return a >> count;
    case Op::shift_right_unsigned: return wrap(type, x >> count);
    case Op::rotate_left: return wrap(type, type == Type::i32 ? std::rotl(uint32_t(x), count) : std::rotl(x, count));
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    default: return std::nullopt;
  }
}

std::optional<int64_t> identity_of(Op op, Type type) {
  switch (op) {
    case Op::add:
    case Op::bit_or:
    case Op::bit_xor: return 0;
    case Op::mul: return 1;
    case Op::bit_and: return -1;
    case Op::min: return largest(type);
    case Op::max: return smallest(type);
    default: return std::nullopt;
  }
}

bool evaluate_comparison(Condition condition, Type type, int64_t a, int64_t b) {
  if (type == Type::f64) return holds(condition, as_double(a), as_double(b));
  return is_unsigned(condition) ? holds(condition, as_unsigned(type, a), as_unsigned(type, b)) : holds(condition, a, b);
}

}  // namespace c0n::ir
