// Prologues, calls, and the rare paths at a function's end. There is no frame pointer, so every change of sp is
// followed by an unwind row.
#include "codegen-x86/emit/emitter.h"
#include "runtime/abi.h"

namespace c0n::x86 {
namespace {

using object::RelocationKind;

constexpr uint8_t dwarf_number(Register reg) { return reg == rbp ? 6 : uint8_t(reg); }  // of a callee-saved register

// The return address makes sp 8 more than a multiple of 16 when a function starts.
constexpr bool is_aligned_for_call(uint32_t depth) { return depth % 16 == 8; }

}  // namespace

void Emitter::plan_frame() {
  const regalloc::Frame& frame = function_->frame;
  uint32_t pushed = 0;
  for (Register reg : frame.saved) recorder_.code().saved_registers.push_back({dwarf_number(reg), pushed += 8});
  local_bytes_ = frame.local_bytes;
  if (frame.makes_calls && !is_aligned_for_call(pushed + local_bytes_)) local_bytes_ += 8;
}

// For code that is reached by a jump.
void Emitter::assume_frame(bool framed) {
  if (framed == framed_) return;
  uint32_t count = uint32_t(recorder_.code().saved_registers.size());
  framed_ = framed;
  depth_ = framed ? 8 * count + local_bytes_ : 0;
  saved_now_ = framed ? (1U << count) - 1 : 0;
  note_frame();
}

void Emitter::set_frame(bool framed) {
  if (framed == framed_) return;
  framed_ = framed;
  flags_.kind = KnownFlags::nothing;
  RegisterSet saved = function_->frame.saved;
  if (!framed) {
    adjust_stack(-int64_t(local_bytes_));
    for (; !saved.empty(); saved -= saved.last()) {
      saved_now_ >>= 1;
      pop(saved.last());
    }
    return;
  }
  for (Register reg : saved) {
    saved_now_ = saved_now_ << 1 | 1;
    push(in(reg));
  }
  uint32_t rest = local_bytes_;
  for (; rest > abi::stack_probe_interval; rest -= abi::stack_probe_interval) {
    adjust_stack(abi::stack_probe_interval);
    encoder_.emit(Mnemonic::test, memory(rsp, 0, 4), in(rax, 4));
  }
  adjust_stack(rest);
}

void Emitter::adjust_stack(int64_t growth) {
  if (growth == 0) return;
  encoder_.emit(growth > 0 ? Mnemonic::sub : Mnemonic::add, in(rsp), number(growth > 0 ? growth : -growth));
  depth_ = uint32_t(depth_ + growth);
  note_frame();
}

void Emitter::push(const Argument& argument) {
  encoder_.emit(Mnemonic::push, argument);
  depth_ += 8;
  note_frame();
}

void Emitter::pop(Register reg) {
  encoder_.emit(Mnemonic::pop, in(reg));
  depth_ -= 8;
  note_frame();
}

// SSE code is slow while the upper halves of the ymm registers are in use, so they are cleared before control may
// reach any. This finds the blocks that may start with them in use.
void Emitter::find_dirty_uppers() {
  if (function_->widest_vector <= 16) return;
  enters_with_dirty_uppers_.assign(function_->blocks.size(), 0);
  auto leaves_dirty = [&](Block block) {
    bool dirty = enters_with_dirty_uppers_[block];
    regalloc::Slice instructions = function_->blocks[block].instructions;
    for (uint32_t index = instructions.begin; index < instructions.end; ++index) {
      for (const regalloc::Move& move : function_->moves_before(index)) dirty |= move.size > 16;
      dirty =
          !function_->instructions[index].has(Instruction::calls) && (dirty || is_wide(function_->instructions[index]));
    }
    return dirty;
  };
  // Only what a backward edge leads to is looked at twice.
  std::vector<Block> work;
  for (Block latest : function_->blocks.ids()) {
    for (work.push_back(latest); !work.empty();) {
      Block block = work.back();
      work.pop_back();
      if (!leaves_dirty(block)) continue;
      for (Block next : function_->successors(block))
        if (!std::exchange(enters_with_dirty_uppers_[next], 1) && next <= latest) work.push_back(next);
    }
  }
}

void Emitter::clean_uppers() {
  if (std::exchange(has_dirty_uppers_, false)) encoder_.emit(Mnemonic::vzeroupper);
}

void Emitter::emit_call(const Instruction& instruction) {
  clean_uppers();
  if (regalloc::CommonOpcode(instruction.opcode) == regalloc::CommonOpcode::call_record) {
    as_one_jump([&] { encoder_.emit(Mnemonic::call, memory(system_v.record, 0)); });
  } else {
    if (module_[(*source_)[instruction.origin].callee()].variadic)
      encoder_.emit(Mnemonic::mov, in(rax, 4), number(instruction.variant));
    as_one_jump([&] { encoder_.call(object::Symbol(instruction.immediate)); });
  }
  recorder_.note_site(encoder_.offset(), recorder_.site_of(instruction.origin));
  flags_.kind = KnownFlags::nothing;
}

void Emitter::emit_allocate(const Instruction& instruction, Arguments arguments) {
  Argument object = arguments[0];
  Argument next = arguments[1];
  uint32_t run = uint32_t(instruction.immediate);
  Argument cursor = memory(RelocationKind::x86_thread_offset, symbols_.thread, abi::cursor_offset(run));
  encoder_.emit(Mnemonic::mov, object, cursor);
  encoder_.emit(Mnemonic::lea, next, memory(object.reg, instruction.displacement));
  as_one_jump([&] {
    encoder_.emit(Mnemonic::cmp, next,
                  memory(RelocationKind::x86_thread_offset, symbols_.thread, abi::limit_offset(run)));
    add_rare_path(instruction, Flags::a);
  });
  RarePath& refill = rare_paths_.back();
  refill.site = recorder_.site_of(instruction.origin);
  encoder_.emit(Mnemonic::mov, cursor, next);
  jumps_.bind(refill.resume = jumps_.make_label());
}

Emitter::RarePath& Emitter::add_rare_path(const Instruction& instruction, Flags flags) {
  Label start = jumps_.make_label();
  jumps_.jump_if(flags, start);
  return rare_paths_.emplace_back(RarePath{&instruction, start, Label::none, framed_, {}});
}

void Emitter::emit_rare_path(const RarePath& path) {
  const Instruction& instruction = *path.instruction;
  jumps_.bind(path.start);
  assume_frame(path.framed);
  recorder_.note_line(encoder_.offset(), instruction.origin);
  if (Form(instruction.opcode) == Form::check) {
    recorder_.note_site(encoder_.offset(), path.site);
    return encoder_.emit(Mnemonic::ud2);
  }

  Arguments arguments = arguments_of(instruction);
  if (Form(instruction.opcode) == Form::allocate) {
    // The word on top of the stack takes the run's index in and brings the object out.
    bool pads = is_aligned_for_call(depth_);
    if (pads) push(in(rax));
    push(number(instruction.immediate));
    if (function_->widest_vector > 16) encoder_.emit(Mnemonic::vzeroupper);
    encoder_.call(symbols_.refill);
    recorder_.note_site(encoder_.offset(), path.site);
    pop(arguments[0].reg);
    if (pads) pop(arguments[1].reg);
  } else {
    // The conversion gave the most negative integer: that stays for a negative double, and is inverted for a positive.
    Label is_number = jumps_.make_label();
    make_constant(scratch_vector, {});
    encoder_.emit(Mnemonic::ucomisd, arguments[1], in(scratch_vector));
    jumps_.jump_if(Flags::np, is_number);
    encoder_.emit(Mnemonic::mov, arguments[0].with_size(4), number(0));
    jumps_.bind(is_number);
    jumps_.jump_if(Flags::be, path.resume);
    encoder_.emit(Mnemonic::bit_not, arguments[0]);
  }
  jumps_.jump(path.resume);
}

object::FunctionCode Emitter::emit_refill() {
  recorder_.start(nullptr, symbols_.refill);
  encoder_.restart();
  depth_ = saved_now_ = 0;
  RegisterSet general = registers_.caller_saved() & RegisterSet::of(regalloc::Bank::general);
  RegisterSet vectors = registers_.caller_saved() - general;
  auto slot_of = [](Register reg) { return memory(rsp, 8 * encoding_of(reg)); };

  // No vector is live across an allocation, so it is enough to keep the doubles.
  for (Register reg : general) push(in(reg));
  uint32_t vector_bytes = 8 * (uint32_t(encoding_of(vectors.last())) + 1);
  if (!is_aligned_for_call(depth_ + vector_bytes)) vector_bytes += 8;
  adjust_stack(vector_bytes);
  for (Register reg : vectors) copy(slot_of(reg), in(reg));

  Argument exchanged = memory(rsp, depth_ + 8);
  encoder_.emit(Mnemonic::mov, in(rdi), exchanged);
  encoder_.call(symbols_.alloc_slow);
  recorder_.note_site(encoder_.offset(), {});
  encoder_.emit(Mnemonic::mov, exchanged, in(rax));

  for (Register reg : vectors) copy(in(reg), slot_of(reg));
  adjust_stack(-int64_t(vector_bytes));
  for (; !general.empty(); general -= general.last()) pop(general.last());
  encoder_.emit(Mnemonic::ret);
  recorder_.code().bytes.assign(encoder_.bytes().begin(), encoder_.bytes().end());
  return recorder_.code();
}

}  // namespace c0n::x86
