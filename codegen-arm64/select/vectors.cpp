// Doubles, and vectors of 64 and 128 bits. Multiplications and additions of doubles are never fused, since that would
// round differently from other targets.
#include "codegen-arm64/select/selector.h"
#include "support/internal_fault.h"

namespace c0n::arm64 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;

constexpr Type two_longs = ir::vector_of(Type::i64, 2);
constexpr Type four_ints = ir::vector_of(Type::i32, 4);

Mnemonic double_operation(Op op) {
  using enum Mnemonic;
  switch (op) {
    case Op::add: return fadd;
    case Op::sub: return fsub;
    case Op::mul: return fmul;
    case Op::div: return fdiv;
    case Op::negate: return fneg;
    case Op::absolute: return fabs;
    case Op::square_root: return fsqrt;
    case Op::floor: return frintm;
    case Op::ceil: return frintp;
    case Op::to_double: return scvtf;
    case Op::bitcast: return fmov;
    default: internal_fault("AArch64 has no pattern for an instruction on doubles");
  }
}

Mnemonic lane_operation(Op op) {
  using enum Mnemonic;
  switch (op) {
    case Op::add: return add;
    case Op::sub: return sub;
    case Op::mul: return mul;
    case Op::min: return smin;
    case Op::max: return smax;
    case Op::bit_and: return bit_and;
    case Op::bit_or: return orr;
    case Op::bit_xor: return eor;
    default: internal_fault("AArch64 has no pattern for a vector instruction");
  }
}

}  // namespace

// It serves vectors of doubles too.
void Selector::select_double(const ir::Instruction& instruction) {
  auto [first, second, third] = instruction.inputs;
  if (instruction.op == Op::select) {
    Flags flags = add_comparison(condition_of(first));
    emit(Mnemonic::fcsel, {result(), input(second), input(third), when(flags)});
    return;
  }
  bool is_binary = ir::info(instruction.op).operand_count == 2;
  emit(double_operation(instruction.op), {result(), input(first), is_binary ? input(second) : Term()});
}

void Selector::select_vector(const ir::Instruction& instruction) {
  auto [left, right, unused] = instruction.inputs;
  switch (instruction.op) {
    case Op::mul_high: return select_vector_multiply_high(instruction);
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_right_unsigned: return select_vector_shift(instruction);
    case Op::select: return select_vector_select(instruction);
    case Op::sign_extend: emit(Mnemonic::sshll, {result(), input(left), immediate(0)}); return;
    case Op::truncate: emit(Mnemonic::xtn, {result(), input(left)}); return;
    case Op::to_double:
      emit(Mnemonic::scvtf, {result(), emit(Mnemonic::sshll, {fresh(two_longs), input(left), immediate(0)})});
      return;
    case Op::to_integer:
      emit(Mnemonic::xtn, {result(), emit(Mnemonic::fcvtzs, {fresh(two_longs), input(left)})});
      return;
    case Op::compare: {
      bool is_inverted = instruction.condition == Condition::ne;
      Term mask = is_inverted ? fresh(instruction.type) : result();
      emit_mask(mask, instruction);
      if (is_inverted) emit(Mnemonic::mvn, {result().as_bytes(), mask.as_input().as_bytes()});
      return;
    }
    case Op::equal_bytes:
    case Op::greater_bytes:
      emit(instruction.op == Op::equal_bytes ? Mnemonic::cmeq : Mnemonic::cmgt,
           {result().as_bytes(), input(left).as_bytes(), input(right).as_bytes()});
      return;
    case Op::permute: return select_permute(instruction);
    case Op::splat: {
      Term scalar = input(left);
      if (at(left).type == Type::f64) scalar.argument.kind = Argument::first_lane;
      emit(Mnemonic::dup, {result(), scalar});
      return;
    }
    default: break;
  }
  if (ir::lane_type(instruction.type) == Type::f64) return select_double(instruction);
  if (accumulate_product(instruction)) return;
  auto is_complement = [&](Value value) {
    Value mask = at(value).inputs[1];
    return is_near(value, Op::bit_xor) && at(mask).op == Op::splat && number(at(mask).inputs[0]) == -1;
  };
  if (instruction.op == Op::bit_and && is_complement(left)) std::swap(left, right);
  if (is_complement(current()))
    emit(Mnemonic::mvn, {result().as_bytes(), input(left).as_bytes()});
  else if (instruction.op == Op::bit_and && is_complement(right))
    emit(Mnemonic::bic, {result().as_bytes(), input(left).as_bytes(), input(at(right).inputs[0]).as_bytes()});
  else
    emit_lanes(instruction.op, result(), input(left), input(right));
}

void Selector::select_permute(const ir::Instruction& permute) {
  uint32_t lane_size = ir::bits_of(permute.type) / 8;
  std::array<uint8_t, 16> order{};
  for (uint32_t byte = 0; byte < order.size(); ++byte)
    order[byte] = uint8_t(permute.source_of_lane(byte / lane_size) * lane_size + byte % lane_size);
  Term table = term(regalloc::use(pooled_constant(four_ints, order)), four_ints);
  emit(Mnemonic::tbl, {result().as_bytes(), input(permute.inputs[0]).as_bytes(), table.as_bytes()});
}

void Selector::emit_lanes(Op op, const Term& result, const Term& left, const Term& right) {
  if (op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor) {
    emit(lane_operation(op), {result.as_bytes(), left.as_bytes(), right.as_bytes()});
  } else if ((op == Op::min || op == Op::max) && left.argument.lane_size == 8) {
    Term left_is_greater = emit(Mnemonic::cmgt, {fresh(two_longs), left, right});
    emit_blend(result, left_is_greater, op == Op::max ? left : right, op == Op::max ? right : left);
  } else {
    emit(lane_operation(op), {result, left, right});
  }
}

