// Scalar doubles. With AVX an operation names its result apart from its inputs; without, it works in place.
#include "codegen-x86/select/selector.h"
#include "support/internal_fault.h"

namespace c0n::x86 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;

}  // namespace

void Selector::select_double(const ir::Instruction& instruction) {
  auto [left, right, third] = instruction.inputs;
  Virtual value = value_of(current());
  switch (instruction.op) {
    case Op::add: return emit_vector_binary(Mnemonic::addsd, value, left, right, true);
    case Op::sub: return emit_vector_binary(Mnemonic::subsd, value, left, right, false);
    case Op::mul: return emit_vector_binary(Mnemonic::mulsd, value, left, right, true);
    case Op::div: return emit_vector_binary(Mnemonic::divsd, value, left, right, false);
    case Op::negate: return emit_masked(Mnemonic::xorps, left, INT64_MIN);
    case Op::absolute: return emit_masked(Mnemonic::andps, left, INT64_MAX);
    case Op::square_root:
      emit(Form::merging, Mnemonic::sqrtsd, 8, {result(), use(value_of(left), Operand::tied)});
      return;
    case Op::floor:
    case Op::ceil:
      emit(Form::merging, Mnemonic::roundsd, 8, {result(), use(value_of(left), Operand::tied)});
      return add_immediate(rounding_for(instruction.op));
    case Op::to_double:
      emit(Form::clearing, Mnemonic::cvtsi2sd, 8, {result()}).source_size = uint8_t(size_of(left));
      return add_source(left);
    case Op::bitcast: emit(Mnemonic::movq, 8, {result(), use(value_of(left))}); return;
    case Op::select: {
      if (select_double_extreme(instruction)) return;
      Comparison comparison = condition_of(left);
      bool by_doubles = at(comparison.left).type == Type::f64;
      if (has_v4_ && !by_doubles) return blend_doubles({Condition::ne, left, Value::none, false}, right, third);
      if (!has_v3_ || !by_doubles) return emit_select(comparison, right, third);
      return blend_doubles(comparison, right, third);
    }
    default: internal_fault("x86-64 has no pattern for an instruction on doubles");
  }
}

void Selector::emit_vector_binary(Mnemonic mnemonic, Virtual result, Value left, Value right, bool commutes) {
  // An operand narrower than the instruction's cannot be read from memory.
  bool is_whole = !ir::is_vector(at(left).type) || size_of(left) >= 16;
  if (commutes && !can_fold_whole_load(right) && (can_fold_whole_load(left) || number(left))) std::swap(left, right);
  if (has_v3_) {
    emit(commutes ? Form::either_order : Form::plain, mnemonic, size_of(left),
         {define(result), use(value_of(left), commutes && is_whole ? Operand::foldable : 0)});
    if (!is_whole) return add_operand(use(value_of(right)));
    return add_source(right);
  }
  emit(commutes ? Form::commutative : Form::tied, mnemonic, 8,
       {define(result), use(value_of(left), Operand::tied | Operand::foldable)});
  add_source(right, commutes ? Operand::tied : Operand::lasting);
}

void Selector::emit_masked(Mnemonic mnemonic, Value operand, int64_t lane_bits) {
  Type type = ir::is_vector(at(operand).type) ? at(operand).type : ir::vector_of(Type::f64, 2);
  emit(has_v3_ ? Form::plain : Form::commutative, mnemonic, ir::size_of(type),
       {result(), use(value_of(operand), Operand::tied), use(constant(type, lane_bits), Operand::foldable)});
}

// `a < b ? a : b` is exactly what minsd computes, with NaNs and zeros too. It serves vectors too.
bool Selector::select_double_extreme(const ir::Instruction& select) {
  auto [flag, if_true, if_false] = select.inputs;
  const ir::Instruction& compare = at(flag);
  if (compare.op != Op::compare || (compare.condition != Condition::lt && compare.condition != Condition::gt))
    return false;
  bool is_in_order = compare.inputs[0] == if_true && compare.inputs[1] == if_false;
  if (!is_in_order && (compare.inputs[0] != if_false || compare.inputs[1] != if_true)) return false;
  bool is_minimum = (compare.condition == Condition::lt) == is_in_order;
  Mnemonic scalar = is_minimum ? Mnemonic::minsd : Mnemonic::maxsd;
  Mnemonic packed = is_minimum ? Mnemonic::vminpd : Mnemonic::vmaxpd;
  emit_vector_binary(ir::is_vector(select.type) ? packed : scalar, value_of(current()), if_true, if_false, false);
  return true;
}

void Selector::select_double_equality(const ir::Instruction& compare) {
  if (has_v4_) {
    compare_into_mask(first_mask, comparison_of(compare, true));
    emit(Form::from_mask, Mnemonic::kmovw, 4, {result()}).condition = first_mask;
    return;
  }
  Virtual mask = temporary(Type::f64);
  Virtual bits = temporary(Type::i32);
  emit_double_mask(mask, comparison_of(compare, false));
  emit(Mnemonic::movd, 4, {define(bits), use(mask)});
  emit_in_place(Mnemonic::bit_and, value_of(current()), bits, 1);
}

}  // namespace c0n::x86
