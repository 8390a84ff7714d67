// Writes out allocated machine code.
//
//   emitter.cpp       blocks, the allocator's moves, and the arguments of instructions
//   instructions.cpp  what each form stands for
//   frames.cpp        prologues, calls, and the rare paths at a function's end
#pragma once

#include <array>

#include "codegen-x86/emit/jumps.h"
#include "regalloc/emitter.h"

namespace c0n::x86 {

class Emitter final : public regalloc::Emitter {
public:
  Emitter(const ir::Module& module, const regalloc::Symbols& symbols, Cpu cpu, bool validate)
      : regalloc::Emitter(module, symbols),
        registers_(convention_for(cpu.level).registers),
        has_avx_(cpu.level >= CpuLevel::v3),
        pads_jumps_(cpu.has_jump_erratum),
        encoder_(recorder_.code().relocations, has_avx_, validate),
        jumps_(encoder_) {}

  object::FunctionCode emit_function(ir::FunctionId id, const regalloc::Function& function) override;
  object::FunctionCode emit_refill() override;

private:
  using Arguments = std::span<Argument>;

  // What the flags are known to describe. A result counts as compared with zero, but only for its zero and sign flags.
  struct KnownFlags {
    enum Kind : uint8_t { nothing, comparison, result } kind = nothing;
    Mnemonic mnemonic = Mnemonic::cmp;
    Argument left{};
    Argument right{};
  };

  // emitter.cpp
  void emit_block(size_t position);
  void emit_move(const regalloc::Move& move);
  void copy(const Argument& to, const Argument& from);
  void make_constant(Register reg, const regalloc::VirtualInfo& constant);
  void store_constant(const Argument& slot, const regalloc::VirtualInfo& constant);
  Argument home_of(regalloc::Virtual value, uint32_t size) const;
  Arguments arguments_of(const Instruction& instruction);
  void jump_to(Block block);
  template <class Emit>
  void as_one_jump(Emit emit) {
    if (!pads_jumps_here_) return emit();
    Label end = jumps_.make_label();
    jumps_.align_jump(end);
    emit();
    jumps_.bind(end);
  }
  void note_fault(const Instruction& instruction) { note_access(encoder_.offset(), instruction); }
  void forget_flags_about(Register reg);

  // instructions.cpp
  void emit_instruction(const Instruction& instruction);
  void emit_arithmetic(const Instruction& instruction, Arguments arguments);
  bool add_with_lea(Mnemonic mnemonic, Arguments arguments);
  void emit_scalar_double(const Instruction& instruction, Arguments arguments);
  void emit_divide(const Instruction& instruction, const Argument& divisor);
  std::optional<Flags> known_test(const Instruction& instruction, Arguments arguments) const;
  Flags emit_comparison(const Instruction& instruction, Arguments arguments);
  void emit_branch(const Instruction& instruction, Arguments arguments);
  void emit_check(const Instruction& instruction, Arguments arguments);
  void emit_set(const Instruction& instruction, Arguments arguments);
  void emit_count(const Instruction& instruction, Arguments arguments);
  void emit_select(const Instruction& instruction, Arguments arguments);
  void emit_with_mask(const Instruction& instruction, Arguments arguments);
  void emit_atomic(const Instruction& instruction, Arguments arguments);

  // frames.cpp
  void plan_frame();
  void assume_frame(bool framed);
  void set_frame(bool framed);
  void adjust_stack(int64_t growth);
  void push(const Argument& argument);
  void pop(Register reg);
  void note_frame() { recorder_.note_frame(encoder_.offset(), depth_, saved_now_); }
  static bool is_wide(const Instruction& instruction) { return instruction.size > 16 || instruction.source_size > 16; }
  void find_dirty_uppers();
  void clean_uppers();
  void emit_call(const Instruction& instruction);
  void emit_allocate(const Instruction& instruction, Arguments arguments);
  RarePath& add_rare_path(const Instruction& instruction, Flags flags);
  void emit_rare_path(const RarePath& path);

  regalloc::RegisterFile registers_;
  bool has_avx_;
  bool pads_jumps_;
  Encoder encoder_;
  Jumps jumps_;

  Table<Block, uint8_t> enters_with_dirty_uppers_;
  Block loop_last_ = Block::none;  // of the aligned loop that is open
  Label loop_end_ = Label::none;
  bool pads_jumps_here_ = false;
  bool has_dirty_uppers_ = false;
  KnownFlags flags_;
  bool spares_flags_ = false;  // the coming instruction may well use them again
  std::array<Argument, 8> arguments_;
};

}  // namespace c0n::x86
