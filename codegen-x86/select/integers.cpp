// Arithmetic on general registers. Every 32-bit instruction clears the upper half of its result, which keeps i32
// values zero-extended.
#include <bit>

#include "codegen-x86/select/selector.h"
#include "support/internal_fault.h"

namespace c0n::x86 {
namespace {

using ir::Op;
using ir::Type;

constexpr unsigned tied_anywhere = Operand::tied | Operand::foldable;

bool is_lea_factor(uint64_t factor) { return factor == 3 || factor == 5 || factor == 9; }

}  // namespace

void Selector::select_integer(const ir::Instruction& instruction) {
  auto [left, right, third] = instruction.inputs;
  if (ir::has(instruction.op, ir::OpInfo::commutes) && number(left)) std::swap(left, right);
  uint32_t size = size_of(current());
  switch (instruction.op) {
    case Op::add: return select_add(left, right);
    case Op::sub: return select_subtract(left, right);
    case Op::mul: return select_multiply(left, right);
    case Op::div:
    case Op::rem: return select_divide(instruction);
    case Op::mul_high: return select_multiply_high(left, right);
    case Op::bit_and: return select_and(left, right);
    case Op::bit_or: return emit_commutative(Mnemonic::bit_or, left, right);
    case Op::bit_xor:
      if (number(right) == -1) return emit_in_place(Mnemonic::bit_not, value_of(current()), low_bits_of(left));
      return emit_commutative(Mnemonic::bit_xor, left, right);
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_right_unsigned:
    case Op::rotate_left: return select_shift(instruction);
    case Op::min: return emit_select({ir::Condition::lt, left, right, false}, left, right);
    case Op::max: return emit_select({ir::Condition::gt, left, right, false}, left, right);
    case Op::select: return emit_select(condition_of(left), right, third);
    case Op::compare:
      if (at(left).type == Type::f64 && ir::is_equality(instruction.condition))
        return select_double_equality(instruction);
      emit(Form::set, Mnemonic::cmp, 4, {define(value_of(current()), Operand::lasting)});
      return add_comparison(comparison_of(instruction, true));
    case Op::top_bit: return emit_conversion(Mnemonic::bsr, 4, left, 4);
    case Op::count_ones: return emit_conversion(Mnemonic::popcnt, size_of(left), left, size_of(left));
    case Op::sign_extend: return emit_conversion(Mnemonic::movsxd, 8, left, 4);
    case Op::truncate:
      if (!is_private(left, Op::shift_right) || number(at(left).inputs[1]) != 32)
        return emit_conversion(Mnemonic::mov, 4, left, 4);
      emit(Form::tied, Mnemonic::shr, 8, {result(), use(value_of(at(left).inputs[0]), tied_anywhere)});
      return add_immediate(32);
    case Op::sign_extend_byte: return emit_conversion(Mnemonic::movsx, 4, left, 1);
    case Op::to_integer:
      emit(Form::truncate, Mnemonic::cvttsd2si, size, {result(), use(value_of(left))}).source_size = 8;
      return;
    case Op::bitcast: emit(Mnemonic::movq, 8, {result(), use(value_of(left))}); return;
    default: internal_fault("x86-64 has no pattern for an integer instruction");
  }
}

void Selector::emit_commutative(Mnemonic mnemonic, Value left, Value right) {
  if (!immediate(right) && can_fold_whole_load(left) && !can_fold_whole_load(right)) std::swap(left, right);
  emit(Form::commutative, mnemonic, size_of(current()), {result(), use(low_bits_of(left), tied_anywhere)});
  add_source_or_immediate(right, Operand::tied);
}

void Selector::emit_in_place(Mnemonic mnemonic, Virtual result, Virtual operand, std::optional<int64_t> number) {
  emit(Form::tied, mnemonic, size_of(current()), {define(result), use(operand, tied_anywhere)});
  if (number) add_immediate(*number);
}

void Selector::emit_lea(Virtual result, Virtual base, Virtual index, uint32_t scale, int32_t displacement) {
  Instruction& lea = emit(Mnemonic::lea, size_of(current()), {define(result), use(base), use(index)});
  lea.shape = from_register | has_index;
  lea.scale = uint8_t(scale);
  lea.displacement = displacement;
}

void Selector::emit_conversion(Mnemonic mnemonic, uint32_t size, Value operand, uint32_t source_size) {
  emit(mnemonic, size, {result()}).source_size = uint8_t(source_size);
  if (source_size == 1 && can_fold_load(operand)) return add_access(operand);
  add_source(operand);
}

// The scale with which an address could take the place of a shift, or of a multiplication's last step. 0 if none.
uint32_t Selector::scale_of(Value value) const {
  bool shifts = is_private(value, Op::shift_left);
  if (!shifts && !is_private(value, Op::mul)) return 0;
  uint64_t amount = uint64_t(number(at(value).inputs[1]).value_or(0));
  uint64_t count = shifts ? amount : uint64_t(std::countr_zero(amount));
  return count >= 1 && count <= 3 && (shifts || is_lea_factor(amount >> count)) ? 1U << count : 0;
}

// What is left of such a value without its scale.
Virtual Selector::unscaled(Value value) {
  Virtual operand = low_bits_of(at(value).inputs[0]);
  if (at(value).op == Op::shift_left) return operand;
  Virtual multiple = temporary(at(value).type);
  emit_lea(multiple, operand, operand, uint32_t(*number(at(value).inputs[1]) / scale_of(value) - 1), 0);
  return multiple;
}

void Selector::select_add(Value left, Value right) {
  if (add_condition(left, right) || add_condition(right, left) || add_to_hash(left, right) || add_to_hash(right, left))
    return;
  if (std::optional<int32_t> addend = immediate(right); addend && is_private(left, Op::mul)) {
    auto [operand, factor, unused] = at(left).inputs;
    if (is_lea_factor(uint64_t(number(factor).value_or(0))))
      return emit_lea(value_of(current()), low_bits_of(operand), low_bits_of(operand), uint32_t(*number(factor) - 1),
                      *addend);
  }
  int32_t displacement = 0;
  if (std::optional<int32_t> number = immediate(right); number && is_private(left, Op::add)) {
    auto [first, second, unused] = at(left).inputs;
    if (!source().is_constant(second) && !can_fold_whole_load(first) && !can_fold_whole_load(second)) {
      displacement = *number;
      left = first;
      right = second;
    }
  }
  if (scale_of(left)) std::swap(left, right);
  uint32_t scale = scale_of(right);
  if (scale && immediate(left) && displacement == 0) {
    Instruction& lea = emit(Mnemonic::lea, size_of(current()), {result(), use(unscaled(right))});
    lea.shape = from_nothing | has_index;
    lea.scale = uint8_t(scale);
    lea.displacement = *immediate(left);
  } else if (scale) {
    Virtual index = unscaled(right);
    emit_lea(value_of(current()), low_bits_of(left), index, scale, displacement);
  } else if (displacement != 0) {
    emit_lea(value_of(current()), low_bits_of(left), low_bits_of(right), 1, displacement);
  } else {
    emit_commutative(Mnemonic::add, left, right);
  }
}

bool Selector::add_condition(Value count, Value flag) {
  if (!is_private(flag, Op::compare) || source().is_constant(count)) return false;
  Comparison comparison = condition_of(flag);
  if (fits_carry(comparison)) {
    emit(Form::count, Mnemonic::cmp, 4, {result(), use(value_of(count), tied_anywhere)});
    add_comparison(comparison);
    return true;
  }
  // i + (A[i] < x), as in a heap or a search. Everything waits for the comparison, and a conditional move follows that
  // sooner than a flag that is set and added.
  auto is_indexed = [&](Value value) {
    if (value == Value::none || at(value).op != Op::load) return false;
    Value position = at(value).inputs[1];
    return position == count || (at(position).op == Op::add && at(position).inputs[0] == count);
  };
  if (!is_indexed(comparison.left) && !is_indexed(comparison.right)) return false;
  Virtual next = temporary(Type::i32);
  emit(Form::commutative, Mnemonic::add, 4, {define(next), use(value_of(count))});
  add_immediate(1);
  emit_select(comparison, next, value_of(count));
  return true;
}

// h * 31 + x, where h comes round a loop, is (h << 5) + (x - h): the next iteration waits for two steps, not three.
bool Selector::add_to_hash(Value product, Value addend) {
  if (!is_private(product, Op::mul) || source().is_constant(addend)) return false;
  auto [hash, multiplier, unused] = at(product).inputs;
  uint64_t factor = uint64_t(number(multiplier).value_or(0));
  bool adds = std::has_single_bit(factor - 1);
  if (at(hash).op != Op::phi || factor < 7 || factor > INT32_MAX || factor == 9 ||
      !(adds || std::has_single_bit(factor + 1)))
    return false;
  Type type = at(product).type;
  Virtual rest = temporary(type);
  Virtual shifted = temporary(type);
  emit(adds ? Form::commutative : Form::tied, adds ? Mnemonic::add : Mnemonic::sub, size_of(product),
       {define(rest), use(low_bits_of(addend), tied_anywhere), use(value_of(hash), Operand::lasting)});
  emit_in_place(Mnemonic::shl, shifted, value_of(hash), std::countr_zero(adds ? factor - 1 : factor + 1));
  emit(Form::commutative, Mnemonic::add, size_of(product),
       {result(), use(shifted, Operand::tied), use(rest, Operand::tied)});
  return true;
}

void Selector::select_subtract(Value left, Value right) {
  if (number(left) == 0) return emit_in_place(Mnemonic::neg, value_of(current()), low_bits_of(right));
  emit(Form::tied, Mnemonic::sub, size_of(current()), {result(), use(low_bits_of(left), tied_anywhere)});
  add_source_or_immediate(right, Operand::lasting);
}

void Selector::select_multiply(Value left, Value right) {
  std::optional<int64_t> factor = number(right);
  if (factor && multiply_by_shifting(left, *factor)) return;
  if (!immediate(right)) return emit_commutative(Mnemonic::imul, left, right);
  emit(Mnemonic::imul, size_of(current()), {result()});
  add_source(left);
  add_immediate(*factor);
}

void Selector::select_multiply_high(Value left, Value right) {
  // rax is overwritten, so it takes a constant, or else an operand that is not needed again.
  bool left_dies = use_count(left) == 1 && at(left).block == at(current()).block;
  if (!left_dies && (number(right) || use_count(right) == 1)) std::swap(left, right);
  emit(Form::wide_multiply, Mnemonic::imul, 8, {define(value_of(current()), rdx), use(value_of(left), rax)}).clobbers =
      rax | rdx;
  add_source(right);
}

// Where two steps at most will do, since a multiplication takes three cycles.
bool Selector::multiply_by_shifting(Value operand, int64_t signed_factor) {
  if (signed_factor < 2) return false;
  uint64_t factor = uint64_t(signed_factor);
  Type type = at(current()).type;
  Virtual product = value_of(current());
  int zeros = std::countr_zero(factor);
  uint64_t odd = factor >> zeros;
  if (odd == 1) {
    emit_in_place(Mnemonic::shl, product, low_bits_of(operand), zeros);
  } else if (is_lea_factor(odd)) {
    Virtual multiple = zeros == 0 ? product : temporary(type);
    emit_lea(multiple, low_bits_of(operand), low_bits_of(operand), uint32_t(odd - 1), 0);
    if (zeros != 0) emit_in_place(Mnemonic::shl, product, multiple, zeros);
  } else if (std::has_single_bit(factor - 1) || std::has_single_bit(factor + 1)) {
    bool adds = std::has_single_bit(factor - 1);
    Virtual shifted = temporary(type);
    emit_in_place(Mnemonic::shl, shifted, low_bits_of(operand), std::countr_zero(adds ? factor - 1 : factor + 1));
    emit(adds ? Form::commutative : Form::tied, adds ? Mnemonic::add : Mnemonic::sub, ir::size_of(type),
         {define(product), use(shifted, Operand::tied),
          use(low_bits_of(operand), adds ? Operand::tied : Operand::lasting)});
  } else {
    return false;
  }
  return true;
}

// (x >> k) & mask, where x lives on. The mask hides that rorx, which needs no copy, is a rotation.
bool Selector::select_field(Value shifted, int64_t mask) {
  if (!has_v3_ || !(is_private(shifted, Op::shift_right) || is_private(shifted, Op::shift_right_unsigned)))
    return false;
  auto [whole, count, unused] = at(shifted).inputs;
  int64_t bits = number(count).value_or(0);
  Type type = at(shifted).type;
  if (use_count(whole) == 1 || bits <= 0 || mask <= 0 || mask > UINT16_MAX ||
      bits + int(std::bit_width(uint64_t(mask))) > ir::bits_of(type))
    return false;
  Virtual rotated = temporary(type);
  emit(Mnemonic::rorx, ir::size_of(type), {define(rotated), use(value_of(whole), Operand::foldable)});
  add_immediate(bits);
  emit_in_place(Mnemonic::bit_and, value_of(current()), rotated, mask);
  return true;
}

void Selector::select_and(Value left, Value right) {
  std::optional<int64_t> mask = number(right);
  if (mask && select_field(left, *mask)) return;
  if (mask == 0xFF) return emit_conversion(Mnemonic::movzx, 4, left, 1);
  if (mask == 0xFFFF) return emit_conversion(Mnemonic::movzx, 4, left, 2);
  if (mask == 0xFFFFFFFF) return emit_conversion(Mnemonic::mov, 4, left, 4);

  uint32_t size = size_of(current());
  for (int turn = 0; has_v3_ && !mask && turn < 2; ++turn, std::swap(left, right)) {
    auto [first, second, unused] = at(left).inputs;
    if (is_private(left, Op::bit_xor) && number(second) == -1) {
      emit(Mnemonic::andn, size, {result(), use(low_bits_of(first))});
      return add_source(right);
    }
    bool clears_lowest = is_private(left, Op::add) && first == right && number(second) == -1;
    bool keeps_lowest = is_private(left, Op::sub) && second == right && number(first) == 0;
    if (clears_lowest || keeps_lowest)
      return emit_conversion(clears_lowest ? Mnemonic::blsr : Mnemonic::blsi, size, right, size);
  }
  emit_commutative(Mnemonic::bit_and, left, right);
}

void Selector::select_shift(const ir::Instruction& shift) {
  auto [operand, count, unused] = shift.inputs;
  uint32_t size = ir::size_of(shift.type);
  int64_t count_mask = ir::bits_of(shift.type) - 1;
  bool is_left = shift.op == Op::shift_left;
  bool is_signed = shift.op == Op::shift_right;
  Mnemonic in_place = is_left ? Mnemonic::shl : is_signed ? Mnemonic::sar : Mnemonic::shr;

  if (std::optional<int64_t> known = number(count)) {
    int64_t bits = *known & count_mask;
    if (bits == 0) return emit_conversion(Mnemonic::mov, size, operand, size);
    if (shift.op == Op::rotate_left && has_v3_) {
      emit_conversion(Mnemonic::rorx, size, operand, size);
      return add_immediate(-bits & count_mask);
    }
    return emit_in_place(shift.op == Op::rotate_left ? Mnemonic::rol : in_place, value_of(current()),
                         low_bits_of(operand), bits);
  }
  // The processor masks the count.
  if (at(count).op == Op::bit_and && number(at(count).inputs[1]) == count_mask) count = at(count).inputs[0];
  if (has_v3_) {
    Mnemonic mnemonic = is_left ? Mnemonic::shlx : is_signed ? Mnemonic::sarx : Mnemonic::shrx;
    emit(mnemonic, size, {result(), use(low_bits_of(operand), Operand::foldable), use(low_bits_of(count))});
    return;
  }
  emit(Form::shift, in_place, size,
       {result(), use(low_bits_of(operand), tied_anywhere), use(low_bits_of(count), rcx, Operand::lasting)});
}

// A division and a remainder of the same operands are one instruction, which stands where the earlier does.
void Selector::select_divide(const ir::Instruction& division) {
  auto neighbour = [&](Value from, Value ir::Instruction::* step) {
    constexpr int farthest = 8;
    Value other = at(from).*step;
    for (int distance = 0; distance < farthest && other != Value::none; ++distance, other = at(other).*step) {
      Op op = at(other).op;
      if (op == Op::div || op == Op::rem)
        return op != at(from).op && at(other).inputs == at(from).inputs ? other : Value::none;
    }
    return Value::none;
  };
  Value earlier = neighbour(current(), &ir::Instruction::previous);
  if (earlier != Value::none && neighbour(earlier, &ir::Instruction::previous) == Value::none) {
    value_of(earlier);
    return;
  }
  Value later = earlier == Value::none ? neighbour(current(), &ir::Instruction::next) : Value::none;

  Instruction& divide = emit(Form::divide, Mnemonic::idiv, ir::size_of(division.type), {});
  for (Value part : {current(), later})
    if (part != Value::none && is_wanted(part)) add_operand(define(value_of(part), at(part).op == Op::div ? rax : rdx));
  add_operand(use(low_bits_of(division.inputs[0]), rax));
  add_operand(use(low_bits_of(division.inputs[1]), Operand::lasting | Operand::foldable));
  divide.clobbers = rax | rdx;
  if (division.failure != abi::Failure::none) divide.access = current();
}

}  // namespace c0n::x86
