// Vectors of 128 and 256 bits with AVX2, and of up to 512 with AVX-512.
#include <algorithm>
#include <array>

#include "codegen-x86/select/selector.h"
#include "support/internal_fault.h"

namespace c0n::x86 {
namespace {

using ir::Op;
using ir::Type;

constexpr Type ints_in(uint32_t bytes) { return ir::vector_of(Type::i32, bytes / 4); }
constexpr Type four_ints = ints_in(16);

// Immediates of shuffles.
constexpr int even_lanes_of_both = 0b10'00'10'00;
constexpr int odd_lanes_down = 0b11'11'01'01;
constexpr int upper_half_down = 0b11'10'11'10;
constexpr int odd_lanes_of_both = 0b11'01'11'01;
constexpr int neighbours_swapped = 0b10'11'00'01;
constexpr int middle_lanes_swapped = 0b11'01'10'00;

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
    case Op::min: return lane == Type::i32 ? vpminsd : vpminsq;
    case Op::max: return lane == Type::i32 ? vpmaxsd : vpmaxsq;
    default: internal_fault("x86-64 has no pattern for a vector instruction");
  }
}

}  // namespace

void Selector::select_vector(const ir::Instruction& instruction) {
  auto [operand, second, unused] = instruction.inputs;
  uint32_t size = ir::size_of(instruction.type);
  if (has_v4_ && is_mask_formula(current())) return select_mask(current());
  if (has_v4_ && instruction.op == Op::bit_and) {
    if (is_mask_formula(operand)) return keep_lanes(operand, second);
    if (is_mask_formula(second)) return keep_lanes(second, operand);
  }
  switch (instruction.op) {
    case Op::mul_high: return select_vector_multiply_high(instruction);
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_right_unsigned:
    case Op::rotate_left: return select_vector_shift(instruction);
    case Op::negate: return emit_masked(Mnemonic::xorps, operand, INT64_MIN);
    case Op::absolute: return emit_masked(Mnemonic::andps, operand, INT64_MAX);
    case Op::square_root: return emit_conversion(Mnemonic::vsqrtpd, size, operand, size);
    case Op::floor:
    case Op::ceil:
      emit_conversion(Mnemonic::vroundpd, size, operand, size);
      return add_immediate(rounding_for(instruction.op));
    case Op::sign_extend: return emit_conversion(Mnemonic::vpmovsxdq, size, operand, size / 2);
    case Op::to_double:
      return emit_conversion(size_of(operand) == size ? Mnemonic::vcvtqq2pd : Mnemonic::vcvtdq2pd, size, operand,
                             size_of(operand));
    case Op::to_integer: return emit_conversion(Mnemonic::vcvttpd2dq, size, operand, 2 * size);
    case Op::truncate: return select_vector_truncate(instruction);
    case Op::compare: return select_vector_compare(instruction);
    case Op::equal_bytes:
    case Op::greater_bytes: return select_byte_compare(instruction);
    case Op::select: return select_vector_select(instruction);
    case Op::permute: return select_permute(instruction);
    case Op::splat: return select_splat(instruction);
    case Op::mul:
      if (ir::lane_type(instruction.type) == Type::i64) return select_long_lanes_multiply(instruction);
      [[fallthrough]];
    default:
      emit_vector_binary(lane_operation(instruction.op, instruction.type), value_of(current()), operand, second,
                         ir::has(instruction.op, ir::OpInfo::commutes));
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
  std::optional<int64_t> bits = number(count);
  auto pick = [&](Mnemonic narrow, Mnemonic wide, Mnemonic narrow_by_lanes, Mnemonic wide_by_lanes) {
    return bits ? (is_wide ? wide : narrow) : (is_wide ? wide_by_lanes : narrow_by_lanes);
  };
  Mnemonic mnemonic = shift.op == Op::shift_left    ? pick(vpslld, vpsllq, vpsllvd, vpsllvq)
                      : shift.op == Op::shift_right ? pick(vpsrad, vpsraq, vpsravd, vpsravq)
                      : shift.op == Op::rotate_left ? (is_wide ? vprolq : vprold)
                                                    : pick(vpsrld, vpsrlq, vpsrlvd, vpsrlvq);
  if (!bits) return emit_vector_binary(mnemonic, value_of(current()), operand, count, false);
  emit_lanes_by(mnemonic, shift.type, value_of(operand), int(*bits & (ir::bits_of(shift.type) - 1)),
                value_of(current()));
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
  Virtual halves = emit_lanes(Mnemonic::vshufps, type, even, odd);
  add_immediate(odd_lanes_of_both);
  emit_lanes_by(Mnemonic::vpshufd, type, halves, middle_lanes_swapped, value_of(current()));
}

// Only AVX-512 multiplies whole longs. Without it, the product is put together from those of their halves.
void Selector::select_long_lanes_multiply(const ir::Instruction& multiply) {
  using enum Mnemonic;
  auto [left, right, unused] = multiply.inputs;
  auto holds_ints = [&](Value lanes) {
    if (at(lanes).op == Op::splat) lanes = at(lanes).inputs[0];
    return at(lanes).op == Op::sign_extend || std::in_range<int32_t>(number(lanes).value_or(INT64_MAX));
  };
  bool of_ints = holds_ints(left) && holds_ints(right);
  if (of_ints || has_v4_)
    return emit_vector_binary(of_ints ? vpmuldq : vpmullq, value_of(current()), left, right, true);
  Type type = multiply.type;
  Virtual swapped = emit_lanes_by(vpshufd, type, value_of(right), neighbours_swapped);
  Virtual crossed = emit_lanes(vpmulld, type, value_of(left), swapped);
  Virtual middle = emit_lanes(vpaddd, type, crossed, emit_lanes_by(vpsrlq, type, crossed, 32));
  Virtual high = emit_lanes_by(vpsllq, type, middle, 32);
  emit_lanes(vpaddq, type, high, emit_lanes(vpmuludq, type, value_of(left), value_of(right)), value_of(current()));
}

void Selector::select_permute(const ir::Instruction& permute) {
  Type type = permute.type;
  uint32_t words = ir::size_of(type) / 4;
  uint32_t per_lane = ir::bits_of(type) / 32;
  std::array<uint8_t, 64> order{};
  for (size_t word = 0; word < words; ++word)
    order[4 * word] = uint8_t(permute.source_of_lane(word / per_lane) * per_lane + word % per_lane);
  Virtual lanes = value_of(permute.inputs[0]);
  if (words == 4)
    emit_lanes_by(Mnemonic::vpshufd, type, lanes, order[0] | order[4] << 2 | order[8] << 4 | order[12] << 6,
                  value_of(current()));
  else
    emit_lanes(Mnemonic::vpermd, type, pooled_constant(type, std::span(order).first(ir::size_of(type))), lanes,
               value_of(current()));
}

void Selector::select_splat(const ir::Instruction& splat) {
  Value scalar = splat.inputs[0];
  uint32_t lane_size = size_of(scalar);
  Mnemonic mnemonic = lane_size == 4 ? Mnemonic::vpbroadcastd : Mnemonic::vpbroadcastq;
  if (at(scalar).type == Type::f64 || can_fold_whole_load(scalar))
    return emit_conversion(mnemonic, ir::size_of(splat.type), scalar, lane_size);
  if (has_v4_) {
    emit(mnemonic, ir::size_of(splat.type), {result(), use(value_of(scalar))}).source_size = uint8_t(lane_size);
    return;
  }
  Virtual moved = temporary(Type::f64);
  emit(lane_size == 4 ? Mnemonic::movd : Mnemonic::movq, lane_size, {define(moved), use(value_of(scalar))});
  emit(mnemonic, ir::size_of(splat.type), {result(), use(moved)}).source_size = uint8_t(lane_size);
}

void Selector::select_vector_truncate(const ir::Instruction& truncate) {
  Virtual wide = value_of(truncate.inputs[0]);
  if (has_v4_) {
    emit(Mnemonic::vpmovqd, ir::size_of(truncate.type), {result(), use(wide)}).source_size =
        uint8_t(size_of(truncate.inputs[0]));
    return;
  }
  emit_lanes(Mnemonic::vshufps, four_ints, wide, size_of(truncate.inputs[0]) == 32 ? upper_half_of(wide, 32) : wide,
             value_of(current()));
  add_immediate(even_lanes_of_both);
}

Virtual Selector::upper_half_of(Virtual wide, uint32_t size) {
  Virtual half =
      emit_lanes_by(size == 64 ? Mnemonic::vextracti64x4 : Mnemonic::vextracti128, ints_in(size / 2), wide, 1);
  last_emitted().source_size = uint8_t(size);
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
        size >= 32 ? upper_half_of(rest, size)
                   : emit_lanes_by(Mnemonic::vpshufd, four_ints, rest, size == 16 ? upper_half_down : odd_lanes_down);
    Type half = ints_in(std::max(size / 2, 16U));
    if (has_v4_ || (combine != Mnemonic::vpminsq && combine != Mnemonic::vpmaxsq)) {
      rest = emit_lanes(combine, half, rest, upper);
      continue;
    }
    // Only AVX-512 has those two.
    Virtual is_greater = emit_lanes(Mnemonic::vpcmpgtq, half, rest, upper);
    if (combine == Mnemonic::vpmaxsq) std::swap(rest, upper);
    rest = emit_lanes(Mnemonic::vblendvps, half, rest, upper);
    add_operand(use(is_greater));
  }
  emit(lane_size == 4 ? Mnemonic::movd : Mnemonic::movq, lane_size, {result(), use(rest)});
}

// Gathers the lowest byte of each lane.
void Selector::store_vector_bytes(const ir::Instruction& store) {
  Value stored = store.inputs[2];
  Type type = at(stored).type;
  if (has_v4_) {
    emit(Form::store, Mnemonic::vpmovdb, ir::size_of(type), {use(value_of(stored))}).source_size =
        uint8_t(ir::lane_count(type));
    return add_access(current());
  }
  std::array<uint8_t, 32> picks{0, 4, 8, 12};
  std::copy_n(picks.begin(), 4, picks.begin() + 16);
  Virtual order = pooled_constant(type, std::span(picks).first(ir::size_of(type)));
  Virtual bytes = emit_lanes(Mnemonic::vpshufb, type, value_of(stored), order);
  if (ir::lane_count(type) == 8) bytes = emit_lanes(Mnemonic::vpunpckldq, four_ints, bytes, upper_half_of(bytes, 32));
  emit(Form::store, ir::lane_count(type) == 8 ? Mnemonic::movq : Mnemonic::movd, ir::lane_count(type), {use(bytes)});
  add_access(current());
}

}  // namespace c0n::x86
