// Blocks, and what each form stands for.
#include "codegen-arm64/emit/emitter.h"

namespace c0n::arm64 {
namespace {

using regalloc::CommonOpcode;

abi::Operand describe(const Argument& argument, int sign = 1) {
  if (argument.kind == Argument::immediate) return {int32_t(sign * argument.number), abi::Operand::constant, 0};
  if (argument.kind != Argument::in_register || argument.is_vector_register()) return {};
  return {0, abi::Operand::in_register, uint8_t(encoding_of(argument.reg) & 31)};
}

}  // namespace

object::FunctionCode Emitter::emit_function(ir::FunctionId id, const regalloc::Function& function) {
  do emit_body(id, function);
  while (!encoder_.finish());
  script_.steps.clear();
  script_.tests.clear();
  recorder_.code().bytes.assign(encoder_.bytes().begin(), encoder_.bytes().end());
  recorder_.copy_pool(function, [&](Block block) { return encoder_.offset_of(Label(block)); });
  return recorder_.code();
}

void Emitter::emit_body(ir::FunctionId id, const regalloc::Function& function) {
  start_function(id, function);
  encoder_.restart(function_->blocks.size());
  plan_frame();
  // The runtime calls `main` with x28 in place.
  if (source_->linkage == ir::Linkage::entry && id != module_.main) emit_entry_thunk();
  for (size_t position = 0; position < function_->layout.size(); ++position) emit_block(position);
  for (const RarePath& path : rare_paths_) emit_rare_path(path);
}

void Emitter::emit_block(size_t position) {
  if (!enter_block(position)) comparison_.reset();
  const regalloc::BlockData& block = function_->blocks[block_];
  encoder_.bind(Label(block_));
  assume_frame(block.framed_on_entry);
  set_frame(block.framed);
  for (uint32_t index = block.instructions.begin; index < block.instructions.end; ++index) {
    recorder_.note_line(encoder_.offset(), function_->instructions[index].origin);
    emit_moves(function_->moves_before(index));
    emit_instruction(function_->instructions[index]);
  }
}

void Emitter::emit_instruction(const Instruction& instruction) {
  switch (CommonOpcode(instruction.opcode)) {
    case CommonOpcode::nothing: return;
    case CommonOpcode::jump:
      set_frame(function_->blocks[block_].framed_on_exit);
      return jump_to(function_->successors(block_)[0]);
    case CommonOpcode::ret: set_frame(false); return put(Mnemonic::ret, in(link_register));
    case CommonOpcode::stop: return put(Mnemonic::udf, immediate(0));
    case CommonOpcode::call:
    case CommonOpcode::call_record: return emit_call(instruction);
    default: break;
  }
  switch (Form(instruction.opcode)) {
    case Form::plain: return emit_steps(instruction);
    case Form::branch: return emit_branch(emit_test(instruction));
    case Form::check: return emit_check(instruction);
    case Form::check_if_negative: {
      Argument divisor = step_of(instruction).arguments[0];
      RarePath& path = add_rare_path(
          instruction, {Test::by_bit, Flags::ne, divisor.reg, divisor.size, uint8_t(8 * divisor.size - 1)});
      path.site.is_wide = divisor.size == 8;
      return resume_here(path);
    }
    case Form::address: {
      auto [result, address, unused, also_unused] = step_of(instruction).arguments;
      return add_number(result.reg, address.reg, address.number);
    }
    case Form::accumulate: {
      Step step = step_of(instruction);
      auto [result, sum, left, right] = step.arguments;
      copy(result.reg, sum.reg);
      return put(step.mnemonic, result, left, right);
    }
    case Form::blend: return emit_blend(step_of(instruction));
    case Form::allocate: return emit_allocate(instruction);
    case Form::clear: return emit_clear(step_of(instruction));
  }
}

Register Emitter::register_for(Register stand_in, const Instruction& instruction) const {
  uint32_t number = uint32_t(stand_in);
  if (stand_in == Register::none || number < first_result) return stand_in;
  size_t position = number < first_use ? number - first_result : number - first_use + instruction.size;
  return function_->operands(instruction)[position].reg;
}

Step Emitter::step_of(const Instruction& instruction, uint32_t number) const {
  Step step = script_.steps[uint32_t(instruction.immediate) + number];
  for (Argument& argument : step.arguments) {
    if (argument.reg == stack_objects || argument.reg == stack_parameters) {
      argument.number += argument.reg == stack_objects ? function_->frame.outgoing_bytes : depth_ + thunk_bytes_;
      argument.reg = sp;
    }
    argument.reg = register_for(argument.reg, instruction);
    argument.index = register_for(argument.index, instruction);
  }
  return step;
}

// An access that may fault is the first step.
void Emitter::emit_steps(const Instruction& instruction) {
  for (uint32_t number = 0; number < instruction.variant; ++number) {
    Step step = within_reach(step_of(instruction, number));
    if (number == 0) note_access(encoder_.offset(), instruction);
    put(step);
  }
}

Test Emitter::emit_test(const Instruction& instruction) {
  emit_steps(instruction);
  Test test = script_.tests[uint32_t(instruction.displacement)];
  test.reg = register_for(test.reg, instruction);
  return test;
}

void Emitter::emit_branch(Test test) {
  auto [taken, other, is_negated] = plan_branch();
  encoder_.branch(is_negated ? negated(test) : test, label_of(taken));
  jump_to(other);
}

void Emitter::emit_check(const Instruction& instruction) {
  Test test = emit_test(instruction);
  object::Site& site = add_rare_path(instruction, negated(test)).site;
  Step comparison =
      instruction.variant > 0 ? step_of(instruction) : Step{Mnemonic::cmp, {in(test.reg, test.size), immediate(0)}};
  site.is_wide = comparison.arguments[0].size == 8;
  if (instruction.variant > 1) return;
  site.first = describe(comparison.arguments[0]);
  site.second = describe(comparison.arguments[1], comparison.mnemonic == Mnemonic::cmn ? -1 : 1);
  if (instruction.shape != 0) std::swap(site.first, site.second);
}

// There is an instruction for each of the three inputs that the result may replace.
void Emitter::emit_blend(const Step& step) {
  auto [result, mask, if_set, if_clear] = step.arguments;
  if (result == if_clear) return put(Mnemonic::bit, result, if_set, mask);
  if (result == if_set) return put(Mnemonic::bif, result, if_clear, mask);
  copy(result.reg, mask.reg);
  put(Mnemonic::bsl, result, if_set, if_clear);
}

void Emitter::emit_clear(const Step& step) {
  constexpr int64_t pair_size = 16;
  Argument rest = in(address_scratch);
  add_number(scratch, step.arguments[0].reg, step.arguments[0].number);
  make_number(rest.reg, step.arguments[1].number);
  Label again = encoder_.make_label();
  encoder_.bind(again);
  put(Mnemonic::stp, in(zero_register), in(zero_register),
      memory(scratch, pair_size, pair_size, Argument::post_indexed));
  put(Mnemonic::sub, rest, rest, immediate(pair_size));
  encoder_.branch({Test::by_value, Flags::ne, rest.reg}, again);
}

void Emitter::jump_to(Block block) {
  if (!is_next(block)) encoder_.branch({}, label_of(block));
}

// Leaves out a comparison whose outcome is still in the flags. Only the first two arguments are ever written.
void Emitter::put(const Step& step) {
  if (step.mnemonic <= Mnemonic::fcmp) {
    if (comparison_ == step) return;
    comparison_ = step;
  } else if (step.mnemonic <= Mnemonic::ccmn) {
    comparison_.reset();
  } else if (comparison_ && !is_store(step.mnemonic)) {
    auto is_compared = [&](const Argument& written) {
      return written.reg == comparison_->arguments[0].reg || written.reg == comparison_->arguments[1].reg;
    };
    bool writes_second = step.mnemonic >= Mnemonic::ldp;
    if (is_compared(step.arguments[0]) || (writes_second && is_compared(step.arguments[1]))) comparison_.reset();
  }
  encoder_.emit(step);
}

}  // namespace c0n::arm64
