// Comparisons, which are always part of the instruction that consumes their flags.
#include "codegen-x86/select/selector.h"

namespace c0n::x86 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;

uint8_t flags_for(Condition condition) {
  using enum Flags;
  constexpr Flags table[] = {e, ne, l, ge, g, le, b, ae, a, be};
  return uint8_t(table[size_t(condition)]);
}

}  // namespace

Selector::Comparison Selector::comparison_of(const ir::Instruction& instruction, bool is_private) const {
  return {instruction.condition, instruction.inputs[0], instruction.inputs[1], is_private};
}

// A comparison in the same block is made again rather than kept in a register.
Selector::Comparison Selector::condition_of(Value flag) const {
  const ir::Instruction& compare = at(flag);
  bool takes_two_tests =
      compare.op == Op::compare && at(compare.inputs[0]).type == Type::f64 && ir::is_equality(compare.condition);
  if (compare.op != Op::compare || compare.block != at(current()).block || takes_two_tests)
    return {Condition::ne, flag, Value::none, false};
  return comparison_of(compare, use_count(flag) == 1);
}

void Selector::add_comparison(Comparison comparison) {
  auto& [condition, left, right, is_private] = comparison;
  Instruction& instruction = last_emitted();
  instruction.source_size = uint8_t(size_of(left));
  if (at(left).type == Type::f64) return add_double_comparison(comparison);

  // A check reports its operands, so they keep their order and must be easy to describe.
  bool is_check = Form(instruction.opcode) == Form::check;
  auto folds = [&](Value value) {
    return is_private && can_fold_load(value) && (!is_check || address_of(value).index == Value::none);
  };
  auto folds_whole = [&](Value value) { return folds(value) && can_fold_whole_load(value); };
  auto register_of = [&](Value value) { return is_private ? low_bits_of(value) : value_of(value); };
  if (right != Value::none && (immediate(left) || (folds_whole(left) && !immediate(right) && !folds_whole(right)))) {
    std::swap(left, right);
    condition = ir::swapped(condition);
    instruction.shape |= is_swapped;
  }
  instruction.condition = flags_for(condition);
  std::optional<int32_t> bound = right == Value::none ? 0 : immediate(right);

  if (bound == 0 && ir::is_equality(condition) && is_private && !is_check && add_bit_test(comparison)) return;
  if (bound && (folds_whole(left) || (folds(left) && !is_check && *bound == int8_t(*bound)))) {
    if (at(left).has_flag(ir::Instruction::byte)) instruction.source_size = 1;
    forbid_folding();
    add_access(left);
    return add_immediate(*bound);
  }
  add_operand(use(register_of(left), Operand::foldable));
  if (bound) return add_immediate(*bound);
  if (!folds_whole(right)) return add_operand(use(register_of(right), Operand::foldable));
  add_source(right);
}

// Whether it can be asked as "below" or its opposite, if need be against a constant that is one greater.
bool Selector::fits_carry(const Comparison& comparison) const {
  auto [condition, left, right, is_private] = comparison;
  if (at(left).type == Type::f64 || source().is_constant(left) || right == Value::none) return false;
  std::optional<int32_t> bound = immediate(right);
  if (ir::is_equality(condition)) return bound == 0 && at(left).op != Op::bit_and;
  return ir::is_unsigned(condition) && bound && *bound >= 0 && *bound < INT8_MAX;
}

// (x & y) == 0
bool Selector::add_bit_test(const Comparison& comparison) {
  if (!is_private(comparison.left, Op::bit_and)) return false;
  auto [bits, mask, unused] = at(comparison.left).inputs;
  Instruction& instruction = last_emitted();
  auto is_single_bit = [&](Value value) {
    return is_private(value, Op::shift_left) && number(at(value).inputs[0]) == 1;
  };
  if (is_single_bit(bits)) std::swap(bits, mask);

  Value position = Value::none;
  if (is_single_bit(mask)) {
    position = at(mask).inputs[1];
  } else if (number(mask) == 1 && (is_private(bits, Op::shift_right) || is_private(bits, Op::shift_right_unsigned)) &&
             !number(at(bits).inputs[1])) {
    position = at(bits).inputs[1];
    bits = at(bits).inputs[0];
  }
  if (position != Value::none) {
    instruction.variant = uint16_t(Mnemonic::bt);
    instruction.condition = uint8_t(comparison.condition == Condition::eq ? Flags::ae : Flags::b);
    add_operand(use(low_bits_of(bits)));
    add_operand(use(low_bits_of(position)));
    return true;
  }
  instruction.variant = uint16_t(Mnemonic::test);
  if (!immediate(mask)) add_operand(use(low_bits_of(mask)));
  add_source(bits);
  if (immediate(mask)) add_immediate(*immediate(mask));
  return true;
}

// A NaN sets the flags as "below" does, so every order is asked as "above".
void Selector::add_double_comparison(Comparison comparison) {
  auto& [condition, left, right, is_private] = comparison;
  if (condition == Condition::lt || condition == Condition::le) {
    std::swap(left, right);
    condition = ir::swapped(condition);
  }
  Flags flags = condition == Condition::eq   ? Flags::ordered_equal
                : condition == Condition::ne ? Flags::unordered_or_unequal
                : condition == Condition::gt ? Flags::a
                                             : Flags::ae;
  last_emitted().variant = uint16_t(Mnemonic::ucomisd);
  last_emitted().condition = uint8_t(flags);
  add_operand(use(value_of(left)));
  if (is_private) return add_source(right);
  add_operand(use(value_of(right), Operand::foldable));
}

void Selector::select_check(const ir::Instruction& check) {
  emit(Form::check, Mnemonic::cmp, 0, {});
  add_comparison(comparison_of(check, true));
}

void Selector::emit_select(const Comparison& comparison, Virtual if_true, Virtual if_false) {
  constexpr unsigned anywhere = Operand::tied | Operand::foldable;
  emit(Form::select, Mnemonic::cmp, size_of(current()), {result(), use(if_true, anywhere), use(if_false, anywhere)});
  add_comparison(comparison);
}

void Selector::select_table_jump(const ir::Instruction& jump) {
  emit(Form::table_jump, Mnemonic::jmp, 8,
       {define(temporary(Type::ptr)), use(jump_table()), use(function_start(), Operand::lasting),
        use(value_of(jump.inputs[0]))});
}

}  // namespace c0n::x86
