// The allocator's moves, constants, and offsets that fit no instruction.
#include "codegen-arm64/emit/emitter.h"

namespace c0n::arm64 {
namespace {

using object::RelocationKind;
using regalloc::Bank;
using regalloc::ConstantKind;
using regalloc::Move;
using regalloc::VirtualInfo;

bool is_pair(Mnemonic mnemonic) { return mnemonic == Mnemonic::ldp || mnemonic == Mnemonic::stp; }

bool reaches(Mnemonic mnemonic, const Argument& address) {
  int64_t unit = is_pair(mnemonic) ? address.size / 2 : address.size;
  int64_t offset = address.number;
  if (is_pair(mnemonic)) return offset % unit == 0 && offset >= -64 * unit && offset < 64 * unit;
  return (offset >= -256 && offset < 256) || (offset % unit == 0 && offset >= 0 && offset < 4096 * unit);
}

// Two loads or two stores of neighbouring slots.
std::optional<Step> paired(Step first, Step second) {
  if (first.arguments[1].number > second.arguments[1].number) std::swap(first, second);
  const Argument& low = first.arguments[0];
  const Argument& high = second.arguments[0];
  Argument address = memory(sp, first.arguments[1].number, 2 * low.size);
  Mnemonic mnemonic = first.mnemonic == Mnemonic::ldr ? Mnemonic::ldp : Mnemonic::stp;
  bool are_alike = first.mnemonic == second.mnemonic && low.size == high.size && bank_of(low.reg) == bank_of(high.reg);
  if (!are_alike || low.reg == high.reg || second.arguments[1].number != address.number + low.size) return {};
  return reaches(mnemonic, address) ? std::optional(Step{mnemonic, {low, high, address}}) : std::nullopt;
}

// A slot is always read and written whole.
uint32_t slot_size(const Move& move) { return std::max<uint32_t>(move.size, 8); }

}  // namespace

void Emitter::emit_moves(std::span<const Move> moves) {
  for (size_t index = 0; index < moves.size(); ++index) {
    std::optional<Step> first = as_transfer(moves[index]);
    std::optional<Step> second = first && index + 1 < moves.size() ? as_transfer(moves[index + 1]) : std::nullopt;
    if (std::optional<Step> both = second ? paired(*first, *second) : std::nullopt) {
      put(*both);
      ++index;
    } else if (first) {
      put(within_reach(*first));
    } else {
      emit_move(moves[index]);
    }
  }
}

// The one instruction for a move between a register and a slot.
std::optional<Step> Emitter::as_transfer(const Move& move) const {
  bool loads = is_register(move.to);
  if (loads == is_register(move.from)) return {};
  const VirtualInfo& home = function_->values[value_at(loads ? move.from : move.to)];
  if (home.is_constant()) return {};
  return Step{loads ? Mnemonic::ldr : Mnemonic::str,
              {in(register_at(loads ? move.to : move.from), slot_size(move)), memory(sp, home.slot, slot_size(move))}};
}

void Emitter::emit_move(const Move& move) {
  if (is_register(move.from)) {
    Register to = register_at(move.to);
    Register from = register_at(move.from);
    if (!move.exchanges) return copy(to, from);
    Register spare = bank_of(to) == Bank::general ? scratch : scratch_vector;
    copy(spare, from);
    copy(from, to);
    return copy(to, spare);
  }
  const VirtualInfo& source = function_->values[value_at(move.from)];
  if (is_register(move.to)) return make_constant(register_at(move.to), source);

  bool is_vector = move.size > 8 || (source.is_constant() && source.bank == Bank::vector);
  regalloc::Place spare = regalloc::place_of(is_vector ? scratch_vector : scratch);
  if (source.constant == ConstantKind::number && source.bits == 0 && move.size <= 8) {
    spare = regalloc::place_of(zero_register);
  } else {
    Move first_half = {spare, move.from, move.size};
    emit_moves({&first_half, 1});
  }
  put(within_reach(*as_transfer({move.to, spare, move.size})));
}

void Emitter::copy(Register to, Register from) {
  if (to == from) return;
  if (bank_of(to) == Bank::general) return put(Mnemonic::mov, in(to), in(from));
  put(Mnemonic::mov, in(to, 16, 1), in(from, 16, 1));
}

void Emitter::make_constant(Register reg, const VirtualInfo& constant) {
  switch (constant.constant) {
    case ConstantKind::pooled:
      load_page(address_scratch, object::Symbol::pool, constant.bits);
      return put(Mnemonic::ldr, in(reg, constant.size), memory(address_scratch, 0, constant.size));
    case ConstantKind::address:
      load_page(reg, constant.symbol, constant.bits);
      return put(Mnemonic::add, in(reg), in(reg), immediate(0));
    case ConstantKind::import:
      load_page(reg, constant.symbol, 0, true);
      return put(Mnemonic::ldr, in(reg), memory(reg, 0));
    case ConstantKind::thread_state: return copy(reg, thread_register);
    default:
      if (bank_of(reg) == Bank::general) return make_number(reg, constant.bits);
      if (constant.bits == 0) return put(Mnemonic::movi, in(reg, 16, 8), immediate(0));
      put(Mnemonic::fmov, in(reg), {.kind = Argument::real, .number = constant.bits});
  }
}

// Starts from all zeros or all ones, whichever is nearer, and sets the 16-bit pieces that differ.
void Emitter::make_number(Register reg, int64_t number) {
  Argument result = in(reg, number == uint32_t(number) ? 4 : 8);
  int from_zeros = pieces_of(number, result.size);
  int from_ones = pieces_of(~number, result.size);
  if (std::min(from_zeros, from_ones) > 1 && is_logical_immediate(number, result.size))
    return put(Mnemonic::orr, result, in(zero_register, result.size), immediate(number));

  bool inverts = from_ones < from_zeros;
  uint16_t background = inverts ? UINT16_MAX : 0;
  Mnemonic mnemonic = inverts ? Mnemonic::movn : Mnemonic::movz;
  if (std::min(from_zeros, from_ones) == 0) return put(mnemonic, result, immediate(0), shifted(Shift::lsl, 0));
  for (int bit = 0; bit < 8 * result.size; bit += 16) {
    uint16_t piece = uint16_t(number >> bit);
    if (piece == background) continue;
    put(mnemonic, result, immediate(mnemonic == Mnemonic::movk ? piece : piece ^ background), shifted(Shift::lsl, bit));
    mnemonic = Mnemonic::movk;
  }
}

// The next instruction adds the offset within the page.
void Emitter::load_page(Register page, object::Symbol symbol, int64_t addend, bool of_slot) {
  auto relocate = [&](RelocationKind kind) {
    recorder_.code().relocations.push_back({encoder_.offset(), kind, symbol, int32_t(addend)});
  };
  relocate(of_slot ? RelocationKind::arm_slot_page : RelocationKind::arm_page);
  encoder_.load_page(page);
  relocate(of_slot ? RelocationKind::arm_slot_offset : RelocationKind::arm_page_offset);
}

void Emitter::add_number(Register result, Register base, int64_t number) {
  Mnemonic mnemonic = number < 0 ? Mnemonic::sub : Mnemonic::add;
  int64_t magnitude = std::abs(number);
  if (is_arithmetic_immediate(magnitude)) return put(mnemonic, in(result), in(base), immediate(magnitude));
  make_number(address_scratch, magnitude);
  put(mnemonic, in(result), in(base), in(address_scratch));
}

// If the step's offset does not fit it, this first puts the address in a scratch register.
Step Emitter::within_reach(Step step) {
  for (Argument& address : step.arguments) {
    if (address.kind != Argument::at_offset || reaches(step.mnemonic, address)) continue;
    Argument rest = memory(address_scratch, address.number & 0xFFF, address.size);
    if (!reaches(step.mnemonic, rest)) rest.number = 0;
    add_number(address_scratch, address.reg, address.number - rest.number);
    address = rest;
  }
  return step;
}

}  // namespace c0n::arm64
