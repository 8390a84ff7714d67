#include "ir/fold.h"

#include <bit>
#include <tuple>
#include <utility>

#include "ir/evaluate.h"

namespace c0n::ir {
namespace {

constexpr Value unchanged = Value::none;

bool is_power_of_two(int64_t number) { return number > 0 && std::has_single_bit(uint64_t(number)); }
int64_t negative(int64_t number) { return int64_t(0 - uint64_t(number)); }

// The rules for one instruction. Each gives an equal value, or `unchanged`.
class Folder {
public:
  Folder(Builder& builder, Instruction& instruction)
      : build_(builder),
        function_(builder.function()),
        instruction_(instruction),
        type_(instruction.type),
        a_(instruction.inputs[0]),
        b_(instruction.inputs[1]) {}

  Value run() {
    Op op = instruction_.op;
    if (is_vector(type_)) return fold_lanes();
    if (op == Op::reduce || op == Op::any_lane) return unchanged;
    if (info(op).fields & OpInfo::condition) return fold_comparison();
    if (op == Op::select) return fold_select();
    if (op == Op::load) return fold_load();
    if (op == Op::address) return instruction_.offset == 0 && function_.is_constant(b_, 0) ? a_ : unchanged;
    return info(op).operand_count == 1 ? fold_unary() : fold_binary();
  }

private:
  Op op_of(Value value) const { return function_[value].op; }
  Value input(Value value, int number) const { return function_.resolve(function_[value].inputs[number]); }
  Value number(int64_t bits) { return build_.constant(type_, bits); }

  // The constant c if the value is `op x, c`.
  std::optional<int64_t> constant_of(Op op, Value value) const {
    return op_of(value) == op ? function_.constant_bits(input(value, 1)) : std::nullopt;
  }
  bool is_negation(Value value) const { return op_of(value) == Op::sub && function_.is_constant(input(value, 0), 0); }
  Value negation(Value value) { return build_.binary(Op::sub, number(0), value); }

  std::optional<int64_t> splat_bits(Value value) const {
    return op_of(value) == Op::splat ? function_.constant_bits(input(value, 0)) : std::nullopt;
  }

  // Only what the masks of a vector loop leave behind.
  Value fold_lanes() {
    Op op = instruction_.op;
    if (op == Op::select) {
      if (instruction_.inputs[1] == instruction_.inputs[2]) return instruction_.inputs[1];
      auto mask = splat_bits(a_);
      return mask ? instruction_.inputs[*mask != 0 ? 1 : 2] : unchanged;
    }
    if (op == Op::sign_extend || op == Op::truncate) {
      if (auto bits = splat_bits(a_)) return build_.uniform(type_, *bits);
      return op == Op::truncate && op_of(a_) == Op::sign_extend ? input(a_, 0) : unchanged;
    }
    if (is_shift(op) && function_.is_constant(b_, 0)) return a_;
    auto identity =
        has(op, OpInfo::commutes) && lane_type(type_) != Type::f64 ? identity_of(op, lane_type(type_)) : std::nullopt;
    if (!identity) return unchanged;
    if (splat_bits(a_) == identity) return b_;
    if (splat_bits(b_) == identity) return a_;
    bool undoes = op == Op::bit_xor && op_of(a_) == op && splat_bits(b_) == -1 && splat_bits(input(a_, 1)) == -1;
    return undoes ? input(a_, 0) : unchanged;
  }

  Value fold_unary() {
    Op op = instruction_.op;
    Op inner = op_of(a_);
    if (auto a = function_.constant_bits(a_)) {
      if (auto result = evaluate_unary(op, build_.type_of(a_), type_, *a)) return number(*result);
      if (has(op, OpInfo::high)) return number(0);  // the length, tag or address of NULL
    }
    switch (op) {
      case Op::length: return inner == Op::allocate_array ? input(a_, 0) : unchanged;
      case Op::truncate: return inner == Op::sign_extend || inner == Op::zero_extend ? input(a_, 0) : unchanged;
      case Op::negate: return inner == Op::negate ? input(a_, 0) : unchanged;
      case Op::untag: return inner == Op::tag ? input(a_, 0) : unchanged;
      case Op::pin: return inner == Op::closure || inner == Op::pin ? a_ : unchanged;
      case Op::tag_of:
        return inner == Op::tag && is_object(function_, input(a_, 0)) ? number(function_[a_].subject) : unchanged;
      case Op::bitcast:
        if (build_.type_of(a_) == type_) return a_;
        return inner == Op::bitcast ? build_.unary(op, type_, input(a_, 0)) : unchanged;
      default: return unchanged;
    }
  }

