// Blocks, the allocator's moves, and the arguments of instructions.
#include "codegen-x86/emit/emitter.h"

namespace c0n::x86 {

using object::RelocationKind;
using regalloc::Bank;
using regalloc::ConstantKind;
using regalloc::VirtualInfo;

object::FunctionCode Emitter::emit_function(ir::FunctionId id, const regalloc::Function& function) {
  start_function(id, function);
  encoder_.restart();
  jumps_.restart(function.blocks.size());
  loop_last_ = Block::none;
  plan_frame();
  find_dirty_uppers();

  for (size_t position = 0; position < function.layout.size(); ++position) emit_block(position);
  for (const RarePath& path : rare_paths_) emit_rare_path(path);
  jumps_.finish(recorder_.code());
  recorder_.copy_pool(function, [&](Block block) { return jumps_.offset_of(Label(block)); });
  return recorder_.code();
}

void Emitter::emit_block(size_t position) {
  if (!enter_block(position)) flags_.kind = KnownFlags::nothing;
  const regalloc::BlockData& block = function_->blocks[block_];
  if (block.last_in_loop != Block::none && loop_last_ == Block::none) {
    loop_last_ = block.last_in_loop;
    jumps_.align_loop(loop_end_ = jumps_.make_label());
  }
  jumps_.bind(Label(block_));
  pads_jumps_here_ = pads_jumps_ && function_->is_optimised && !block.cold;
  has_dirty_uppers_ = function_->widest_vector > 16 && enters_with_dirty_uppers_[block_];
  assume_frame(block.framed_on_entry);
  set_frame(block.framed);
  for (uint32_t index = block.instructions.begin; index < block.instructions.end; ++index) {
    const Instruction& instruction = function_->instructions[index];
    recorder_.note_line(encoder_.offset(), instruction.origin);
    spares_flags_ = Form(instruction.opcode) == Form::select && flags_.kind != KnownFlags::nothing;
    for (const regalloc::Move& move : function_->moves_before(index)) emit_move(move);
    emit_instruction(instruction);
  }
  if (block_ != loop_last_) return;
  jumps_.bind(loop_end_);
  loop_last_ = Block::none;
}

void Emitter::emit_move(const regalloc::Move& move) {
  auto argument_at = [&](regalloc::Place place) {
    return is_register(place) ? in(register_at(place), move.size) : home_of(value_at(place), move.size);
  };
  Argument to = argument_at(move.to);
  forget_flags_about(to.reg);
  has_dirty_uppers_ |= move.size > 16;
  if (!is_register(move.from)) {
    const VirtualInfo& value = function_->values[value_at(move.from)];
    if (value.is_constant() && value.constant != ConstantKind::pooled)
      return is_register(move.to) ? make_constant(to.reg, value) : store_constant(to, value);
  }

  Argument from = argument_at(move.from);
  if (move.exchanges) forget_flags_about(from.reg);
  if (move.exchanges && !to.is_vector_register())
    return encoder_.emit(Mnemonic::xchg, to.with_size(8), from.with_size(8));
  // A slot is always written whole.
  uint32_t size = to.kind == Argument::in_memory ? std::max<uint32_t>(move.size, 8) : move.size;
  to.size = from.size = uint8_t(size);
  if (!move.exchanges && (is_register(move.to) || is_register(move.from))) return copy(to, from);
  Argument scratch = in(scratch_vector, size);
  copy(scratch, from);
  if (move.exchanges) copy(from, to);
  copy(to, scratch);
}

// Leaves the flags alone.
void Emitter::copy(const Argument& to, const Argument& from) {
  if (to.kind == Argument::in_register && from.is(to.reg)) return;
  if (!to.is_vector_register() && !from.is_vector_register()) return encoder_.emit(Mnemonic::mov, to, from);
  if (to.kind == from.kind) return encoder_.emit(Mnemonic::movaps, to, from);
  encoder_.emit(to.size == 8 ? Mnemonic::movsd : Mnemonic::movups, to, from);
}

void Emitter::make_constant(Register reg, const VirtualInfo& constant) {
  if (bank_of(reg) == Bank::vector) {
    Argument all = in(reg, 16);
    return has_avx_ ? encoder_.emit(Mnemonic::xorps, all, all, all) : encoder_.emit(Mnemonic::xorps, all, all);
  }
  switch (constant.constant) {
    case ConstantKind::address:
      return encoder_.emit(Mnemonic::lea, in(reg),
                           memory(RelocationKind::x86_relative, constant.symbol, constant.bits));
    case ConstantKind::import:
      return encoder_.emit(Mnemonic::mov, in(reg), memory(RelocationKind::x86_slot, constant.symbol, 0));
    case ConstantKind::thread_state: {
      // The first word at fs is its own address.
      encoder_.emit(Mnemonic::mov, in(reg), memory(RelocationKind::x86_thread_offset, object::Symbol::none, 0));
      Argument state = memory(RelocationKind::x86_thread_offset, symbols_.thread, 0);
      state.reg = reg;
      return encoder_.emit(Mnemonic::lea, in(reg), state);
    }
    default:
      if (constant.bits == 0 && !spares_flags_) {
        flags_.kind = KnownFlags::nothing;
        return encoder_.emit(Mnemonic::bit_xor, in(reg, 4), in(reg, 4));
      }
      encoder_.emit(Mnemonic::mov, in(reg, constant.bits == uint32_t(constant.bits) ? 4 : 8), number(constant.bits));
  }
}

void Emitter::store_constant(const Argument& slot, const VirtualInfo& constant) {
  if (constant.size > 8) {
    make_constant(scratch_vector, constant);
    return copy(slot, in(scratch_vector, constant.size));
  }
  if (constant.constant == ConstantKind::number && constant.bits == int32_t(constant.bits))
    return encoder_.emit(Mnemonic::mov, slot.with_size(8), number(constant.bits));
  encoder_.emit(Mnemonic::movq, in(scratch_vector), in(rax));
  make_constant(rax, constant);
  copy(slot.with_size(8), in(rax));
  encoder_.emit(Mnemonic::movq, in(rax), in(scratch_vector));
}

Argument Emitter::home_of(regalloc::Virtual value, uint32_t size) const {
  const VirtualInfo& info = function_->values[value];
  if (info.is_constant()) return memory(RelocationKind::x86_relative, object::Symbol::pool, info.bits, size);
  return memory(rsp, info.slot, size);
}

// The result lasts until the next call.
Emitter::Arguments Emitter::arguments_of(const Instruction& instruction) {
  std::span<const regalloc::Operand> operands = function_->operands(instruction);
  unsigned base = instruction.shape & base_mask;
  size_t plain_count = operands.size() - (base == from_register) - ((instruction.shape & has_index) != 0);
  // What comes before a comparison is of the instruction's own size; a comparison by itself has none.
  Form form = Form(instruction.opcode);
  size_t own_count = form == Form::select ? 3 : form == Form::count ? 2 : instruction.size != 0;
  size_t count = 0;
  auto next_size = [&] { return count < own_count ? instruction.size : instruction.source_size; };
  for (; count < plain_count; ++count) {
    const regalloc::Operand& operand = operands[count];
    arguments_[count] =
        operand.reg == Register::none ? home_of(operand.value, next_size()) : in(operand.reg, next_size());
  }

  if (base != 0) {
    Argument address = memory(rsp, instruction.displacement, next_size());
    switch (base) {
      case from_register: address.reg = operands[plain_count].reg; break;
      case from_nothing: address.reg = Register::none; break;
      case from_objects: address.number += function_->frame.outgoing_bytes; break;
      case from_incoming: address.number += depth_ + 8; break;
      case from_thread:
        address = memory(RelocationKind::x86_thread_offset, symbols_.thread, address.number, address.size);
        break;
      default: break;
    }
    if (instruction.shape & has_index) {
      address.index = operands.back().reg;
      address.scale = instruction.scale;
    }
    arguments_[count++] = address;
  }
  if (instruction.shape & has_immediate) arguments_[count++] = number(instruction.immediate);
  return {arguments_.data(), count};
}

void Emitter::jump_to(Block block) {
  if (!is_next(block)) as_one_jump([&] { jumps_.jump(label_of(block)); });
}

void Emitter::forget_flags_about(Register reg) {
  if (flags_.left.reads(reg) || flags_.right.reads(reg)) flags_.kind = KnownFlags::nothing;
}

}  // namespace c0n::x86
