// Comparisons, which are always part of the instruction that consumes their flags.
#include <bit>

#include "codegen-arm64/select/selector.h"
#include "ir/evaluate.h"

namespace c0n::arm64 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;

constexpr int longest_chain = 4;
constexpr int64_t largest_conditional_immediate = 31;

// A NaN sets the flags so that `lt` and `le` would hold.
Flags flags_for(Condition condition, Type type = Type::i32) {
  using enum Flags;
  constexpr Flags of_integers[] = {eq, ne, lt, ge, gt, le, lo, hs, hi, ls};
  constexpr Flags of_doubles[] = {eq, ne, mi, ge, gt, ls};
  return type == Type::f64 ? of_doubles[size_t(condition)] : of_integers[size_t(condition)];
}

// Values of N, Z, C and V under which the test holds.
Argument state_satisfying(Flags flags) {
  enum { n = 8, z = 4, c = 2, v = 1 };
  constexpr uint8_t states[] = {z, 0, c, 0, n, 0, v, 0, c, 0, 0, n, 0, z};
  return immediate(states[size_t(flags)]);
}

}  // namespace

Selector::Comparison Selector::comparison_of(const ir::Instruction& instruction) {
  return {instruction.condition, instruction.inputs[0], instruction.inputs[1]};
}

// A comparison in the same block is made again rather than kept in a register.
Selector::Comparison Selector::condition_of(Value flag) const {
  return is_near(flag, Op::compare) ? comparison_of(at(flag)) : Comparison{Condition::ne, flag, Value::none};
}

std::optional<int64_t> Selector::bound_of(const Comparison& comparison) const {
  return comparison.right == Value::none ? 0 : number(comparison.right);
}

// a && b || c ..., where each operator has a comparison of integers on one side.
bool Selector::is_chain(Value flag, int depth) const {
  if (depth == longest_chain || (!is_private(flag, Op::bit_and) && !is_private(flag, Op::bit_or))) return false;
  auto [rest, last, unused] = at(flag).inputs;
  if (!is_near(last, Op::compare)) std::swap(rest, last);
  if (!is_near(last, Op::compare) || at(at(last).inputs[0]).type == Type::f64) return false;
  return is_near(rest, Op::compare) || is_chain(rest, depth + 1);
}

// The last comparison is made only if the rest has not settled the matter.
Flags Selector::add_chain(Value flag) {
  if (at(flag).op == Op::compare) return add_plain_comparison(comparison_of(at(flag)), {at(flag).inputs[1]});
  auto [rest, last, unused] = at(flag).inputs;
  if (!is_near(last, Op::compare)) std::swap(rest, last);
  Flags so_far = add_chain(rest);
  auto [condition, left, right] = comparison_of(at(last));
  Flags flags = flags_for(condition);
  bool needs_both = at(flag).op == Op::bit_and;
  int64_t bound = number(right).value_or(INT64_MAX);
  bool is_small = bound >= -largest_conditional_immediate && bound <= largest_conditional_immediate;
  add_step(bound < 0 && is_small ? Mnemonic::ccmn : Mnemonic::ccmp,
           {input(left), is_small ? immediate(std::abs(bound)) : input(right),
            state_satisfying(needs_both ? negated(flags) : flags), when(needs_both ? so_far : negated(so_far))});
  return flags;
}

// Gives the test under which the comparison holds.
Flags Selector::add_comparison(Comparison comparison) {
  auto& [condition, left, right] = comparison;
  if (ir::is_equality(condition) && bound_of(comparison) == 0) {
    if (is_chain(left)) return condition == Condition::ne ? add_chain(left) : negated(add_chain(left));
    if (is_private(left, Op::bit_and)) {
      auto [bits, mask, unused] = at(left).inputs;
      int64_t known = number(mask).value_or(0);
      if (size_of(left) == 4) known = uint32_t(known);
      add_step(Mnemonic::tst,
               {input(bits), is_logical_immediate(known, size_of(left)) ? immediate(known) : input(mask)});
      return flags_for(condition);
    }
  }
  if (right == Value::none || at(left).type == Type::f64) return add_plain_comparison(comparison, {right});
  auto folds = [&](Value value) { return number(value) || shifted_operand(value, false).value != value; };
  if (folds(left) && !folds(right)) comparison = {ir::swapped(condition), right, left};
  return add_plain_comparison(comparison, shifted_operand(right, false));
}

Flags Selector::add_plain_comparison(const Comparison& comparison, Shifted right) {
  Type type = at(comparison.left).type;
  int64_t bound = bound_of(comparison).value_or(INT64_MIN);
  if (type == Type::f64)
    add_step(Mnemonic::fcmp, {input(comparison.left), bound == 0 ? Argument{Argument::real} : input(right.value)});
  else if (bound != INT64_MIN && is_arithmetic_immediate(std::abs(bound)))
    add_step(bound < 0 ? Mnemonic::cmn : Mnemonic::cmp, {input(comparison.left), immediate(std::abs(bound))});
  else
    add_step(Mnemonic::cmp, {input(comparison.left), input(right.value), right.shift});
  return flags_for(comparison.condition, type);
}

Test Selector::test_of_register(Test::Kind kind, Flags flags, Value value, int bit) {
  return {kind, flags, stand_in_for(input(value).operand), uint8_t(size_of(value)), uint8_t(bit)};
}

