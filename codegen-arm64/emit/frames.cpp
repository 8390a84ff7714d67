// Prologues, calls, thunks, and the rare paths at a function's end.
//
// From the top down a frame holds the record of x29 and x30, the saved registers, and the locals. The record is pushed
// by one instruction, so the return address can be found wherever the stack overflows.
#include "codegen-arm64/emit/emitter.h"
#include "runtime/abi.h"

namespace c0n::arm64 {
namespace {

using regalloc::Bank;

constexpr uint32_t stack_alignment = 16;
constexpr RegisterSet record = frame_pointer | link_register;
constexpr uint32_t record_bytes = 16;
constexpr uint32_t record_bits = 0b11;  // the first two of FunctionCode::saved_registers

constexpr uint32_t aligned(uint32_t bytes) { return (bytes + stack_alignment - 1) & -stack_alignment; }
constexpr uint32_t saved_size(Register reg) { return bank_of(reg) == Bank::general ? 8 : 16; }
constexpr uint32_t saved_bytes(RegisterSet registers) {
  return aligned(uint32_t(registers.count()) * saved_size(registers.first()));
}
constexpr RegisterSet without_first_two(RegisterSet registers) {
  registers -= registers.first();
  return registers - registers.first();
}

void list_saved(object::FunctionCode& code, RegisterSet registers, uint32_t depth) {
  for (Register reg : registers) code.saved_registers.push_back({uint8_t(reg), std::exchange(depth, depth - 8)});
}

}  // namespace

void Emitter::plan_frame() {
  RegisterSet saved = function_->frame.saved;
  list_saved(recorder_.code(), record, record_bytes);
  list_saved(recorder_.code(), saved, record_bytes + saved_bytes(saved));
  local_bytes_ = aligned(function_->frame.local_bytes);
  thunk_bytes_ = 0;
}

// For code that is reached by a jump.
void Emitter::assume_frame(bool framed) {
  if (framed == framed_) return;
  RegisterSet saved = function_->frame.saved;
  framed_ = framed;
  depth_ = framed ? record_bytes + saved_bytes(saved) + local_bytes_ : 0;
  saved_now_ = framed ? (1U << (saved | record).count()) - 1 : 0;
  note_frame();
}

void Emitter::set_frame(bool framed) {
  if (framed == framed_) return;
  RegisterSet saved = function_->frame.saved;
  if (framed) {
    push_record();
    push(saved);
    grow_stack(local_bytes_);
    return assume_frame(true);
  }
  grow_stack(-int64_t(local_bytes_));
  saved_now_ = record_bits;
  pop(saved);
  pop_record();
  framed_ = false;
}

// Or shrinks it. A large frame is touched on the way down, so that it cannot step over the guard.
void Emitter::grow_stack(int64_t bytes) {
  for (int64_t rest = std::abs(bytes); rest > 0;) {
    int64_t piece = std::min<int64_t>(is_arithmetic_immediate(rest) ? rest : rest & ~0xFFF, abi::stack_probe_interval);
    rest -= piece;
    put(bytes > 0 ? Mnemonic::sub : Mnemonic::add, in(sp), in(sp), immediate(piece));
    depth_ = uint32_t(bytes > 0 ? depth_ + piece : depth_ - piece);
    assert(depth_ % stack_alignment == 0);
    note_frame();
    if (bytes > 0 && piece == abi::stack_probe_interval) put(Mnemonic::str, in(zero_register), memory(sp, 0));
  }
}

// The registers are of one bank, and the lowest goes to the lowest address.
void Emitter::push(RegisterSet registers) {
  if (registers.empty()) return;
  transfer(Mnemonic::str, Mnemonic::stp, registers,
           memory(sp, -int64_t(saved_bytes(registers)), 0, Argument::pre_indexed));
  depth_ += saved_bytes(registers);
  note_frame();
  int64_t offset = 0;
  while (!(registers = without_first_two(registers)).empty())
    transfer(Mnemonic::str, Mnemonic::stp, registers, memory(sp, offset += 2 * saved_size(registers.first())));
}

void Emitter::pop(RegisterSet registers) {
  if (registers.empty()) return;
  int64_t offset = 0;
  for (RegisterSet rest = without_first_two(registers); !rest.empty(); rest = without_first_two(rest))
    transfer(Mnemonic::ldr, Mnemonic::ldp, rest, memory(sp, offset += 2 * saved_size(rest.first())));
  transfer(Mnemonic::ldr, Mnemonic::ldp, registers, memory(sp, saved_bytes(registers), 0, Argument::post_indexed));
  depth_ -= saved_bytes(registers);
  note_frame();
}

// Of the first two registers, or the only one.
void Emitter::transfer(Mnemonic single, Mnemonic pair, RegisterSet registers, Argument place) {
  Argument first = in(registers.first(), saved_size(registers.first()));
  if (registers.count() == 1) return put(single, first, place);
  put(pair, first, in((registers - first.reg).first(), first.size), place);
}

void Emitter::push_record() {
  saved_now_ = record_bits;
  push(record);
  put(Mnemonic::mov, in(frame_pointer), in(sp));
}

void Emitter::pop_record() {
  saved_now_ = 0;
  pop(record);
}

void Emitter::call(object::Symbol callee, const object::Site& site) {
  recorder_.code().relocations.push_back({encoder_.offset(), object::RelocationKind::arm_call, callee});
  encoder_.call_symbol();
  recorder_.note_site(encoder_.offset(), site);
}

void Emitter::emit_call(const Instruction& instruction) {
  comparison_.reset();
  object::Site site = recorder_.site_of(instruction.origin);
  if (regalloc::CommonOpcode(instruction.opcode) == regalloc::CommonOpcode::call)
    return call(object::Symbol(instruction.immediate), site);
  put(Mnemonic::ldr, in(scratch), memory(convention_.record, 0));
  put(Mnemonic::blr, in(scratch));
  recorder_.note_site(encoder_.offset(), site);
}

// C may have anything in x28, and wants it back. The thunk stands in front of the function's own code and calls it.
void Emitter::emit_entry_thunk() {
  RegisterSet parameters;
  regalloc::ArgumentPlaces places(convention_);
  for (ir::Type type : source_->parameters) parameters |= places.next(type).reg;
  RegisterSet vectors = parameters & RegisterSet::of(Bank::vector);

  push_record();
  saved_now_ |= 1U << recorder_.code().saved_registers.size();
  push(thread_register);
  list_saved(recorder_.code(), thread_register, thunk_bytes_ = depth_);
  push(parameters - vectors);
  push(vectors);
  call(symbols_.current_thread, {});
  copy(thread_register, convention_.general_result);
  pop(vectors);
  pop(parameters - vectors);
  encoder_.branch({Test::call}, Label(Block::entry));
  recorder_.note_site(encoder_.offset(), {});
  saved_now_ = record_bits;
  pop(thread_register);
  pop_record();
  put(Mnemonic::ret, in(link_register));
}

void Emitter::emit_allocate(const Instruction& instruction) {
  auto [object, run, size, unused] = step_of(instruction).arguments;
  static_assert(abi::limit_offset(0) == abi::cursor_offset(0) + 8);
  int64_t cursor = abi::cursor_offset(uint32_t(run.number));
  put(Mnemonic::ldp, object, in(address_scratch), memory(thread_register, cursor));
  put(Mnemonic::add, in(scratch), object, size);
  put(Mnemonic::cmp, in(scratch), in(address_scratch));
  RarePath& refill = add_rare_path(instruction, {Test::by_flags, Flags::hi});
  put(Mnemonic::str, in(scratch), memory(thread_register, cursor));
  resume_here(refill);
}

Emitter::RarePath& Emitter::add_rare_path(const Instruction& instruction, Test test) {
  rare_paths_.push_back(
      {&instruction, encoder_.make_label(), Label::none, framed_, recorder_.site_of(instruction.origin)});
  encoder_.branch(test, rare_paths_.back().start);
  return rare_paths_.back();
}

void Emitter::resume_here(RarePath& path) {
  encoder_.bind(path.resume = encoder_.make_label());
  comparison_.reset();
}

void Emitter::emit_rare_path(const RarePath& path) {
  encoder_.bind(path.start);
  assume_frame(path.framed);
  recorder_.note_line(encoder_.offset(), path.instruction->origin);
  comparison_.reset();
  Form form = Form(path.instruction->opcode);
  if (form == Form::allocate) return emit_refill_call(path);
  if (form == Form::check_if_negative) encoder_.branch(emit_test(*path.instruction), path.resume);
  recorder_.note_site(encoder_.offset(), path.site);
  put(Mnemonic::udf, immediate(0));
}

// A scratch register takes the run's index in and brings the object out.
void Emitter::emit_refill_call(const RarePath& path) {
  auto [object, run, size, unused] = step_of(*path.instruction).arguments;
  if (!framed_) push_record();
  make_number(address_scratch, run.number);
  call(symbols_.refill, path.site);
  copy(object.reg, address_scratch);
  if (!framed_) pop_record();
  encoder_.branch({}, path.resume);
}

object::FunctionCode Emitter::emit_refill() {
  recorder_.start(nullptr, symbols_.refill);
  encoder_.restart(0);
  list_saved(recorder_.code(), record, record_bytes);
  depth_ = 0;
  RegisterSet vectors = convention_.registers.caller_saved() & RegisterSet::of(Bank::vector);
  RegisterSet general = convention_.registers.caller_saved() - vectors;

  push_record();
  push(general);
  push(vectors);
  copy(general_arguments[0], address_scratch);
  call(symbols_.alloc_slow, {});
  copy(address_scratch, convention_.general_result);
  pop(vectors);
  pop(general);
  pop_record();
  put(Mnemonic::ret, in(link_register));
  recorder_.code().bytes.assign(encoder_.bytes().begin(), encoder_.bytes().end());
  return recorder_.code();
}

}  // namespace c0n::arm64
