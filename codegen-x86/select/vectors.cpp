// Vectors of 128 and 256 bits, with AVX2.
#include <algorithm>
#include <array>

#include "codegen-x86/select/selector.h"
#include "regalloc/recorder.h"

namespace c0n::x86 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;

constexpr Type four_ints = ir::vector_of(Type::i32, 4);

// Immediates of shuffles and blends.
constexpr int even_lanes_of_both = 0b10'00'10'00;
constexpr int odd_lanes_down = 0b11'11'01'01;
constexpr int upper_half_down = 0b11'10'11'10;
constexpr int odd_lanes = 0b10101010;

Mnemonic lane_operation(Op op, Type type) {
  using enum Mnemonic;
  Type lane = ir::lane_type(type);
  switch (op) {
    case Op::add: return lane == Type::f64 ? vaddpd : lane == Type::i32 ? vpaddd : vpaddq;
    case Op::sub: return lane == Type::f64 ? vsubpd : lane == Type::i32 ? vpsubd : vpsubq;
    case Op::mul: return lane == Type::f64 ? vmulpd : vpmulld;
    case Op::div: return vdivpd;
    case Op::bit_and: return vpand;
    case Op::bit_or: return vpor;
    case Op::bit_xor: return vpxor;
    case Op::min: return vpminsd;
    case Op::max: return vpmaxsd;
    default: regalloc::internal_fault("x86-64 has no pattern for a vector instruction");
  }
}

}  // namespace

void Selector::select_vector(const ir::Instruction& instruction) {
  Value operand = instruction.inputs[0];
  uint32_t size = ir::size_of(instruction.type);
  switch (instruction.op) {
    case Op::mul_high: return select_vector_multiply_high(instruction);
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_right_unsigned: return select_vector_shift(instruction);
    case Op::negate: return emit_masked(Mnemonic::xorps, operand, INT64_MIN);
    case Op::absolute: return emit_masked(Mnemonic::andps, operand, INT64_MAX);
    case Op::square_root: return emit_conversion(Mnemonic::vsqrtpd, size, operand, size);
    case Op::floor:
    case Op::ceil:
      emit_conversion(Mnemonic::vroundpd, size, operand, size);
      return add_immediate(rounding_for(instruction.op));
    case Op::sign_extend: return emit_conversion(Mnemonic::vpmovsxdq, size, operand, size / 2);
    case Op::to_double: return emit_conversion(Mnemonic::vcvtdq2pd, size, operand, size / 2);
    case Op::truncate: return select_vector_truncate(instruction);
    case Op::compare: return select_vector_compare(instruction);
    case Op::select: return select_vector_select(instruction);
    case Op::splat: return select_splat(instruction);
    default:
      emit_vector_binary(lane_operation(instruction.op, instruction.type), value_of(current()), operand,
                         instruction.inputs[1], ir::has(instruction.op, ir::OpInfo::commutes));
  }
}

Virtual Selector::emit_lanes(Mnemonic mnemonic, Type type, Virtual left, Virtual right, Virtual result) {
  if (result == Virtual::none) result = temporary(type);
  emit(mnemonic, ir::size_of(type),
       {define(result), use(left), use(right, ir::size_of(type) >= 16 ? Operand::foldable : 0)});
  return result;
}

Virtual Selector::emit_lanes_by(Mnemonic mnemonic, Type type, Virtual operand, int number, Virtual result) {
  if (result == Virtual::none) result = temporary(type);
  emit(mnemonic, ir::size_of(type), {define(result), use(operand)});
  add_immediate(number);
  return result;
}

void Selector::select_vector_shift(const ir::Instruction& shift) {
  using enum Mnemonic;
  auto [operand, count, unused] = shift.inputs;
  bool is_wide = ir::lane_type(shift.type) != Type::i32;
  auto pick = [&](Mnemonic left, Mnemonic wide_left, Mnemonic arithmetic, Mnemonic right, Mnemonic wide_right) {
    if (shift.op == Op::shift_right) return arithmetic;
    return shift.op == Op::shift_left ? (is_wide ? wide_left : left) : (is_wide ? wide_right : right);
  };
  if (std::optional<int64_t> bits = number(count)) {
    emit_lanes_by(pick(vpslld, vpsllq, vpsrad, vpsrld, vpsrlq), shift.type, value_of(operand),
                  int(*bits & (ir::bits_of(shift.type) - 1)), value_of(current()));
    return;
  }
  emit_vector_binary(pick(vpsllvd, vpsllvq, vpsravd, vpsrlvd, vpsrlvq), value_of(current()), operand, count, false);
}

