// Arithmetic on general registers. Every instruction that writes a W register clears the upper half, which keeps i32
// values zero-extended.
#include <bit>

#include "codegen-arm64/select/selector.h"
#include "support/internal_fault.h"

namespace c0n::arm64 {
namespace {

using ir::Op;
using ir::Type;

constexpr int64_t longest_shift_after_extension = 4;

bool is_power_of_two(int64_t number) { return number > 0 && std::has_single_bit(uint64_t(number)); }
int64_t logarithm(int64_t power) { return std::countr_zero(uint64_t(power)); }
// How many bits a mask of the lowest bits has, or 0 if it is no such mask.
int64_t width_of(int64_t mask) { return mask < INT64_MAX && is_power_of_two(mask + 1) ? logarithm(mask + 1) : 0; }

}  // namespace

void Selector::select_integer(const ir::Instruction& instruction) {
  auto [left, right, third] = instruction.inputs;
  if (ir::has(instruction.op, ir::OpInfo::commutes) && number(left)) std::swap(left, right);
  switch (instruction.op) {
    case Op::add:
    case Op::sub: return select_sum(instruction.op == Op::sub, left, right);
    case Op::mul: return select_multiply(left, right);
    case Op::div:
    case Op::rem: return select_divide(instruction);
    case Op::mul_high: emit(Mnemonic::smulh, {result(), input(left), input(right)}); return;
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return select_logical(instruction.op, left, right);
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_right_unsigned:
    case Op::rotate_left: return select_shift(instruction);
    case Op::min: return emit_select(add_plain_comparison({ir::Condition::lt, left, right}, {right}), left, right);
    case Op::max: return emit_select(add_plain_comparison({ir::Condition::gt, left, right}, {right}), left, right);
    case Op::select: return emit_select(add_comparison(condition_of(left)), right, third);
    case Op::compare: return emit_truth(add_comparison(comparison_of(instruction)));
    case Op::any_lane: add_step(Mnemonic::cmp, {lanes_in_word(left), immediate(0)}); return emit_truth(Flags::ne);
    case Op::count_ones: return select_count_ones(left);
    case Op::top_bit: {
      Term zeros = fresh(instruction.type);
      emit(Mnemonic::clz, {zeros, input(left)});
      emit(Mnemonic::eor, {result(), zeros.as_input(), immediate(31)});
      return;
    }
    case Op::sign_extend: return select_sign_extend(left);
    case Op::truncate: return select_truncate(left);
    case Op::sign_extend_byte: emit(Mnemonic::sxtb, {result(), input(left)}); return;
    case Op::to_integer: emit(Mnemonic::fcvtzs, {result(), input(left)}); return;
    case Op::bitcast: emit(Mnemonic::fmov, {result(), input(left)}); return;
    default: internal_fault("AArch64 has no pattern for an integer instruction");
  }
}

// Logical instructions can also rotate their last input, and arithmetic ones can also extend it.
Selector::Shifted Selector::shifted_operand(Value value, bool is_logical) const {
  const ir::Instruction& instruction = at(value);
  if (!is_private(value, instruction.op)) return {value};
  auto [operand, amount, unused] = instruction.inputs;
  if (instruction.op == Op::sign_extend && !is_logical) return {operand, shifted(Shift::sxtw, 0)};
  if (ir::info(instruction.op).operand_count != 2 || !number(amount)) return {value};

  int64_t width = ir::bits_of(instruction.type);
  int64_t count = *number(amount) & (width - 1);
  switch (instruction.op) {
    case Op::shift_right: return {operand, shifted(Shift::asr, count)};
    case Op::shift_right_unsigned: return {operand, shifted(Shift::lsr, count)};
    case Op::rotate_left:
      return is_logical ? Shifted{operand, shifted(Shift::ror, -count & (width - 1))} : Shifted{value};
    case Op::mul:
      if (!is_power_of_two(*number(amount))) return {value};
      count = logarithm(*number(amount));
      [[fallthrough]];
    case Op::shift_left:
      if (!is_logical && count <= longest_shift_after_extension && is_private(operand, Op::sign_extend))
        return {at(operand).inputs[0], shifted(Shift::sxtw, count)};
      return {operand, shifted(Shift::lsl, count)};
    default: return {value};
  }
}

// One that no shift can stand in for. With an addition, a shift and an addition are still quicker than a madd.
bool Selector::is_plain_product(Value value) const {
  if (!is_private(value, Op::mul)) return false;
  int64_t factor = number(at(value).inputs[1]).value_or(0);
  bool is_shift_and_add = factor > 2 && factor <= 17 && is_power_of_two(factor - 1);
  return !is_power_of_two(factor) && !is_shift_and_add;
}

void Selector::select_sum(bool subtracts, Value left, Value right) {
  std::optional<int64_t> amount = number(right);
  bool follows_product = !subtracts && is_plain_product(left);
  if (amount && *amount != INT64_MIN && is_arithmetic_immediate(std::abs(*amount)) && !follows_product) {
    emit(subtracts != (*amount < 0) ? Mnemonic::sub : Mnemonic::add,
         {result(), input(left), immediate(std::abs(*amount))});
    return;
  }
  auto folds = [&](Value value) {
    return is_plain_product(value) || is_near(value, Op::compare) || shifted_operand(value, false).value != value;
  };
  if (!subtracts && folds(left) && !folds(right)) std::swap(left, right);
  if (is_plain_product(right)) return emit_multiply_add(subtracts, right, input_or_zero(left));
  if (!subtracts && is_near(right, Op::compare)) {
    Flags flags = add_comparison(comparison_of(at(right)));
    emit(Mnemonic::csinc, {result(), input(left), input(left), when(negated(flags))});
    return;
  }
  Shifted last = shifted_operand(right, false);
  emit(subtracts ? Mnemonic::sub : Mnemonic::add,
       {result(), last.shift.how == Shift::sxtw ? input(left) : input_or_zero(left), input(last.value), last.shift});
}

// The 32 bits that a factor is the extension of, or `none`.
ir::Value Selector::narrow_factor(Value value, Op extension) const {
  if (std::optional<int64_t> bits = number(value))
    return *bits >= 0 && *bits <= (extension == Op::sign_extend ? INT32_MAX : UINT32_MAX) ? value : Value::none;
  return is_near(value, extension) ? at(value).inputs[0] : Value::none;
}

void Selector::emit_multiply_add(bool subtracts, Value product, const Term& sum) {
  auto [left, right, unused] = at(product).inputs;
  for (Op extension : {Op::sign_extend, Op::zero_extend}) {
    Value narrow_left = narrow_factor(left, extension);
    Value narrow_right = narrow_factor(right, extension);
    if (at(product).type != Type::i64 || narrow_left == Value::none || narrow_right == Value::none) continue;
    Mnemonic is_signed = subtracts ? Mnemonic::smsubl : Mnemonic::smaddl;
    Mnemonic is_unsigned = subtracts ? Mnemonic::umsubl : Mnemonic::umaddl;
    emit(extension == Op::sign_extend ? is_signed : is_unsigned,
         {result(), input(narrow_left).as(4), input(narrow_right).as(4), sum});
    return;
  }
  emit(subtracts ? Mnemonic::msub : Mnemonic::madd, {result(), input(left), input(right), sum});
}

void Selector::select_multiply(Value left, Value right) {
  int64_t factor = number(right).value_or(0);
  if (is_power_of_two(factor)) {
    if (!insert_field(left, logarithm(factor)))
      emit(Mnemonic::lsl, {result(), input(left), immediate(logarithm(factor))});
  } else if (factor > 2 && is_power_of_two(factor - 1)) {
    emit(Mnemonic::add, {result(), input(left), input(left), shifted(Shift::lsl, logarithm(factor - 1))});
  } else {
    emit_multiply_add(false, current(), in(zero_register, size_of(current())));
  }
}

void Selector::select_logical(Op op, Value left, Value right) {
  using enum Mnemonic;
  uint32_t size = size_of(current());
  Mnemonic plain = op == Op::bit_and ? bit_and : op == Op::bit_or ? orr : eor;
  if (std::optional<int64_t> mask = number(right)) {
    if (op == Op::bit_and && extract_field(left, *mask)) return;
    if (op == Op::bit_xor && mask == -1) {
      Shifted last = shifted_operand(left, true);
      emit(orn, {result(), in(zero_register, size), input(last.value), last.shift});
      return;
    }
    if (is_logical_immediate(*mask, size)) {
      emit(plain, {result(), input(left), immediate(size == 4 ? uint32_t(*mask) : *mask)});
      return;
    }
  }
  auto is_complement = [&](Value value) { return is_near(value, Op::bit_xor) && number(at(value).inputs[1]) == -1; };
  auto folds = [&](Value value) { return is_complement(value) || shifted_operand(value, true).value != value; };
  if (folds(left) && !folds(right)) std::swap(left, right);
  Mnemonic inverting = op == Op::bit_and ? bic : op == Op::bit_or ? orn : eon;
  Shifted last = shifted_operand(is_complement(right) ? at(right).inputs[0] : right, true);
  emit(is_complement(right) ? inverting : plain, {result(), input(left), input(last.value), last.shift});
}

// (x >> count) & mask
bool Selector::extract_field(Value bits, int64_t mask) {
  Shifted field = shifted_operand(bits, true);
  int64_t width = width_of(mask);
  bool shifts_right = field.shift.how == Shift::lsr || field.shift.how == Shift::asr;
  if (!shifts_right || width == 0 || field.shift.number + width > ir::bits_of(at(bits).type)) return false;
  emit(Mnemonic::ubfx, {result(), input(field.value), immediate(field.shift.number), immediate(width)});
  return true;
}

// (x & mask) << position, or the same of a sign extension.
bool Selector::insert_field(Value operand, int64_t position) {
  bool extends = is_near(operand, Op::sign_extend);
  int64_t width = extends                            ? 32
                  : is_private(operand, Op::bit_and) ? width_of(number(at(operand).inputs[1]).value_or(0))
                                                     : 0;
  if (width == 0 || position + width > ir::bits_of(at(operand).type)) return false;
  emit(extends ? Mnemonic::sbfiz : Mnemonic::ubfiz,
       {result(), input(at(operand).inputs[0]).as(size_of(operand)), immediate(position), immediate(width)});
  return true;
}

void Selector::select_shift(const ir::Instruction& shift) {
  using enum Mnemonic;
  auto [operand, count, unused] = shift.inputs;
  int64_t count_mask = ir::bits_of(shift.type) - 1;
  Mnemonic mnemonic = shift.op == Op::shift_left    ? lsl
                      : shift.op == Op::shift_right ? asr
                      : shift.op == Op::rotate_left ? ror
                                                    : lsr;
  if (std::optional<int64_t> known = number(count)) {
    int64_t bits = *known & count_mask;
    if (mnemonic == lsl && insert_field(operand, bits)) return;
    emit(mnemonic, {result(), input(operand), immediate(mnemonic == ror ? -bits & count_mask : bits)});
    return;
  }
  // The processor masks the count.
  if (at(count).op == Op::bit_and && number(at(count).inputs[1]) == count_mask) count = at(count).inputs[0];
  emit(mnemonic, {result(), input(operand), input(count).as(ir::size_of(shift.type))});
}

// Another pattern may have looked through the extension and asked for the load itself.
void Selector::select_sign_extend(Value narrow) {
  bool stands_alone = sharing_[narrow].partner == Value::none && sharing_[narrow].leader == Value::none;
  if (can_fold_load(narrow) && !is_wanted(narrow) && stands_alone && bytes_moved_by(narrow) == 4) {
    absorb(narrow);
    return emit_access(Mnemonic::ldrsw, narrow, {result(), place_of(narrow, 4)});
  }
  emit(Mnemonic::sxtw, {result(), input(narrow)});
}

void Selector::select_truncate(Value wide) {
  Shifted field = shifted_operand(wide, true);
  if ((field.shift.how == Shift::lsr || field.shift.how == Shift::asr) && field.shift.number <= 32)
    emit(Mnemonic::ubfx, {result().as(8), input(field.value), immediate(field.shift.number), immediate(32)});
  else
    emit(Mnemonic::mov, {result(), input(wide).as(4)});
}

// Of a division and its remainder, the earlier divides.
void Selector::select_divide(const ir::Instruction& division) {
  auto [dividend, divisor, unused] = division.inputs;
  const Sharing& sharing = sharing_[current()];
  bool is_alone = sharing.partner == Value::none;
  Term other = is_alone ? Term() : result_of(sharing.partner);
  Term quotient = division.op == Op::div ? result() : is_alone ? fresh(division.type) : other;
  if (is_alone || sharing.is_host) emit(Mnemonic::sdiv, {quotient, input(dividend), input(divisor)});
  if (division.op == Op::rem) emit(Mnemonic::msub, {result(), quotient.as_input(), input(divisor), input(dividend)});
}

// Only vectors of bytes can be counted.
void Selector::select_count_ones(Value operand) {
  Argument bytes = in(scratch_vector, 8, 1);
  add_step(Mnemonic::fmov, {in(scratch_vector, size_of(operand)), input(operand)});
  add_step(Mnemonic::cnt, {bytes, bytes});
  add_step(Mnemonic::addv, {in(scratch_vector, 1), bytes});
  emit(Mnemonic::fmov, {result().as(4), in(scratch_vector, 4)});
}

}  // namespace c0n::arm64
