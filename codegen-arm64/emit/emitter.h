// Writes out allocated machine code.
//
//   emitter.cpp  blocks, and what each form stands for
//   moves.cpp    the allocator's moves, constants, and offsets that fit no instruction
//   frames.cpp   prologues, calls, thunks, and the rare paths at a function's end
#pragma once

#include <optional>

#include "codegen-arm64/emit/encoder.h"
#include "codegen-arm64/machine.h"
#include "regalloc/emitter.h"
#include "regalloc/select/convention.h"

namespace c0n::arm64 {

class Emitter final : public regalloc::Emitter {
public:
  Emitter(const ir::Module& module, const regalloc::Symbols& symbols, const regalloc::Convention& convention,
          Script& script)
      : regalloc::Emitter(module, symbols), convention_(convention), script_(script) {}

  object::FunctionCode emit_function(ir::FunctionId id, const regalloc::Function& function) override;
  object::FunctionCode emit_refill() override;

private:
  // emitter.cpp
  void emit_body(ir::FunctionId id, const regalloc::Function& function);
  void emit_block(size_t position);
  void emit_instruction(const Instruction& instruction);
  Register register_for(Register stand_in, const Instruction& instruction) const;
  Step step_of(const Instruction& instruction, uint32_t number = 0) const;
  void emit_steps(const Instruction& instruction);
  Test emit_test(const Instruction& instruction);
  void emit_branch(Test test);
  void emit_check(const Instruction& instruction);
  void emit_blend(const Step& step);
  void emit_clear(const Step& step);
  void jump_to(Block block);
  void put(const Step& step);
  void put(Mnemonic mnemonic, Argument a = {}, Argument b = {}, Argument c = {}, Argument d = {}) {
    put({mnemonic, {a, b, c, d}});
  }

  // moves.cpp
  void emit_moves(std::span<const regalloc::Move> moves);
  std::optional<Step> as_transfer(const regalloc::Move& move) const;
  void emit_move(const regalloc::Move& move);
  void copy(Register to, Register from);
  void make_constant(Register reg, const regalloc::VirtualInfo& constant);
  void make_number(Register reg, int64_t number);
  void load_page(Register page, object::Symbol symbol, int64_t addend, bool of_slot = false);
  void add_number(Register result, Register base, int64_t number);
  Step within_reach(Step step);

  // frames.cpp
  void plan_frame();
  void assume_frame(bool framed);
  void set_frame(bool framed);
  void grow_stack(int64_t bytes);
  void note_frame() { recorder_.note_frame(encoder_.offset(), depth_, saved_now_); }
  void push(RegisterSet registers);
  void pop(RegisterSet registers);
  void transfer(Mnemonic single, Mnemonic pair, RegisterSet registers, Argument place);
  void push_record();
  void pop_record();
  void call(object::Symbol callee, const object::Site& site);
  void emit_call(const Instruction& instruction);
  void emit_entry_thunk();
  void emit_allocate(const Instruction& instruction);
  RarePath& add_rare_path(const Instruction& instruction, Test test);
  void resume_here(RarePath& path);
  void emit_rare_path(const RarePath& path);
  void emit_refill_call(const RarePath& path);

  const regalloc::Convention& convention_;
  Script& script_;
  Encoder encoder_;

  uint32_t thunk_bytes_ = 0;        // what an entry thunk puts between the frame and the parameters on the stack
  std::optional<Step> comparison_;  // that the flags still describe
};

}  // namespace c0n::arm64
