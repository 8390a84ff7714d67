// Loads, stores, atomics and stack objects. Emission deals with offsets that are out of reach.
#include <algorithm>
#include <bit>

#include "codegen-arm64/select/selector.h"

namespace c0n::arm64 {
namespace {

using ir::Op;
using ir::Type;
using regalloc::Address;
using regalloc::use;

constexpr uint32_t largest_object_cleared_by_stores = 256;
constexpr Type whole_vector = ir::vector_of(Type::i32, 4);

}  // namespace

Term Selector::offset_from(Value base, int32_t offset, uint32_t size) {
  if (at(base).op == Op::thread_state) return memory(thread_register, offset, size);
  Virtual pointer = value_of(base);  // a stack object must be cleared, even if its address is not needed
  if (at(base).op == Op::stack_object) return memory(stack_objects, int64_t(object_offset(base)) + offset, size);
  return {memory(Register::none, offset, size), use(pointer)};
}

// base + index * scale
void Selector::emit_element(const Term& result, const Address& address) {
  bool extends = is_private(address.index, Op::sign_extend);
  Term index = extends ? input(at(address.index).inputs[0]) : term(use(value_of(address.index)), Type::i64);
  emit(Mnemonic::add, {result, input(address.base), index,
                       shifted(extends ? Shift::sxtw : Shift::lsl, std::countr_zero(address.scale))});
}

// Of the access, or the lower of it and its partner.
Term Selector::place_of(Value access, uint32_t size) {
  const Sharing& sharing = sharing_[access];
  Address address = address_of(access);
  if (size > bytes_moved_by(access)) address.offset = std::min(address.offset, address_of(sharing.partner).offset);
  if (address.index == Value::none) return offset_from(address.base, address.offset, size);
  if (sharing.leader == Value::none) {
    Term place(memory(Register::none, std::countr_zero(address.scale), size, Argument::at_index),
               use(value_of(address.base)));
    bool extends = is_private(address.index, Op::sign_extend);
    place.argument.how = extends ? Shift::sxtw : Shift::lsl;
    place.index_value = extends ? input(at(address.index).inputs[0]).operand.value : value_of(address.index);
    return place;
  }

  Virtual element = sharing_[sharing.leader].element;
  if (sharing.leader == access)
    emit_element(term(regalloc::define(element), Type::ptr), address);
  else if (at(sharing.leader).op == Op::load)
    value_of(sharing.leader);
  // Without its offset the element may lie outside the object, where the collector would not count it.
  if (address.offset < 0 || at(address.index).type != Type::i32)
    uses_.push_back(use(value_of(address.base), Operand::foldable));
  return {memory(Register::none, address.offset, size), use(element)};
}

void Selector::emit_access(Mnemonic mnemonic, Value access, std::initializer_list<Term> terms) {
  emit(mnemonic, terms);
  if (at(access).failure != abi::Failure::none) last_emitted().access = access;
}

void Selector::select_load(const ir::Instruction& load) {
  Value partner = sharing_[current()].partner;
  uint32_t size = bytes_moved_by(current());
  if (partner != Value::none && !sharing_[current()].is_host) {
    value_of(partner);
  } else if (partner != Value::none) {
    auto [low, high] = std::minmax({current(), partner},
                                   [&](Value a, Value b) { return address_of(a).offset < address_of(b).offset; });
    emit_access(Mnemonic::ldp, current(), {result_of(low), result_of(high), place_of(current(), 2 * size)});
  } else if (!load.has_flag(ir::Instruction::byte)) {
    emit_access(Mnemonic::ldr, current(), {result(), place_of(current(), size)});
  } else if (!ir::is_vector(load.type)) {
    emit_access(Mnemonic::ldrsb, current(), {result(), place_of(current(), size)});
  } else {
    Term bytes = fresh(whole_vector);
    emit_access(Mnemonic::ldr, current(), {bytes.as(size), place_of(current(), size)});
    Term halves = emit(Mnemonic::sshll, {fresh(whole_vector).as(16, 2), bytes.as_input().as(8, 1), immediate(0)});
    emit(Mnemonic::sshll, {result().as(16, 4), halves.as(8, 2), immediate(0)});
  }
}

void Selector::select_store(const ir::Instruction& store) {
  Value partner = sharing_[current()].partner;
  Value stored = store.inputs[2];
  uint32_t size = bytes_moved_by(current());
  if (partner != Value::none) {
    absorb(partner);
    Value other = at(partner).inputs[2];
    if (address_of(partner).offset < address_of(current()).offset) std::swap(stored, other);
    emit_access(Mnemonic::stp, partner, {input_or_zero(stored), input_or_zero(other), place_of(current(), 2 * size)});
  } else if (!store.has_flag(ir::Instruction::byte)) {
    emit_access(Mnemonic::str, current(), {input_or_zero(stored), place_of(current(), size)});
  } else if (!ir::is_vector(at(stored).type)) {
    if (at(stored).op == Op::sign_extend_byte) stored = at(stored).inputs[0];
    emit_access(Mnemonic::strb, current(), {input_or_zero(stored), place_of(current(), size)});
  } else {
    Term halves = emit(Mnemonic::xtn, {fresh(whole_vector).as(8, 2), input(stored).as(16, 4)});
    Term bytes = emit(Mnemonic::xtn, {fresh(whole_vector).as(8, 1), halves.as(16, 2)});
    emit_access(Mnemonic::str, current(), {bytes.as(size), place_of(current(), size)});
  }
}

void Selector::select_address(const Address& address) {
  if (address.index == Value::none) {
    emit(Mnemonic::add, {result(), offset_from(address.base, address.offset, 0)}, Form::address);
  } else if (address.offset == 0) {
    emit_element(result(), address);
  } else {
    Term element = fresh(Type::ptr);
    emit_element(element, address);
    uses_.push_back(use(value_of(address.base), Operand::foldable));
    emit(Mnemonic::add, {result(), {memory(Register::none, address.offset), use(element.operand.value)}},
         Form::address);
  }
}

// A store is a swap: that orders it before later loads under qemu too, which stlr followed by ldar does not.
void Selector::select_atomic(const ir::Instruction& atomic) {
  auto [pointer, first, second] = atomic.inputs;
  uint32_t size = size_of(atomic.op == Op::atomic_load ? current() : first);
  Term place(memory(Register::none, 0, size), use(value_of(pointer)));
  Argument old = in(scratch, size);
  switch (atomic.op) {
    case Op::atomic_load: emit(Mnemonic::ldar, {result(), place}); break;
    case Op::atomic_store: emit(Mnemonic::swpal, {input(first), old, place}); break;
    case Op::atomic_add: emit(Mnemonic::ldaddal, {input(first), result(), place}); break;
    default:
      add_step(Mnemonic::mov, {old, input(first)});
      add_step(Mnemonic::casal, {old, input(second), place});
      add_step(Mnemonic::cmp, {old, input(first)});
      emit_truth(Flags::eq);
  }
}

void Selector::select_stack_object(const ir::Instruction& object) {
  constexpr int32_t pair_size = 16;
  Argument zero = in(zero_register);
  int32_t size = int32_t(object.scale + 7) & ~7;
  int32_t in_pairs = size & -pair_size;
  if (object.scale > largest_object_cleared_by_stores) {
    emit(Mnemonic::stp, {offset_from(current(), 0, 0), immediate(in_pairs)}, Form::clear);
  } else {
    for (int32_t offset = 0; offset < in_pairs; offset += pair_size)
      emit(Mnemonic::stp, {zero, zero, offset_from(current(), offset, pair_size)});
  }
  if (size > in_pairs) emit(Mnemonic::str, {zero, offset_from(current(), in_pairs, 8)});
  select_address({current()});
}

}  // namespace c0n::arm64