void Selector::emit_blend(const Term& result, const Term& mask, const Term& if_set, const Term& if_clear) {
  auto tied = [](const Term& term) { return term.as_bytes().with(Operand::tied); };
  emit(Mnemonic::bsl, {result.as_bytes(), tied(mask), tied(if_set), tied(if_clear)}, Form::blend);
}

bool Selector::accumulate_product(const ir::Instruction& sum) {
  auto [so_far, product, unused] = sum.inputs;
  if (sum.op == Op::add && !is_private(product, Op::mul)) std::swap(so_far, product);
  if ((sum.op != Op::add && sum.op != Op::sub) || !is_private(product, Op::mul)) return false;
  emit(sum.op == Op::add ? Mnemonic::mla : Mnemonic::mls,
       {result(), input(so_far).with(Operand::tied), input(at(product).inputs[0]).with(Operand::lasting),
        input(at(product).inputs[1]).with(Operand::lasting)},
       Form::accumulate);
  return true;
}

void Selector::select_vector_shift(const ir::Instruction& shift) {
  auto [operand, count, unused] = shift.inputs;
  bool is_left = shift.op == Op::shift_left;
  bool is_signed = shift.op == Op::shift_right;
  if (std::optional<int64_t> known = number(count)) {
    int64_t bits = *known & (ir::bits_of(shift.type) - 1);
    Mnemonic mnemonic = is_left || bits == 0 ? Mnemonic::shl : is_signed ? Mnemonic::sshr : Mnemonic::ushr;
    emit(mnemonic, {result(), input(operand), immediate(bits)});
    return;
  }
  // A negative count shifts right.
  Term counts = is_left ? input(count) : emit(Mnemonic::neg, {fresh(shift.type), input(count)});
  emit(is_signed ? Mnemonic::sshl : Mnemonic::ushl, {result(), input(operand), counts});
}

void Selector::select_vector_multiply_high(const ir::Instruction& multiply) {
  Term left = input(multiply.inputs[0]);
  Term right = input(multiply.inputs[1]);
  Term low = emit(Mnemonic::smull, {fresh(two_longs), left.as(8, 4), right.as(8, 4)});
  Term high = left.argument.size == 8 ? low : emit(Mnemonic::smull2, {fresh(two_longs), left, right});
  emit(Mnemonic::uzp2, {result().as(16, 4), low.as(16, 4), high.as(16, 4)});
}

// There is no "not equal", so that mask comes out inverted.
void Selector::emit_mask(const Term& result, const ir::Instruction& compare) {
  using enum Mnemonic;
  Comparison comparison = comparison_of(compare);
  auto& [condition, left, right] = comparison;
  if (condition == Condition::lt || condition == Condition::le) comparison = {ir::swapped(condition), right, left};
  bool of_doubles = ir::lane_type(at(left).type) == Type::f64;
  Mnemonic mnemonic = condition == Condition::gt   ? (of_doubles ? fcmgt : cmgt)
                      : condition == Condition::ge ? (of_doubles ? fcmge : cmge)
                                                   : (of_doubles ? fcmeq : cmeq);
  emit(mnemonic, {result, input(left), input(right)});
}

void Selector::select_vector_select(const ir::Instruction& select) {
  auto [flags, if_set, if_clear] = select.inputs;
  bool is_inverted = is_private(flags, Op::compare) && at(flags).condition == Condition::ne;
  Term mask = is_inverted ? fresh(at(flags).type) : input(flags);
  if (is_inverted) {
    emit_mask(mask, at(flags));
    std::swap(if_set, if_clear);
  }
  mask = mask.as_input().as_bytes();
  auto is_zero = [&](Value value) { return at(value).op == Op::splat && number(at(value).inputs[0]) == 0; };
  auto bytes_of = [&](Value value) { return input(value).as_bytes(); };
  if (is_zero(if_clear))
    emit(Mnemonic::bit_and, {result().as_bytes(), bytes_of(if_set), mask});
  else if (is_zero(if_set))
    emit(Mnemonic::bic, {result().as_bytes(), bytes_of(if_clear), mask});
  else
    emit_blend(result(), mask, input(if_set), input(if_clear));
}

// A general register that is zero only if all lanes are.
Term Selector::lanes_in_word(Value mask) {
  Term lanes = input(mask);
  if (size_of(mask) == 16) lanes = emit(Mnemonic::umaxp, {fresh(four_ints), lanes.as(16, 4), lanes.as(16, 4)});
  return emit(Mnemonic::fmov, {fresh(Type::i64), lanes.as(8)});
}

// Where no instruction works across the lanes, this folds the upper half onto the lower until one lane is left.
void Selector::select_reduce(const ir::Instruction& reduce) {
  Op op = reduce.lane_op();
  Type type = at(reduce.inputs[0]).type;
  Term rest = input(reduce.inputs[0]);
  if (type == four_ints && (op == Op::add || op == Op::min || op == Op::max)) {
    rest = emit(op == Op::add   ? Mnemonic::addv
                : op == Op::min ? Mnemonic::sminv
                                : Mnemonic::smaxv,
                {fresh(type).as(4), rest});
  } else {
    uint32_t lane_size = size_of(current());
    for (uint32_t half = ir::size_of(type) / 2; half >= lane_size; half /= 2) {
      Term upper = emit(Mnemonic::ext, {fresh(type).as_bytes(), rest.as_bytes(), rest.as_bytes(), immediate(half)});
      Term folded = fresh(type);
      emit_lanes(op, folded, rest, upper.as(ir::size_of(type), lane_size));
      rest = folded.as_input();
    }
  }
  emit(Mnemonic::fmov, {result(), rest.as(size_of(current()))});
}

}  // namespace c0n::arm64
