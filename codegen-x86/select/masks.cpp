// Comparing and blending lanes, and doubles. With AVX2 a mask is a vector like any other.
#include "codegen-x86/select/selector.h"

namespace c0n::x86 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;

}  // namespace

// The immediate of vcmppd. SSE has only the first eight, which lack "greater".
int Selector::double_predicate(Condition condition) {
  constexpr int table[] = {0, 4, 1, 13, 14, 2};
  return table[size_t(condition)];
}

void Selector::select_vector_compare(const ir::Instruction& compare) {
  if (!is_mask_inverted(compare)) return emit_mask(value_of(current()), compare);
  Virtual inverse = temporary(compare.type);
  emit_mask(inverse, compare);
  emit_lanes(Mnemonic::vpxor, compare.type, inverse, constant(compare.type, -1), value_of(current()));
}

void Selector::select_byte_compare(const ir::Instruction& compare) {
  auto [left, right, unused] = compare.inputs;
  bool is_equal = compare.op == Op::equal_bytes;
  Mnemonic mnemonic = is_equal ? Mnemonic::vpcmpeqb : Mnemonic::vpcmpgtb;
  if (!has_v4_) return emit_vector_binary(mnemonic, value_of(current()), left, right, is_equal);
  emit(Form::to_mask, mnemonic, size_of(left), {use(value_of(left)), use(value_of(right))}).condition = first_mask;
  emit(Form::from_mask, Mnemonic::vpmovm2b, size_of(left), {result()}).condition = first_mask;
}

void Selector::select_vector_select(const ir::Instruction& select) {
  if (ir::lane_type(select.type) == Type::f64 && select_double_extreme(select)) return;
  auto [flags, if_true, if_false] = select.inputs;
  if (has_v4_ && is_mask_formula(flags)) return blend_by_mask(flags, if_true, if_false);
  if (!has_v4_ && at(flags).op == Op::vector) {
    int words = 0;
    for (uint32_t word = 0; word < size_of(flags) / 4; ++word)
      words |= (number(source().operands(flags)[word * 32 / ir::bits_of(select.type)]) != 0) << word;
    emit_lanes(Mnemonic::vpblendd, select.type, value_of(if_false), value_of(if_true), value_of(current()));
    return add_immediate(words);
  }
  Virtual mask = Virtual::none;
  if (is_private(flags, Op::compare)) {
    emit_mask(mask = temporary(at(flags).type), at(flags));
    if (is_mask_inverted(at(flags))) std::swap(if_true, if_false);
  } else {
    mask = value_of(flags);
  }

  if (is_uniform(if_true, 0) || is_uniform(if_false, 0)) {
    bool keeps_true = is_uniform(if_false, 0);
    emit_lanes(keeps_true ? Mnemonic::vpand : Mnemonic::vpandn, select.type, mask,
               value_of(keeps_true ? if_true : if_false), value_of(current()));
    return;
  }
  if (has_v4_) {
    constexpr int third_if_second_else_first = 0b1011'1000;
    emit(Form::tied, Mnemonic::vpternlogd, size_of(current()),
         {result(), use(value_of(if_false), Operand::tied), use(mask, Operand::lasting),
          use(value_of(if_true), Operand::lasting)});
    return add_immediate(third_if_second_else_first);
  }
  emit_lanes(Mnemonic::vblendvps, select.type, value_of(if_false), value_of(if_true), value_of(current()));
  add_operand(use(mask));
}

// The branch that ends the block can test the lanes' bits as they are.
void Selector::select_any_lane(Value flags) {
  const ir::Instruction& last = source().terminator(at(current()).block);
  bool only_branches = use_count(current()) == 1 && last.op == Op::branch && last.inputs[0] == current() &&
                       ir::is_equality(last.condition) && number(last.inputs[1]) == 0;
  Type type = at(flags).type;
  Virtual bits = only_branches ? value_of(current()) : temporary(Type::i32);
  if (has_v4_ && ir::lane_count(type) >= 8) {
    uint8_t mask = load_mask(flags);
    emit(Form::from_mask, ir::lane_count(type) == 8 ? Mnemonic::kmovb : Mnemonic::kmovw, 4, {define(bits)}).condition =
        mask;
  } else {
    // It has no encoding for the registers that AVX-512 adds.
    Operand lanes = has_v4_ ? use(value_of(flags), xmm(14)) : use(value_of(flags));
    emit(Mnemonic::vmovmskps, 4, {define(bits), lanes}).source_size = uint8_t(ir::size_of(type));
  }
  if (only_branches) return;
  emit(Form::set, Mnemonic::cmp, 4, {result(), use(bits)}).condition = uint8_t(Flags::ne);
  add_immediate(0);
}

bool Selector::is_uniform(Value vector, int64_t lane) const {
  return at(vector).op == Op::splat && number(at(vector).inputs[0]) == lane;
}

// Integers have only "equal" and "greater", so the other masks come out inverted.
bool Selector::is_mask_inverted(const ir::Instruction& compare) const {
  if (ir::lane_type(at(compare.inputs[0]).type) == Type::f64) return false;
  return compare.condition == Condition::ne || compare.condition == Condition::ge || compare.condition == Condition::le;
}

void Selector::emit_mask(Virtual result, const ir::Instruction& compare) {
  auto [left, right, unused] = compare.inputs;
  Type lane = ir::lane_type(at(left).type);
  if (lane == Type::f64) return emit_double_mask(result, comparison_of(compare, false));
  Condition condition = is_mask_inverted(compare) ? ir::negated(compare.condition) : compare.condition;
  if (condition == Condition::lt) std::swap(left, right);
  bool is_equal = condition == Condition::eq;
  Mnemonic narrow = is_equal ? Mnemonic::vpcmpeqd : Mnemonic::vpcmpgtd;
  Mnemonic wide = is_equal ? Mnemonic::vpcmpeqq : Mnemonic::vpcmpgtq;
  emit_vector_binary(lane == Type::i32 ? narrow : wide, result, left, right, is_equal);
}

// All ones where the comparison holds. It serves vectors too.
void Selector::emit_double_mask(Virtual result, Comparison comparison) {
  auto& [condition, left, right, is_private] = comparison;
  if (condition == Condition::gt || condition == Condition::ge) {
    std::swap(left, right);
    condition = ir::swapped(condition);
  }
  Mnemonic mnemonic = ir::is_vector(at(left).type) ? Mnemonic::vcmppd : Mnemonic::cmpsd;
  emit(has_v3_ ? Form::plain : Form::tied, mnemonic, size_of(left),
       {define(result), use(value_of(left), Operand::tied),
        use(value_of(right), Operand::foldable | (has_v3_ ? 0 : Operand::lasting))});
  add_immediate(double_predicate(condition));
}

// Chooses between two scalars by a comparison of doubles, or with AVX-512 by a truth value.
void Selector::blend_doubles(const Comparison& comparison, Value if_true, Value if_false) {
  if (has_v4_) {
    if (comparison.right == Value::none)
      emit(Form::to_mask, Mnemonic::kmovw, 4, {use(value_of(comparison.left))}).condition = first_mask;
    else
      compare_into_mask(first_mask, comparison);
    emit(Form::masked, Mnemonic::vblendmpd, 8, {result(), use(value_of(if_false)), use(value_of(if_true))}).condition =
        first_mask;
    return;
  }
  Virtual mask = temporary(Type::f64);
  emit_double_mask(mask, comparison);
  emit(Mnemonic::vblendvpd, 8, {result(), use(value_of(if_false)), use(value_of(if_true)), use(mask)});
}

}  // namespace c0n::x86