  Value fold_binary() {
    Op op = instruction_.op;
    if (has(op, OpInfo::commutes) && type_ != Type::f64 && !function_.is_constant(b_) &&
        (function_.is_constant(a_) || b_ < a_))
      std::swap(a_, b_);
    auto a = function_.constant_bits(a_);
    auto b = function_.constant_bits(b_);
    if (a && b) {
      auto result = evaluate_binary(op, type_, *a, *b);
      return result ? number(*result) : unchanged;
    }
    if (type_ == Type::f64) return b ? fold_double_with_constant(*b) : unchanged;
    return b ? fold_with_constant(*b) : fold_variables();
  }

  // Dividing by a power of two is the only exact rewrite.
  Value fold_double_with_constant(int64_t bits) {
    double divisor = std::bit_cast<double>(bits);
    bool exact_reciprocal = (bits << 12) == 0 && divisor >= 0x1p-1000 && divisor <= 0x1p1000;
    if (instruction_.op != Op::div || !exact_reciprocal) return unchanged;
    return build_.binary(Op::mul, a_, build_.f64(1 / divisor));
  }

  Value fold_with_constant(int64_t c) {
    Op op = instruction_.op;
    if (auto inner = has(op, OpInfo::commutes) ? constant_of(op, a_) : std::nullopt)
      if (auto merged = evaluate_binary(op, type_, *inner, c)) return build_.binary(op, input(a_, 0), *merged);
    switch (op) {
      case Op::add:
        if (op_of(a_) == Op::sub && function_.is_constant(input(a_, 0)))
          return build_.binary(Op::sub, build_.binary(op, input(a_, 0), c), input(a_, 1));
        return c == 0 ? a_ : unchanged;
      case Op::sub: return build_.binary(Op::add, a_, negative(c));
      case Op::mul: return fold_multiple(c);
      case Op::div: return c == 1 ? a_ : unchanged;
      case Op::rem: return c == 1 ? number(0) : unchanged;
      case Op::bit_and: return fold_mask(c);
      case Op::bit_or: return c == 0 ? a_ : c == -1 ? b_ : unchanged;
      case Op::bit_xor:
        if (c == 1 && op_of(a_) == Op::compare && can_negate(a_))
          return build_.compare(negated(function_[a_].condition), input(a_, 0), input(a_, 1));
        return c == 0 ? a_ : unchanged;
      default: return is_shift(op) ? fold_shift(c) : unchanged;
    }
  }

  Value fold_multiple(int64_t c) {
    if (c == 0) return b_;
    if (c == -1) return negation(a_);
    if (is_power_of_two(c)) return build_.binary(Op::shift_left, a_, std::countr_zero(uint64_t(c)));
    return unchanged;
  }

  Value fold_mask(int64_t c) {
    if (c == 0) return b_;
    if (c == -1 || ((c & 1) != 0 && is_boolean(function_, a_))) return a_;
    // A mask that drops exactly the copies of the sign bit makes a shift fill with zeros.
    auto count = constant_of(Op::shift_right, a_);
    if (count && as_unsigned(type_, c) == as_unsigned(type_, -1) >> *count)
      return build_.binary(Op::shift_right_unsigned, input(a_, 0), *count);
    return unchanged;
  }

  Value fold_shift(int64_t count) {
    Op op = instruction_.op;
    int width = bits_of(type_);
    if (count < 0 || count >= width) return build_.binary(op, a_, count & (width - 1));
    if (count == 0) return a_;
    if (auto inner = constant_of(op, a_); inner && *inner + count < width)
      return build_.binary(op, input(a_, 0), *inner + count);
    return unchanged;
  }

  Value fold_variables() {
    switch (instruction_.op) {
      case Op::add: return fold_add();
      case Op::sub: return fold_sub();
      case Op::bit_or: return a_ == b_ ? a_ : op_of(a_) == Op::compare ? fold_between(false) : fold_union();
      case Op::bit_xor: return a_ == b_ ? number(0) : fold_union();
      case Op::bit_and: return a_ == b_ ? a_ : fold_between(true);
      case Op::min:
      case Op::max: return a_ == b_ ? a_ : unchanged;
      default: return unchanged;
    }
  }

  Value fold_add() {
    for (auto [x, y] : {std::pair(a_, b_), std::pair(b_, a_)}) {
      if (is_negation(y)) return build_.binary(Op::sub, x, input(y, 1));
      if (op_of(y) == Op::sub && input(y, 1) == x) return input(y, 0);
    }
    return fold_rotation();
  }

