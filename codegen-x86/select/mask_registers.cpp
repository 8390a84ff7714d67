// With AVX-512 a formula of comparisons is evaluated in the mask registers, and becomes a vector only for a phi,
// another block or arithmetic.
#include <algorithm>

#include "codegen-x86/select/selector.h"

namespace c0n::x86 {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;

constexpr int deepest_formula = 2;  // as the stack of masks allows
constexpr int longest_formula = 6;
constexpr int farthest_hold = 64;  // in instructions

// The immediate of vpcmpd and its kin.
int integer_predicate(Condition condition) {
  constexpr int table[] = {0, 4, 1, 5, 6, 2};
  return table[size_t(ir::as_signed(condition))];
}

bool has_narrow_lanes(Type type) { return ir::bits_of(type) == 32; }
Mnemonic masked_move(Type type) { return has_narrow_lanes(type) ? Mnemonic::vmovdqu32 : Mnemonic::vmovdqu64; }

}  // namespace

// `depth` counts the masks that wait on the stack meanwhile.
bool Selector::is_mask_formula(Value value, int depth, int steps) const {
  const ir::Instruction& instruction = at(value);
  if (depth > deepest_formula || steps > longest_formula || instruction.block != at(current()).block) return false;
  auto [left, right, unused] = instruction.inputs;
  switch (instruction.op) {
    case Op::compare: return true;
    case Op::sign_extend:
    case Op::truncate: return is_mask_formula(left, depth, steps + 1);
    case Op::bit_xor:
      if (is_uniform(right, -1)) return is_mask_formula(left, depth, steps + 1);
      [[fallthrough]];
    case Op::bit_and:
    case Op::bit_or: return is_mask_formula(left, depth, steps + 1) && is_mask_formula(right, depth + 1, steps + 1);
    default: return false;
  }
}

// Has the formula leave its mask in a register until the current instruction. Gives that, or 0 if there is none.
uint8_t Selector::hold_mask(Value formula) {
  auto held = std::find(held_masks_.begin() + first_held_mask, held_masks_.end(), formula);
  if (held == held_masks_.end()) {
    Value between = current();
    for (int distance = 0; between != formula; ++distance, between = at(between).previous)
      if (distance > farthest_hold || ir::has(at(between).op, ir::OpInfo::calls | ir::OpInfo::fresh)) return 0;
    held = std::find(held_masks_.begin() + first_held_mask, held_masks_.end(), std::nullopt);
    if (held == held_masks_.end()) return 0;
    *held = formula;
    insist_on(formula);
  }
  return uint8_t(held - held_masks_.begin());
}

// Gives the register in which the mask then is. The stack is free from `free` on. `is_private` says that what asks is
// evaluated only once, so that loads may be folded.
uint8_t Selector::mask_of(Value formula, uint8_t free, bool is_private) {
  bool is_shared = use_count(formula) > 1;
  if (uint8_t held = is_shared ? hold_mask(formula) : 0) return held;
  return evaluate_mask(formula, free, free, is_private && !is_shared);
}

// The same for a formula's last step, which writes `target`.
uint8_t Selector::evaluate_mask(Value formula, uint8_t target, uint8_t free, bool is_private) {
  const ir::Instruction& instruction = at(formula);
  auto [left, right, unused] = instruction.inputs;
  if (instruction.op == Op::compare) {
    compare_into_mask(target, comparison_of(instruction, is_private));
    return target;
  }
  uint8_t first = mask_of(left, free, is_private);
  bool resizes = instruction.op == Op::sign_extend || instruction.op == Op::truncate;
  if (resizes && target == free) return first;
  uint8_t second = resizes || is_uniform(right, -1) ? 0 : mask_of(right, free + 1, is_private);
  Mnemonic mnemonic = resizes                         ? Mnemonic::kmovw
                      : second == 0                   ? Mnemonic::knotw
                      : instruction.op == Op::bit_and ? Mnemonic::kandw
                      : instruction.op == Op::bit_or  ? Mnemonic::korw
                                                      : Mnemonic::kxorw;
  Instruction& combination = emit(Form::combine_masks, mnemonic, 0, {});
  combination.condition = target;
  combination.scale = first;
  combination.immediate = second;
  return target;
}

