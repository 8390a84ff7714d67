// Sends each instruction to its patterns, and names the arguments of machine instructions.
#include "codegen-x86/select/selector.h"

namespace c0n::x86 {

using ir::Op;
using ir::Type;

void Selector::select(Value value) {
  const ir::Instruction& instruction = at(value);
  switch (instruction.op) {
    case Op::load: return select_load(instruction);
    case Op::store: return select_store(instruction);
    case Op::address: emit(Mnemonic::lea, 8, {result()}); return add_address(address_of(value));
    case Op::publish: return;  // x86 keeps stores in order
    case Op::atomic_load:
    case Op::atomic_store:
    case Op::atomic_add:
    case Op::atomic_cas: return select_atomic(instruction);
    case Op::allocate: return select_allocate(instruction);
    case Op::stack_object: return select_stack_object(instruction);
    case Op::check: return select_check(instruction);
    case Op::branch: emit(Form::branch, Mnemonic::cmp, 0, {}); return add_comparison(comparison_of(instruction, true));
    case Op::table_jump: return select_table_jump(instruction);
    case Op::gather: return select_gather(instruction);
    case Op::load_masked:
    case Op::store_masked: return select_masked_access(instruction);
    case Op::any_lane: return select_any_lane(instruction.inputs[0]);
    case Op::reduce: return select_reduce(instruction);
    default: break;
  }
  if (ir::is_vector(instruction.type)) return select_vector(instruction);
  if (instruction.type == Type::f64) return select_double(instruction);
  select_integer(instruction);
}

Selector::Cost Selector::cost_of_number(regalloc::Bank bank, int64_t bits) const {
  if (bank == regalloc::Bank::vector) return bits == 0 ? Cost::cheap : Cost::pooled;
  return fits_immediate(bits) || bits == uint32_t(bits) ? Cost::cheap : Cost::costly;
}

void Selector::load_parameter(Virtual result, Type type, uint32_t offset) {
  bool is_byte = type == Type::i8;
  Instruction& load =
      emit(is_byte ? Mnemonic::movsx : move_for(type), is_byte ? 4 : ir::size_of(type), {define(result)});
  load.source_size = uint8_t(ir::size_of(type));
  load.shape = from_incoming;
  load.displacement = int32_t(offset);
}

void Selector::store_argument(Value argument, Type, uint32_t offset) {
  Instruction& store = emit(Form::store, move_for(at(argument).type), size_of(argument), {});
  if (std::optional<int32_t> number = immediate(argument))
    add_immediate(*number);
  else
    add_operand(use(value_of(argument)));
  store.shape |= from_outgoing;
  store.displacement = int32_t(offset);
  store.flags |= Instruction::uses_frame;
}

void Selector::widen_from_c(Virtual result, Virtual raw, Type type) {
  Mnemonic mnemonic = type == Type::i8 ? Mnemonic::movsx : Mnemonic::mov;
  emit(mnemonic, 4, {define(result), use(raw, Operand::foldable)}).source_size = uint8_t(ir::size_of(type));
}

regalloc::Instruction& Selector::emit(Form form, Mnemonic mnemonic, uint32_t size,
                                      std::initializer_list<Operand> operands) {
  Instruction& instruction = regalloc::Selector::emit(uint8_t(form), operands);
  instruction.variant = uint16_t(mnemonic);
  instruction.size = instruction.source_size = uint8_t(size);
  return instruction;
}

std::optional<int32_t> Selector::immediate(Value value) const {
  const ir::Instruction& instruction = at(value);
  if (instruction.op != Op::constant || instruction.type == Type::f64 || !fits_immediate(instruction.bits())) return {};
  return int32_t(instruction.bits());
}

// For an instruction that reads no more of its operand than the operand's type holds.
Virtual Selector::low_bits_of(Value value) {
  bool is_low_half = at(value).type == Type::i32 && is_private(value, Op::truncate);
  return value_of(is_low_half ? at(value).inputs[0] : value);
}

void Selector::add_immediate(int64_t number) {
  last_emitted().shape |= has_immediate;
  last_emitted().immediate = int32_t(number);
}

void Selector::add_address(const regalloc::Address& address, unsigned flags) {
  Instruction& instruction = last_emitted();
  instruction.displacement = address.offset;
  Op base = at(address.base).op;
  if (base == Op::stack_object && fits_immediate(int64_t(address.offset) * 2)) {
    value_of(address.base);  // it must still be cleared
    instruction.shape |= from_objects;
    instruction.displacement += object_offset(address.base);
    instruction.flags |= Instruction::uses_frame;
  } else if (base == Op::thread_state && Mnemonic(instruction.variant) != Mnemonic::lea) {
    instruction.shape |= from_thread;
  } else {
    instruction.shape |= from_register;
    add_operand(use(value_of(address.base), flags));
  }
  if (address.index == Value::none) return;
  instruction.shape |= has_index;
  instruction.scale = uint8_t(address.scale);
  add_operand(use(value_of(address.index), flags));
}

void Selector::add_pointer(Value pointer, int32_t offset, unsigned flags) {
  bool folds = at(pointer).op == Op::address && at(pointer).block == at(current()).block;
  regalloc::Address address = folds ? address_of(pointer) : regalloc::Address{pointer};
  address.offset += offset;
  add_address(address, flags);
}

// Makes the last instruction do a load or a store.
void Selector::add_access(Value access, unsigned flags) {
  add_address(address_of(access), flags);
  absorb(access);
  if (at(access).failure != abi::Failure::none) last_emitted().access = access;
}

// Wherever the value is: in a register, in its slot, or still in memory.
void Selector::add_source(Value value, unsigned flags) {
  if (can_fold_whole_load(value)) {
    // An instruction has one argument in memory at most.
    forbid_folding();
    return add_access(value, flags & Operand::lasting);
  }
  add_operand(use(low_bits_of(value), flags | Operand::foldable));
}

void Selector::add_source_or_immediate(Value value, unsigned flags) {
  if (std::optional<int32_t> number = immediate(value)) return add_immediate(*number);
  add_source(value, flags);
}

}  // namespace c0n::x86