  Value fold_sub() {
    Sum a = as_sum(function_, a_);
    Sum b = as_sum(function_, b_);
    if (a.base == b.base) return number(int64_t(uint64_t(a.addend) - uint64_t(b.addend)));
    if (is_negation(b_)) return build_.binary(Op::add, a_, input(b_, 1));
    if (op_of(b_) == Op::sub && input(b_, 0) == a_) return input(b_, 1);
    if (op_of(a_) == Op::add && input(a_, 0) == b_) return input(a_, 1);
    if (op_of(a_) == Op::add && input(a_, 1) == b_) return input(a_, 0);
    return unchanged;
  }

  // An `or` or `xor` of two values that are masked with the same one needs to mask only once.
  Value fold_union() {
    if (op_of(a_) != Op::bit_and || op_of(b_) != Op::bit_and) return fold_rotation();
    for (int left : {0, 1})
      for (int right : {0, 1})
        if (Value mask = input(a_, left); mask == input(b_, right))
          return build_.binary(Op::bit_and, build_.binary(instruction_.op, input(a_, 1 - left), input(b_, 1 - right)),
                               mask);
    return unchanged;
  }

  // The two halves share no bit, so or, xor and add all join them.
  Value fold_rotation() {
    for (auto [high, low] : {std::pair(a_, b_), std::pair(b_, a_)}) {
      auto left = constant_of(Op::shift_left, high);
      auto right = constant_of(Op::shift_right_unsigned, low);
      if (left && right && *left + *right == bits_of(type_) && input(high, 0) == input(low, 0))
        return build_.binary(Op::rotate_left, input(high, 0), *left);
    }
    return unchanged;
  }

  // What the value is if a is less than, equal to and greater than b, where it is made of nothing but constants and
  // comparisons of the two. The first comparison that it meets sets them.
  using Outcomes = std::array<int64_t, 3>;
  std::optional<Outcomes> outcomes_of(Value value, Value& a, Value& b, int depth = 3) const {
    const Instruction& made = function_[value];
    if (made.type != Type::i32) return std::nullopt;
    if (made.op == Op::constant) return Outcomes{made.bits(), made.bits(), made.bits()};
    Outcomes outcomes{};
    if (made.op == Op::compare) {
      Value left = input(value, 0);
      Value right = input(value, 1);
      if (a == Value::none) std::tie(a, b) = std::pair(left, right);
      bool is_mirrored = left == b && right == a;
      if ((!is_mirrored && (left != a || right != b)) || is_unsigned(made.condition) || !is_integer(function_[a].type))
        return std::nullopt;
      for (int order = 0; order < 3; ++order)
        outcomes[order] =
            evaluate_comparison(is_mirrored ? swapped(made.condition) : made.condition, Type::i32, order, 1);
      return outcomes;
    }
    bool combines = made.op == Op::add || made.op == Op::sub || (made.op >= Op::bit_and && made.op <= Op::bit_xor);
    if (depth == 0 || (made.op != Op::select && !combines)) return std::nullopt;
    Outcomes inputs[3];
    for (int number = 0; number < info(made.op).operand_count; ++number) {
      auto part = outcomes_of(input(value, number), a, b, depth - 1);
      if (!part) return std::nullopt;
      inputs[number] = *part;
    }
    for (int order = 0; order < 3; ++order)
      outcomes[order] = combines ? *evaluate_binary(made.op, Type::i32, inputs[0][order], inputs[1][order])
                                 : inputs[inputs[0][order] != 0 ? 1 : 2][order];
    return outcomes;
  }

  // A test of a three-way comparison's result is a test of what it compared.
  bool rewrite_three_way() {
    if (op_of(a_) == Op::compare) return false;
    Value a = Value::none;
    Value b = Value::none;
    auto outcomes = outcomes_of(a_, a, b);
    if (!outcomes || a == Value::none) return false;
    unsigned holds = 0;
    for (int order = 0; order < 3; ++order)
      holds |=
          unsigned(evaluate_comparison(instruction_.condition, Type::i32, (*outcomes)[order], function_[b_].bits()))
          << order;
    using enum Condition;
    constexpr Condition conditions[] = {lt, eq, le, gt, ne, ge};
    return holds != 0 && holds != 7 && become(conditions[holds - 1], a, b);
  }