void Selector::compare_into_mask(uint8_t mask, Comparison comparison) {
  using enum Mnemonic;
  auto& [condition, left, right, is_private] = comparison;
  Type type = at(left).type;
  bool may_fold = size_of(left) >= 16 || type == Type::f64;
  if (is_private && can_fold_whole_load(left) && !can_fold_whole_load(right)) {
    std::swap(left, right);
    condition = ir::swapped(condition);
  }
  bool is_double = ir::lane_type(type) == Type::f64;
  Mnemonic mnemonic = is_double                    ? (ir::is_vector(type) ? vcmppd : cmpsd)
                      : ir::is_unsigned(condition) ? (has_narrow_lanes(type) ? vpcmpud : vpcmpuq)
                                                   : (has_narrow_lanes(type) ? vpcmpd : vpcmpq);
  emit(Form::to_mask, mnemonic, size_of(left), {use(value_of(left))}).condition = mask;
  if (is_private && may_fold)
    add_source(right);
  else
    add_operand(use(value_of(right), may_fold ? Operand::foldable : 0));
  add_immediate(is_double ? double_predicate(condition) : integer_predicate(condition));
}

// For those that expect it in a mask register, in a vector, or both.
void Selector::select_mask(Value formula) {
  auto held = std::ranges::find(held_masks_, formula);
  uint8_t target = held == held_masks_.end() ? first_mask : uint8_t(held - held_masks_.begin());
  uint8_t mask = evaluate_mask(formula, target, first_mask, true);
  held_masks_[target].reset();
  if (!is_wanted(formula)) return;
  Mnemonic mnemonic = has_narrow_lanes(at(formula).type) ? Mnemonic::vpmovm2d : Mnemonic::vpmovm2q;
  emit(Form::from_mask, mnemonic, size_of(formula), {result()}).condition = mask;
}

uint8_t Selector::load_mask(Value flags) {
  if (is_mask_formula(flags)) return mask_of(flags, first_mask, true);
  Mnemonic mnemonic = has_narrow_lanes(at(flags).type) ? Mnemonic::vpmovd2m : Mnemonic::vpmovq2m;
  emit(Form::to_mask, mnemonic, size_of(flags), {use(value_of(flags))}).condition = first_mask;
  return first_mask;
}

void Selector::blend_by_mask(Value flags, Value if_true, Value if_false) {
  if (is_uniform(if_false, 0)) return keep_lanes(flags, if_true);
  uint32_t size = size_of(flags);
  uint8_t mask = load_mask(flags);
  emit(Form::masked, has_narrow_lanes(at(flags).type) ? Mnemonic::vpblendmd : Mnemonic::vpblendmq, size,
       {result(), use(value_of(if_false)), use(value_of(if_true), size >= 16 ? Operand::foldable : 0)})
      .condition = mask;
}

void Selector::keep_lanes(Value flags, Value kept) {
  uint8_t mask = load_mask(flags);
  emit(Form::zero_masked, masked_move(at(flags).type), size_of(flags), {result(), use(value_of(kept))}).condition =
      mask;
}

void Selector::select_masked_access(const ir::Instruction& access) {
  auto [pointer, flags, stored] = access.inputs;
  Type type = at(flags).type;
  bool is_byte = access.has_flag(ir::Instruction::byte);
  uint8_t mask = load_mask(flags);
  if (access.op == Op::load_masked)
    emit(Form::zero_masked, is_byte ? Mnemonic::vpmovsxbd : masked_move(type), size_of(flags), {result()});
  else
    emit(Form::masked_store, is_byte ? Mnemonic::vpmovdb : masked_move(type), size_of(flags), {use(value_of(stored))});
  last_emitted().condition = mask;
  if (is_byte) last_emitted().source_size = uint8_t(ir::lane_count(type));
  add_pointer(pointer, access.offset);
}

void Selector::select_gather(const ir::Instruction& gather) {
  using enum Mnemonic;
  auto [base, index, flags] = gather.inputs;
  bool is_narrow = has_narrow_lanes(gather.type);
  Mnemonic mnemonic =
      has_narrow_lanes(at(index).type) ? (is_narrow ? vpgatherdd : vpgatherdq) : (is_narrow ? vpgatherqd : vpgatherqq);
  uint8_t mask = load_mask(flags);
  Instruction& made = emit(Form::gather, mnemonic, ir::size_of(gather.type),
                           {define(value_of(current()), Operand::lasting), use(value_of(base)), use(value_of(index))});
  made.source_size = uint8_t(size_of(index));
  made.condition = mask;
  made.scale = uint8_t(gather.scale);
  made.displacement = gather.offset;
}

}  // namespace c0n::x86
