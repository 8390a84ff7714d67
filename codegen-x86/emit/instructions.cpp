// What each form stands for. The allocator only hints at tied registers, so the copies that x86 needs are made here.
#include <algorithm>

#include "codegen-x86/emit/emitter.h"

namespace c0n::x86 {
namespace {

using regalloc::CommonOpcode;

bool describes_its_result(Mnemonic mnemonic) { return mnemonic <= Mnemonic::neg; }
bool keeps_flags(Mnemonic mnemonic) { return mnemonic >= Mnemonic::shlx && mnemonic <= Mnemonic::lea; }

abi::Operand describe(const Argument& argument) {
  abi::Operand operand{int32_t(argument.number), abi::Operand::unknown, 0};
  if (argument.kind == Argument::immediate) {
    operand.kind = abi::Operand::constant;
  } else if (argument.reg != Register::none && !argument.is_vector_register() && argument.index == Register::none) {
    operand.kind = argument.kind == Argument::in_memory ? abi::Operand::in_memory : abi::Operand::in_register;
    operand.hardware_register = encoding_of(argument.reg) & 31;
  }
  return operand;
}

}  // namespace

void Emitter::emit_instruction(const Instruction& instruction) {
  switch (CommonOpcode(instruction.opcode)) {
    case CommonOpcode::nothing: return;
    case CommonOpcode::jump:
      set_frame(function_->blocks[block_].framed_on_exit);
      return jump_to(function_->successors(block_)[0]);
    case CommonOpcode::ret:
      clean_uppers();
      set_frame(false);
      return as_one_jump([&] { encoder_.emit(Mnemonic::ret); });
    case CommonOpcode::stop: return encoder_.emit(Mnemonic::ud2);
    case CommonOpcode::call:
    case CommonOpcode::call_record: return emit_call(instruction);
    default: break;
  }

  Mnemonic mnemonic = Mnemonic(instruction.variant);
  Arguments arguments = arguments_of(instruction);
  has_dirty_uppers_ |= is_wide(instruction);
  switch (Form(instruction.opcode)) {
    case Form::either_order:
      if (arguments[1].kind == Argument::in_memory) std::swap(arguments[1], arguments[2]);
      [[fallthrough]];
    case Form::plain:
      note_fault(instruction);
      encoder_.emit(mnemonic, arguments);
      if (keeps_flags(mnemonic)) return forget_flags_about(arguments[0].reg);
      break;
    case Form::store:
      if (arguments[0].kind != Argument::in_memory) std::swap(arguments[0], arguments[1]);
      note_fault(instruction);
      encoder_.emit(mnemonic, arguments);
      if (keeps_flags(mnemonic) && flags_.left.kind != Argument::in_memory && flags_.right.kind != Argument::in_memory)
        return;
      break;
    case Form::shift: arguments[2].size = 1; [[fallthrough]];
    case Form::tied:
    case Form::commutative: return emit_arithmetic(instruction, arguments);
    case Form::merging:
    case Form::clearing: emit_scalar_double(instruction, arguments); break;
    case Form::divide: emit_divide(instruction, arguments.back()); break;
    case Form::wide_multiply:
      note_fault(instruction);
      encoder_.emit(mnemonic, arguments);
      break;
    case Form::truncate:
      // Only the most negative integer overflows here, and that is what a double out of range becomes.
      encoder_.emit(mnemonic, arguments);
      encoder_.emit(Mnemonic::cmp, arguments[0], number(1));
      jumps_.bind(add_rare_path(instruction, Flags::o).resume = jumps_.make_label());
      break;
    case Form::branch: return emit_branch(instruction, arguments);
    case Form::check: return as_one_jump([&] { emit_check(instruction, arguments); });
    case Form::set: return emit_set(instruction, arguments);
    case Form::count: emit_count(instruction, arguments); break;
    case Form::select: return emit_select(instruction, arguments);
    case Form::masked_store: std::swap(arguments[0], arguments[1]); [[fallthrough]];
    case Form::to_mask:
    case Form::from_mask:
    case Form::combine_masks:
    case Form::masked:
    case Form::gather:
    case Form::zero_masked: emit_with_mask(instruction, arguments); break;
    case Form::table_jump:
      encoder_.emit(Mnemonic::mov, arguments[0].with_size(4), memory(arguments[1].reg, arguments[3].reg, 4, 4));
      encoder_.emit(Mnemonic::add, arguments[0], arguments[2]);
      as_one_jump([&] { encoder_.emit(Mnemonic::jmp, arguments[0]); });
      break;
    case Form::allocate: emit_allocate(instruction, arguments); break;
    case Form::clear_object:
      encoder_.emit(Mnemonic::lea, in(rdi), arguments[0]);
      encoder_.emit(Mnemonic::mov, in(rcx, 4), number(instruction.immediate));
      encoder_.emit(Mnemonic::bit_xor, in(rax, 4), in(rax, 4));
      encoder_.repeat();
      encoder_.emit(Mnemonic::stos, memory(rdi, 0), in(rax));
      break;
    case Form::atomic:
    case Form::compare_exchange: emit_atomic(instruction, arguments); break;
  }
  flags_.kind = KnownFlags::nothing;
}

void Emitter::emit_arithmetic(const Instruction& instruction, Arguments arguments) {
  Mnemonic mnemonic = Mnemonic(instruction.variant);
  Argument result = arguments[0];
  if (!arguments[1].is(result.reg) && arguments.size() == 3) {
    if (add_with_lea(mnemonic, arguments)) return forget_flags_about(result.reg);
    // The first input's copy must not destroy the second. With a free choice, a load is better than a copy.
    bool prefers_second =
        arguments[2].reads(result.reg) || (arguments[2].kind == Argument::in_memory && arguments[2].size <= 8);
    if (Form(instruction.opcode) == Form::commutative && prefers_second) {
      std::swap(arguments[1], arguments[2]);
      note_fault(instruction);
      copy(result, arguments[1]);
      encoder_.emit(mnemonic, result, arguments[2]);
      flags_ = {describes_its_result(mnemonic) ? KnownFlags::result : KnownFlags::nothing, Mnemonic::cmp, result,
                number(0)};
      return;
    }
  }
  copy(result, arguments[1]);
  arguments[1] = result;
  if (mnemonic == Mnemonic::shl && arguments[2] == number(1)) {
    mnemonic = Mnemonic::add;
    arguments[2] = result;
  }
  note_fault(instruction);
  encoder_.emit(mnemonic, arguments.subspan(1));
  flags_ = {describes_its_result(mnemonic) ? KnownFlags::result : KnownFlags::nothing, Mnemonic::cmp, result,
            number(0)};
}

// Saves the copy where the result has a register of its own.
bool Emitter::add_with_lea(Mnemonic mnemonic, Arguments arguments) {
  const Argument& first = arguments[1];
  const Argument& second = arguments[2];
  if (first.kind != Argument::in_register || second.is(arguments[0].reg)) return false;
  Argument sum;
  if (mnemonic == Mnemonic::add && second.kind == Argument::in_register)
    sum = memory(first.reg, second.reg, 1, 8);
  else if (mnemonic == Mnemonic::add && second.kind == Argument::immediate)
    sum = memory(first.reg, second.number);
  else if (mnemonic == Mnemonic::sub && second.kind == Argument::immediate && second.number != INT32_MIN)
    sum = memory(first.reg, -second.number);
  else if (mnemonic == Mnemonic::shl && second == number(1))
    sum = memory(first.reg, first.reg, 1, 8);
  else
    return false;
  encoder_.emit(Mnemonic::lea, arguments[0], sum);
  return true;
}

// These keep the upper half of a register, so they are given one that nothing has to be waited for.
void Emitter::emit_scalar_double(const Instruction& instruction, Arguments arguments) {
  Argument result = arguments[0];
  Argument upper_half = result;
  if (Form(instruction.opcode) == Form::clearing) {
    make_constant(result.reg, {});
  } else if (has_avx_) {
    upper_half = arguments[1];
  } else {
    copy(result, arguments[1]);
    arguments[1] = result;
  }
  note_fault(instruction);
  if (!has_avx_) return encoder_.emit(Mnemonic(instruction.variant), arguments);
  std::array<Argument, 4> widened = {result, upper_half, arguments[1], arguments.back()};
  encoder_.emit(Mnemonic(instruction.variant), std::span(widened).first(arguments.size() + 1));
}

void Emitter::emit_divide(const Instruction& instruction, const Argument& divisor) {
  Argument low = in(rax, instruction.size);
  Argument high = in(rdx, instruction.size);
  encoder_.emit(instruction.size == 8 ? Mnemonic::cqo : Mnemonic::cdq, high, low);
  if (instruction.access != ir::Value::none) {
    object::Site site = recorder_.site_of(instruction.access);
    site.is_wide = instruction.size == 8;
    site.first = describe(low);
    site.second = describe(divisor);
    recorder_.note_site(encoder_.offset(), site);
  }
  encoder_.emit(Mnemonic::idiv, high, low, divisor);
}

// The test under which the comparison holds, if the flags already say as much.
std::optional<Flags> Emitter::known_test(const Instruction& instruction, Arguments arguments) const {
  if (flags_.kind == KnownFlags::nothing || (instruction.shape & base_mask) != 0) return {};
  Flags test = Flags(instruction.condition);
  if (flags_.left != arguments[arguments.size() - 2] || flags_.right != arguments.back()) return {};
  if (flags_.mnemonic != Mnemonic(instruction.variant)) return {};
  if (flags_.kind == KnownFlags::comparison || test == Flags::e || test == Flags::ne) return test;
  if (test == Flags::l || test == Flags::ge) return test == Flags::l ? Flags::s : Flags::ns;
  return {};
}

// Sets the flags if it must, and gives the test under which the comparison holds.
Flags Emitter::emit_comparison(const Instruction& instruction, Arguments arguments) {
  if (std::optional<Flags> test = known_test(instruction, arguments)) return *test;
  Mnemonic mnemonic = Mnemonic(instruction.variant);
  Argument left = arguments[arguments.size() - 2];
  Argument right = arguments.back();
  flags_ = {KnownFlags::comparison, mnemonic, left, right};
  note_fault(instruction);
  if (mnemonic == Mnemonic::test && right.kind == Argument::in_memory) std::swap(left, right);
  if (mnemonic == Mnemonic::cmp && left.kind == Argument::in_register && right == number(0))
    encoder_.emit(Mnemonic::test, left, left);
  else
    encoder_.emit(mnemonic, left, right);
  return Flags(instruction.condition);
}

void Emitter::emit_branch(const Instruction& instruction, Arguments arguments) {
  auto [taken, other, is_negated] = plan_branch();
  as_one_jump([&] {
    Flags flags = emit_comparison(instruction, arguments);
    jumps_.jump_if(is_negated ? negated(flags) : flags, label_of(taken));
  });
  jump_to(other);
}

void Emitter::emit_check(const Instruction& instruction, Arguments arguments) {
  object::Site& site = add_rare_path(instruction, negated(emit_comparison(instruction, arguments))).site;
  site = recorder_.site_of(instruction.origin);
  site.is_wide = instruction.source_size == 8;
  bool swapped = instruction.shape & is_swapped;
  site.first = describe(arguments[swapped]);
  site.second = describe(arguments[!swapped]);
}

void Emitter::emit_set(const Instruction& instruction, Arguments arguments) {
  Argument result = arguments[0];
  // Clearing the result beforehand keeps it off the comparison's critical path.
  bool clears_first =
      !arguments[1].reads(result.reg) && !arguments[2].reads(result.reg) && !known_test(instruction, arguments);
  if (clears_first) {
    encoder_.emit(Mnemonic::bit_xor, result, result);
    flags_.kind = KnownFlags::nothing;
  }
  encoder_.set_if(emit_comparison(instruction, arguments), result.reg);
  if (!clears_first) encoder_.emit(Mnemonic::movzx, result, result.with_size(1));
  forget_flags_about(result.reg);
}

void Emitter::emit_count(const Instruction& instruction, Arguments arguments) {
  Flags test = Flags(instruction.condition);
  Argument bound = arguments[3];
  if (test != Flags::b && test != Flags::ae) ++bound.number;
  note_fault(instruction);
  encoder_.emit(Mnemonic::cmp, arguments[2], bound);
  copy(arguments[0], arguments[1]);
  if (test == Flags::b || test == Flags::be || test == Flags::e)
    return encoder_.emit(Mnemonic::adc, arguments[0], number(0));
  encoder_.emit(Mnemonic::sbb, arguments[0], number(-1));
}

void Emitter::emit_select(const Instruction& instruction, Arguments arguments) {
  Flags flags = emit_comparison(instruction, arguments);
  Argument result = arguments[0];
  Argument chosen = arguments[1];
  Argument otherwise = arguments[2];
  if (chosen.is(result.reg)) {
    std::swap(chosen, otherwise);
    flags = negated(flags);
  }
  copy(result, otherwise);
  if (result.is_vector_register()) {
    Label done = jumps_.make_label();
    jumps_.jump_if(negated(flags), done);
    copy(result, chosen);
    jumps_.bind(done);
  } else {
    encoder_.move_if(flags, result, chosen);
  }
  forget_flags_about(result.reg);
}

void Emitter::emit_with_mask(const Instruction& instruction, Arguments arguments) {
  Mnemonic mnemonic = Mnemonic(instruction.variant);
  Argument own = mask(instruction.condition);
  note_fault(instruction);
  switch (Form form = Form(instruction.opcode)) {
    case Form::to_mask: {
      std::array<Argument, 4> all = {own};
      std::copy(arguments.begin(), arguments.end(), all.begin() + 1);
      return encoder_.emit(mnemonic, std::span(all).first(arguments.size() + 1));
    }
    case Form::from_mask: return encoder_.emit(mnemonic, arguments[0], own);
    case Form::combine_masks:
      if (instruction.immediate == 0) return encoder_.emit(mnemonic, own, mask(instruction.scale));
      return encoder_.emit(mnemonic, own, mask(instruction.scale), mask(uint8_t(instruction.immediate)));
    case Form::gather: {
      Argument lanes = memory(arguments[1].reg, arguments[2].reg, instruction.scale, instruction.source_size);
      lanes.number = instruction.displacement;
      if (instruction.condition != first_mask) encoder_.emit(Mnemonic::kmovw, mask(first_mask), own);
      make_constant(arguments[0].reg, {});
      encoder_.mask_by(first_mask, false);
      return encoder_.emit(mnemonic, arguments[0], lanes);
    }
    default: encoder_.mask_by(instruction.condition, form == Form::zero_masked); encoder_.emit(mnemonic, arguments);
  }
}

void Emitter::emit_atomic(const Instruction& instruction, Arguments arguments) {
  Mnemonic mnemonic = Mnemonic(instruction.variant);
  Argument result = arguments[0];
  copy(result, arguments[1]);
  if (mnemonic != Mnemonic::xchg) encoder_.lock();
  if (mnemonic != Mnemonic::cmpxchg) return encoder_.emit(mnemonic, arguments.back(), result);
  encoder_.emit(mnemonic, arguments.back(), arguments[2], result);
  encoder_.set_if(Flags::e, result.reg);
  encoder_.emit(Mnemonic::movzx, result.with_size(4), result.with_size(1));
}

}  // namespace c0n::x86