// vpmuldq multiplies the even lanes only.
void Selector::select_vector_multiply_high(const ir::Instruction& multiply) {
  Type type = multiply.type;
  auto [left, right, unused] = multiply.inputs;
  auto odd_of = [&](Value value) {
    if (at(value).op == Op::splat) return value_of(value);
    return emit_lanes_by(Mnemonic::vpshufd, type, value_of(value), odd_lanes_down);
  };
  Virtual even = emit_lanes(Mnemonic::vpmuldq, type, value_of(left), value_of(right));
  Virtual odd_left = odd_of(left);
  Virtual odd = emit_lanes(Mnemonic::vpmuldq, type, odd_left, odd_of(right));
  emit_lanes(Mnemonic::vpblendd, type, emit_lanes_by(Mnemonic::vpshufd, type, even, odd_lanes_down), odd,
             value_of(current()));
  add_immediate(odd_lanes);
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

void Selector::select_vector_compare(const ir::Instruction& compare) {
  if (!is_mask_inverted(compare)) return emit_mask(value_of(current()), compare);
  Virtual inverse = temporary(compare.type);
  emit_mask(inverse, compare);
  emit_lanes(Mnemonic::vpxor, compare.type, inverse, constant(compare.type, -1), value_of(current()));
}

void Selector::select_vector_select(const ir::Instruction& select) {
  if (ir::lane_type(select.type) == Type::f64 && select_double_extreme(select)) return;
  auto [flags, if_true, if_false] = select.inputs;
  Virtual mask = Virtual::none;
  if (is_private(flags, Op::compare)) {
    emit_mask(mask = temporary(at(flags).type), at(flags));
    if (is_mask_inverted(at(flags))) std::swap(if_true, if_false);
  } else {
    mask = value_of(flags);
  }

  auto is_zero = [&](Value value) { return at(value).op == Op::splat && number(at(value).inputs[0]) == 0; };
  if (is_zero(if_true) || is_zero(if_false)) {
    bool keeps_true = is_zero(if_false);
    emit_lanes(keeps_true ? Mnemonic::vpand : Mnemonic::vpandn, select.type, mask,
               value_of(keeps_true ? if_true : if_false), value_of(current()));
    return;
  }
  emit_lanes(Mnemonic::vblendvps, select.type, value_of(if_false), value_of(if_true), value_of(current()));
  add_operand(use(mask));
}

void Selector::select_splat(const ir::Instruction& splat) {
  Value scalar = splat.inputs[0];
  uint32_t lane_size = size_of(scalar);
  Mnemonic mnemonic = lane_size == 4 ? Mnemonic::vpbroadcastd : Mnemonic::vpbroadcastq;
  if (at(scalar).type == Type::f64 || can_fold_whole_load(scalar))
    return emit_conversion(mnemonic, ir::size_of(splat.type), scalar, lane_size);
  Virtual moved = temporary(Type::f64);
  emit(lane_size == 4 ? Mnemonic::movd : Mnemonic::movq, lane_size, {define(moved), use(value_of(scalar))});
  emit(mnemonic, ir::size_of(splat.type), {result(), use(moved)}).source_size = uint8_t(lane_size);
}

void Selector::select_vector_truncate(const ir::Instruction& truncate) {
  Virtual wide = value_of(truncate.inputs[0]);
  emit_lanes(Mnemonic::vshufps, four_ints, wide, size_of(truncate.inputs[0]) == 32 ? upper_half_of(wide) : wide,
             value_of(current()));
  add_immediate(even_lanes_of_both);
}

Virtual Selector::upper_half_of(Virtual wide) {
  Virtual half = emit_lanes_by(Mnemonic::vextracti128, four_ints, wide, 1);
  last_emitted().source_size = 32;
  return half;
}

// Folds the upper half onto the lower until one lane is left.
void Selector::select_reduce(const ir::Instruction& reduce) {
  Value operand = reduce.inputs[0];
  uint32_t lane_size = ir::size_of(reduce.type);
  Mnemonic combine = lane_operation(reduce.lane_op(), at(operand).type);
  Virtual rest = value_of(operand);
  for (uint32_t size = size_of(operand); size > lane_size; size /= 2) {
    Virtual upper =
        size == 32 ? upper_half_of(rest)
                   : emit_lanes_by(Mnemonic::vpshufd, four_ints, rest, size == 16 ? upper_half_down : odd_lanes_down);
    rest = emit_lanes(combine, four_ints, rest, upper);
  }
  emit(lane_size == 4 ? Mnemonic::movd : Mnemonic::movq, lane_size, {result(), use(rest)});
}

// Gathers the lowest byte of each lane.
void Selector::store_vector_bytes(const ir::Instruction& store) {
  Value stored = store.inputs[2];
  Type type = at(stored).type;
  std::array<uint8_t, 32> picks{0, 4, 8, 12};
  std::copy_n(picks.begin(), 4, picks.begin() + 16);
  Virtual order = pooled_constant(type, std::span(picks).first(ir::size_of(type)));
  Virtual bytes = emit_lanes(Mnemonic::vpshufb, type, value_of(stored), order);
  if (ir::lane_count(type) == 8) bytes = emit_lanes(Mnemonic::vpunpckldq, four_ints, bytes, upper_half_of(bytes));
  emit(Form::store, ir::lane_count(type) == 8 ? Mnemonic::movq : Mnemonic::movd, ir::lane_count(type), {use(bytes)});
  add_access(current());
}

}  // namespace c0n::x86