  // Two bounds on one value are one unsigned comparison.
  Value fold_between(bool inside) {
    auto first = constant_of(Op::compare, a_);
    auto second = constant_of(Op::compare, b_);
    if (!first || !second || input(a_, 0) != input(b_, 0) || build_.type_of(input(a_, 0)) != Type::i32)
      return unchanged;
    std::optional<int64_t> low;
    std::optional<int64_t> high;
    for (auto [comparison, bound] : {std::pair(a_, *first), std::pair(b_, *second)}) {
      Condition condition = inside ? function_[comparison].condition : negated(function_[comparison].condition);
      if (condition == Condition::ge || condition == Condition::gt) low = bound + (condition == Condition::gt);
      if (condition == Condition::le || condition == Condition::lt) high = bound - (condition == Condition::lt);
    }
    if (!low || !high || *low > *high) return unchanged;
    Value distance = build_.binary(Op::add, input(a_, 0), -*low);
    return build_.compare(inside ? Condition::ule : Condition::ugt, distance, build_.i32(*high - *low));
  }

  bool can_negate(Value comparison) const {
    return build_.type_of(input(comparison, 0)) != Type::f64 || is_equality(function_[comparison].condition);
  }

  // Serves compare, check and branch.
  Value fold_comparison() {
    while (rewrite_comparison()) {
    }
    if (instruction_.op != Op::compare) return unchanged;
    if (auto outcome = decide(function_, instruction_.condition, a_, b_)) return number(*outcome);
    bool is_itself = instruction_.condition == Condition::ne && function_.is_constant(b_, 0);
    return is_itself && build_.type_of(a_) == Type::i32 && is_boolean(function_, a_) ? a_ : unchanged;
  }

  bool become(Condition condition, Value a, Value b) {
    instruction_.condition = condition;
    a_ = a;
    b_ = b;
    return true;
  }

  bool rewrite_comparison() {
    Condition condition = instruction_.condition;
    Type type = build_.type_of(a_);
    if (function_.is_constant(a_)) return !function_.is_constant(b_) && become(swapped(condition), b_, a_);
    if (!function_.is_constant(b_) || !is_integer(type)) return false;
    if (rewrite_three_way()) return true;
    if (!is_equality(condition)) return false;

    int64_t c = function_[b_].bits();
    if (c == 1 && is_boolean(function_, a_)) return become(negated(condition), a_, build_.constant(type, 0));
    if (auto addend = constant_of(Op::add, a_); addend && c != 0)
      return become(condition, input(a_, 0), build_.binary(Op::sub, b_, *addend));
    if (auto flipped = constant_of(Op::bit_xor, a_))
      return become(condition, input(a_, 0), build_.constant(type, c ^ *flipped));
    return c == 0 && rewrite_zero_test(condition);
  }

  bool rewrite_zero_test(Condition condition) {
    if (op_of(a_) == Op::compare && (condition == Condition::ne || can_negate(a_))) {
      Condition inner = function_[a_].condition;
      return become(condition == Condition::ne ? inner : negated(inner), input(a_, 0), input(a_, 1));
    }
    if (op_of(a_) == Op::sub || op_of(a_) == Op::bit_xor) return become(condition, input(a_, 0), input(a_, 1));
    auto divisor = constant_of(Op::rem, a_);
    if (divisor && is_power_of_two(*divisor))
      return become(condition, build_.binary(Op::bit_and, input(a_, 0), *divisor - 1), b_);
    return divisor > 0 && build_.type_of(a_) == Type::i32 && rewrite_divisibility(condition, uint32_t(*divisor));
  }

  // Multiplying by the inverse of the odd part takes just the multiples of that part to a narrow range around 0.
  bool rewrite_divisibility(Condition condition, uint32_t divisor) {
    int zeros = std::countr_zero(divisor);
    uint32_t odd = divisor >> zeros;
    uint32_t inverse = odd;
    while (inverse * odd != 1) inverse *= 2 - odd * inverse;
    uint32_t half_range = INT32_MAX / divisor;
    Value shifted = build_.binary(Op::add, build_.binary(Op::mul, input(a_, 0), inverse), half_range << zeros);
    return become(condition == Condition::eq ? Condition::ule : Condition::ugt,
                  build_.binary(Op::rotate_left, shifted, 32 - zeros), build_.i32(2 * half_range));
  }

  Value fold_select() {
    Value if_set = instruction_.inputs[1];
    Value if_clear = instruction_.inputs[2];
    if (auto condition = function_.constant_bits(a_)) return *condition != 0 ? if_set : if_clear;
    if (if_set == if_clear) return if_set;
    if (!is_integer(type_)) return unchanged;
    if (Value extreme = fold_extreme(if_set, if_clear); extreme != unchanged) return extreme;
    if (type_ != Type::i32) return unchanged;

    Sum set = as_sum(function_, if_set);
    Sum clear = as_sum(function_, if_clear);
    if (set.base == clear.base && set.addend - clear.addend == 1) return build_.binary(Op::add, if_clear, a_);
    if (set.base == clear.base && clear.addend - set.addend == 1)
      return build_.binary(Op::add, if_set, build_.binary(Op::bit_xor, a_, 1));
    if (function_.is_constant(if_clear, 0) && is_boolean(function_, if_set))
      return build_.binary(Op::bit_and, a_, if_set);
    if (function_.is_constant(if_set, 1) && is_boolean(function_, if_clear))
      return build_.binary(Op::bit_or, a_, if_clear);
    return unchanged;
  }