void Selector::select_branch(Comparison comparison) {
  auto [condition, left, right] = comparison;
  std::optional<int64_t> bound = at(left).type == Type::f64 ? std::nullopt : bound_of(comparison);
  bool tests_zero = bound == 0 && ir::is_equality(condition) && !is_chain(left);
  bool if_negative = (bound == 0 && condition == Condition::lt) || (bound == -1 && condition == Condition::le);
  bool unless_negative = (bound == 0 && condition == Condition::ge) || (bound == -1 && condition == Condition::gt);
  uint64_t mask = is_private(left, Op::bit_and) ? uint64_t(number(at(left).inputs[1]).value_or(0)) : 0;

  Test test;
  if (if_negative || unless_negative)
    test = test_of_register(Test::by_bit, if_negative ? Flags::ne : Flags::eq, left, ir::bits_of(at(left).type) - 1);
  else if (tests_zero && std::has_single_bit(mask))
    test = test_of_register(Test::by_bit, flags_for(condition), at(left).inputs[0], std::countr_zero(mask));
  else if (tests_zero && is_private(left, Op::any_lane))
    test = {Test::by_value, flags_for(condition), stand_in_for(lanes_in_word(at(left).inputs[0]).operand)};
  else if (tests_zero && !is_private(left, Op::bit_and))
    test = test_of_register(Test::by_value, flags_for(condition), left);
  else
    test = {Test::by_flags, add_comparison(comparison)};
  finish(Form::branch, test);
}

// A check reports its operands, so nothing is folded into them.
void Selector::select_check(const ir::Instruction& check) {
  if (check.failure == abi::Failure::divide_overflow && check_overflow(check)) return;
  Comparison comparison = comparison_of(check);
  auto& [condition, left, right] = comparison;
  bool swaps = number(left) && !number(right);
  if (swaps) comparison = {ir::swapped(condition), right, left};
  bool tests_zero =
      number(right) == 0 && at(left).type != Type::f64 && (ir::is_equality(condition) || condition == Condition::ugt);
  Test test = tests_zero ? test_of_register(Test::by_value, condition == Condition::eq ? Flags::eq : Flags::ne, left)
                         : Test{Test::by_flags, add_plain_comparison(comparison, {right})};
  finish(Form::check, test).shape = swaps;
}

// (dividend ^ smallest | divisor + 1) != 0. Only from the smallest number does taking 1 overflow, and few divisors are
// negative.
bool Selector::check_overflow(const ir::Instruction& check) {
  if (check.condition != Condition::ne || number(check.inputs[1]) != 0 || at(check.inputs[0]).op != Op::bit_or)
    return false;
  auto [flipped, successor, unused] = at(check.inputs[0]).inputs;
  if (at(flipped).op != Op::bit_xor) std::swap(flipped, successor);
  if (at(flipped).op != Op::bit_xor || number(at(flipped).inputs[1]) != ir::smallest(at(flipped).type)) return false;
  bool has_divisor = at(successor).op == Op::add && number(at(successor).inputs[1]) == 1;
  if (has_divisor)
    add_step(Mnemonic::cmn, {input(at(successor).inputs[0]), immediate(1)});
  else
    add_step(Mnemonic::cmp, {input(successor), immediate(0)});
  add_step(Mnemonic::ccmp, {input(at(flipped).inputs[0]), immediate(1), state_satisfying(Flags::vc), when(Flags::eq)});
  finish(has_divisor ? Form::check_if_negative : Form::check, {Test::by_flags, Flags::vc});
  return true;
}

void Selector::emit_truth(Flags flags) {
  emit(Mnemonic::csinc, {result(), in(zero_register, 4), in(zero_register, 4), when(negated(flags))});
}

// On the way in, the second choice can be incremented, inverted or negated.
void Selector::emit_select(Flags flags, Value if_true, Value if_false) {
  struct Choice {
    Mnemonic mnemonic;
    Value operand;  // `none` stands for zero
  };
  auto choice_for = [&](Value value) -> Choice {
    auto [first, second, unused] = at(value).inputs;
    if (number(value) == 1) return {Mnemonic::csinc, Value::none};
    if (number(value) == -1) return {Mnemonic::csinv, Value::none};
    if (is_private(value, Op::add) && number(second) == 1) return {Mnemonic::csinc, first};
    if (is_private(value, Op::bit_xor) && number(second) == -1) return {Mnemonic::csinv, first};
    if (is_private(value, Op::sub) && number(first) == 0) return {Mnemonic::csneg, second};
    return {Mnemonic::csel, value};
  };
  if (choice_for(if_false).mnemonic == Mnemonic::csel && choice_for(if_true).mnemonic != Mnemonic::csel) {
    std::swap(if_true, if_false);
    flags = negated(flags);
  }
  auto [mnemonic, operand] = choice_for(if_false);
  Term second = operand == Value::none ? in(zero_register, size_of(current())) : input_or_zero(operand);
  emit(mnemonic, {result(), input_or_zero(if_true), second, when(flags)});
}

void Selector::select_table_jump(const ir::Instruction& jump) {
  Term entry(memory(Register::none, 2, 4, Argument::at_index), regalloc::use(jump_table()));
  entry.index_value = value_of(jump.inputs[0]);
  add_step(Mnemonic::ldr, {in(scratch, 4), entry});
  add_step(Mnemonic::add, {in(scratch), in(scratch), term(regalloc::use(function_start()), Type::ptr)});
  emit(Mnemonic::br, {in(scratch)});
}

}  // namespace c0n::arm64
