// Loads, stores, atomics and allocation.
#include "codegen-x86/select/selector.h"
#include "runtime/abi.h"

namespace c0n::x86 {
namespace {

using ir::Op;
using ir::Type;

constexpr uint32_t largest_object_cleared_by_stores = 256;

std::optional<Mnemonic> update_for(Op op) {
  switch (op) {
    case Op::add: return Mnemonic::add;
    case Op::sub: return Mnemonic::sub;
    case Op::bit_and: return Mnemonic::bit_and;
    case Op::bit_or: return Mnemonic::bit_or;
    case Op::bit_xor: return Mnemonic::bit_xor;
    default: return {};
  }
}

}  // namespace

Mnemonic Selector::move_for(Type type) const {
  if (regalloc::bank_for(type) == regalloc::Bank::general) return Mnemonic::mov;
  return ir::size_of(type) == 8 ? Mnemonic::movsd : Mnemonic::movups;
}

void Selector::select_load(const ir::Instruction& load) {
  uint32_t size = ir::size_of(load.type);
  if (load.has_flag(ir::Instruction::byte)) {
    Mnemonic mnemonic = ir::is_vector(load.type) ? Mnemonic::vpmovsxbd : Mnemonic::movsx;
    emit(mnemonic, size, {result()}).source_size = uint8_t(ir::lane_count(load.type));
  } else {
    emit(move_for(load.type), size, {result()});
  }
  add_access(current());
}

void Selector::select_store(const ir::Instruction& store) {
  Value stored = store.inputs[2];
  Type type = at(stored).type;
  bool is_byte = store.has_flag(ir::Instruction::byte);
  if (is_byte && ir::is_vector(type)) return store_vector_bytes(store);
  if (!is_byte && ir::is_integer(type) && update_in_memory(store)) return;

  if (is_byte && at(stored).op == Op::sign_extend_byte) stored = at(stored).inputs[0];
  std::optional<int64_t> bits = number(stored);
  bool is_immediate = bits && fits_immediate(*bits);
  emit(Form::store, is_immediate ? Mnemonic::mov : move_for(type), is_byte ? 1 : ir::size_of(type), {});
  if (is_immediate)
    add_immediate(is_byte ? int8_t(*bits) : *bits);
  else
    add_operand(use(low_bits_of(stored)));
  add_access(current());
}

// *p = *p op x
bool Selector::update_in_memory(const ir::Instruction& store) {
  const ir::Instruction& update = at(store.inputs[2]);
  std::optional<Mnemonic> mnemonic = update_for(update.op);
  if (!mnemonic || !is_private(store.inputs[2], update.op)) return false;
  auto [old, change, unused] = update.inputs;
  auto is_same_place = [&](Value load) {
    return can_fold_whole_load(load) && address_of(load) == address_of(current());
  };
  if (update.op != Op::sub && !is_same_place(old)) std::swap(old, change);
  if (!is_same_place(old)) return false;

  emit(Form::store, *mnemonic, ir::size_of(update.type), {});
  if (std::optional<int32_t> amount = immediate(change))
    add_immediate(*amount);
  else
    add_operand(use(low_bits_of(change)));
  add_access(current());
  absorb(old);
  if (at(old).failure != abi::Failure::none) last_emitted().access = old;
  return true;
}

// Loads are plain, because every atomic write is a full fence.
void Selector::select_atomic(const ir::Instruction& atomic) {
  auto [pointer, first, second] = atomic.inputs;
  if (atomic.op == Op::atomic_load) {
    emit(Mnemonic::mov, size_of(current()), {result()});
  } else if (atomic.op == Op::atomic_cas) {
    emit(Form::compare_exchange, Mnemonic::cmpxchg, size_of(second),
         {define(value_of(current()), rax), use(value_of(first), rax), use(value_of(second), Operand::lasting)});
  } else {
    bool adds = atomic.op == Op::atomic_add;
    emit(Form::atomic, adds ? Mnemonic::xadd : Mnemonic::xchg, size_of(first),
         {define(adds ? value_of(current()) : temporary(at(first).type)), use(value_of(first), Operand::tied)});
  }
  add_pointer(pointer, 0, atomic.op == Op::atomic_load ? 0 : Operand::lasting);
}

void Selector::select_allocate(const ir::Instruction& allocation) {
  Instruction& made = emit(Form::allocate, Mnemonic::mov, 8, {result(), define(temporary(Type::ptr))});
  made.immediate = int32_t(abi::run_index(allocation.scale, allocation.has_flag(ir::Instruction::pointers)));
  made.displacement = int32_t(abi::inline_size(allocation.scale));
  made.clobbers = vectors_lost_in_calls();
}

void Selector::select_stack_object(const ir::Instruction& object) {
  uint32_t size = (object.scale + 7) & ~7U;
  if (size > largest_object_cleared_by_stores) {
    Instruction& clear = emit(Form::clear_object, Mnemonic::stos, 8, {});
    clear.clobbers = rax | rcx | rdi;
    clear.immediate = int32_t(size / 8);
    add_address({current()});
  } else {
    for (uint32_t offset = 0; offset < size; offset += last_emitted().size) {
      if (size - offset >= 16) {
        emit(Form::store, Mnemonic::movups, 16, {use(constant(Type::f64, 0))});
      } else {
        emit(Form::store, Mnemonic::mov, 8, {});
        add_immediate(0);
      }
      add_address({.base = current(), .offset = int32_t(offset)});
    }
  }
  emit(Mnemonic::lea, 8, {result()});
  add_address({current()});
}

}  // namespace c0n::x86