  Value fold_extreme(Value if_set, Value if_clear) {
    if (op_of(a_) != Op::compare) return unchanged;
    Condition condition = function_[a_].condition;
    if (input(a_, 0) == if_clear && input(a_, 1) == if_set) {
      condition = swapped(condition);
    } else if (input(a_, 0) != if_set || input(a_, 1) != if_clear) {
      return unchanged;
    }
    if (is_unsigned(condition)) return unchanged;
    if (is_equality(condition)) return condition == Condition::eq ? if_clear : if_set;
    bool takes_less = condition == Condition::lt || condition == Condition::le;
    return build_.binary(takes_less ? Op::min : Op::max, if_set, if_clear);
  }

  // Reads a record whose making is in view.
  Value fold_load() {
    if (instruction_.offset == 0) return build_.code_address(function_[a_].callee());
    if (op_of(a_) != Op::closure) return unchanged;
    // Behind a test for another target that is yet to be folded, the load may fit no capture.
    auto captures = function_.operands(a_);
    size_t capture = capture_number(instruction_.offset);
    if (capture >= captures.size() || build_.type_of(captures[capture]) != type_) return unchanged;
    return function_.resolve(captures[capture]);
  }

  Builder& build_;
  Function& function_;
  Instruction& instruction_;
  Type type_;
  Value& a_;
  Value& b_;
};

bool is_harmless_divisor(const Function& function, Value value) {
  auto divisor = function.constant_bits(value);
  return divisor && *divisor != 0 && *divisor != -1;
}

bool is_symbol(Op op) { return op == Op::function_value || op == Op::code_address; }

bool is_boolean_within(const Function& function, Value value, int depth) {
  const Instruction& instruction = function[function.resolve(value)];
  auto input_is = [&](int number) {
    return depth > 0 && is_boolean_within(function, instruction.inputs[number], depth - 1);
  };
  switch (instruction.op) {
    case Op::constant: return instruction.bits() == 0 || instruction.bits() == 1;
    case Op::compare:
    case Op::any_lane:
    case Op::atomic_cas: return true;
    case Op::bit_and: return input_is(1) || input_is(0);
    case Op::bit_or:
    case Op::bit_xor: return input_is(1) && input_is(0);
    case Op::select: return input_is(1) && input_is(2);
    default: return false;
  }
}

}  // namespace

Value fold(Builder& builder, Instruction& instruction) { return Folder(builder, instruction).run(); }

std::optional<bool> decide(const Function& function, Condition condition, Value a, Value b) {
  const Instruction& left = function[a];
  const Instruction& right = function[b];
  if (left.op == Op::constant && right.op == Op::constant)
    return evaluate_comparison(condition, left.type, left.bits(), right.bits());
  if (a == b && left.type != Type::f64) return evaluate_comparison(condition, left.type, 0, 0);
  if (left.type != Type::ptr || !is_equality(condition)) return std::nullopt;
  bool distinct = right.op == Op::constant ? is_object(function, a) : is_symbol(left.op) && left.op == right.op;
  return distinct ? std::optional(condition == Condition::ne) : std::nullopt;
}

bool never_fails(const Function& function, const Instruction& instruction) {
  Value a = instruction.inputs[0];
  Value b = instruction.inputs[1];
  if (instruction.op == Op::check) return decide(function, instruction.condition, a, b) == true;
  return instruction.op == Op::check_divide && is_harmless_divisor(function, b);
}

bool can_speculate(const Function& function, const Instruction& instruction) {
  if (instruction.op != Op::div && instruction.op != Op::rem) return has(instruction.op, OpInfo::pure);
  return lane_type(instruction.type) == Type::f64 || is_harmless_divisor(function, instruction.inputs[1]);
}

bool is_boolean(const Function& function, Value value) {
  return function[value].type == Type::i32 && is_boolean_within(function, value, 3);
}

bool is_object(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  if (instruction.op == Op::tag) return has(function[instruction.inputs[0]].op, OpInfo::fresh);
  Op op = instruction.op;
  return is_allocation(op) || is_symbol(op) || op == Op::own_record || op == Op::string || op == Op::zeros ||
         op == Op::thread_state;
}

}  // namespace c0n::ir
