// Looks through a block, before any of it is selected, for work that neighbours can share.
//
// Two accesses of adjacent memory become one ldp or stp: the later load moves up, or the earlier store down. An address
// has an index or an offset but not both, so the accesses around one element add base and index once between them. A
// remainder takes its quotient from the division beside it. Every search is of bounded length.
#include "codegen-arm64/select/selector.h"

namespace c0n::arm64 {
namespace {

using ir::Op;

constexpr int farthest_partner = 16;
constexpr size_t most_leaders = 12;

bool is_access(const ir::Instruction& instruction) { return instruction.op == Op::load || instruction.op == Op::store; }

// No access may be moved past one of these.
bool is_fence(const ir::Instruction& instruction) {
  if (is_access(instruction)) return instruction.memory_class() == ir::MemoryClass::runtime;
  return instruction.op == Op::stack_object || (instruction.has_effect() && instruction.op != Op::check);
}

uint64_t class_bit(const ir::Instruction& access) { return uint64_t(1) << access.subject % 64; }

}  // namespace

void Selector::plan_block(ir::Block block) {
  if (std::exchange(planned_function_, &source()) != &source()) sharing_.assign(source().value_count(), {});
  planned_block_ = block;
  Value division = Value::none;
  for (Value value : source().instructions(block)) {
    const ir::Instruction& instruction = at(value);
    if (instruction.op == Op::load) pair_load(value);
    if (instruction.op == Op::store) pair_store(value);
    if (instruction.op != Op::div && instruction.op != Op::rem) continue;
    if (division == Value::none || at(division).op == instruction.op || at(division).inputs != instruction.inputs)
      division = value;
    else
      pair(std::exchange(division, Value::none), value);
  }

  leaders_.clear();
  for (Value value : source().instructions(block)) {
    if (ir::has(at(value).op, ir::OpInfo::calls)) leaders_.clear();
    if (is_access(at(value))) share_element(value);
  }
}

void Selector::pair(Value host, Value guest) {
  sharing_[host] = {.partner = guest, .is_host = true};
  sharing_[guest] = {.partner = host};
}

uint32_t Selector::bytes_moved_by(Value access) const {
  ir::Type type = at(access).op == Op::load ? at(access).type : at(at(access).inputs[2]).type;
  return at(access).has_flag(ir::Instruction::byte) ? ir::lane_count(type) : ir::size_of(type);
}

bool Selector::are_neighbours(Value earlier, Value later) const {
  const ir::Instruction& first = at(earlier);
  const ir::Instruction& second = at(later);
  if (first.op != second.op || first.inputs[0] != second.inputs[0] || sharing_[earlier].partner != Value::none)
    return false;
  if (first.has_flag(ir::Instruction::byte) || second.has_flag(ir::Instruction::byte)) return false;
  auto bank_of = [&](const ir::Instruction& access) {
    if (access.op == Op::load) return regalloc::bank_for(access.type);
    return number(access.inputs[2]) == 0 ? regalloc::Bank::general : regalloc::bank_for(at(access.inputs[2]).type);
  };
  int32_t size = int32_t(bytes_moved_by(earlier));
  if (bank_of(first) != bank_of(second) || int32_t(bytes_moved_by(later)) != size) return false;

  regalloc::Address here = address_of(earlier);
  regalloc::Address there = address_of(later);
  int32_t lowest = std::min(here.offset, there.offset);
  bool is_in_reach = lowest % size == 0 && lowest >= -64 * size && lowest < 64 * size;
  bool are_adjacent = std::abs(here.offset - there.offset) == size;
  here.offset = there.offset;
  return here == there && are_adjacent && is_in_reach;
}

// Its partner counts too, since that may have moved here.
uint64_t Selector::classes_touched_by(Value access) const {
  Value partner = sharing_[access].partner;
  return class_bit(at(access)) | (partner == Value::none ? 0 : class_bit(at(partner)));
}

void Selector::pair_load(Value load) {
  if (is_fence(at(load)) || at(load).failure != abi::Failure::none) return;
  // Where one field can be read so can the next, but an element may be just what a check guards.
  auto is_field = [&](Value access) { return at(access).scale == 0 && at(access).offset >= 0; };
  bool has_passed_check = false;
  Value other = at(load).previous;
  for (int distance = 0; distance < farthest_partner && other != Value::none; ++distance, other = at(other).previous) {
    const ir::Instruction& instruction = at(other);
    if (is_fence(instruction) || (instruction.op == Op::store && (classes_touched_by(other) & class_bit(at(load)))))
      return;
    has_passed_check |= instruction.op == Op::check;
    if (are_neighbours(other, load) && (!has_passed_check || (is_field(other) && is_field(load))))
      return pair(other, load);
  }
}

void Selector::pair_store(Value store) {
  if (is_fence(at(store)) || at(store).failure != abi::Failure::none) return;
  uint64_t passed = 0;
  bool has_passed_store = false;
  Value other = at(store).previous;
  for (int distance = 0; distance < farthest_partner && other != Value::none; ++distance, other = at(other).previous) {
    const ir::Instruction& instruction = at(other);
    if (is_fence(instruction) || instruction.op == Op::check) return;
    if (!is_access(instruction)) continue;
    bool may_fail = instruction.failure != abi::Failure::none;
    if (!(passed & class_bit(instruction)) && !(may_fail && has_passed_store) && are_neighbours(other, store))
      return pair(store, other);
    if (may_fail) return;
    passed |= classes_touched_by(other);
    has_passed_store |= instruction.op == Op::store;
  }
}

void Selector::share_element(Value access) {
  Sharing& sharing = sharing_[access];
  bool is_paired = sharing.partner != Value::none;
  regalloc::Address address = address_of(access);
  if (address.index == Value::none || (is_paired && !sharing.is_host)) return;
  bool has_scale = address.scale == 1 || address.scale == bytes_moved_by(access);
  if (std::exchange(address.offset, 0) == 0 && has_scale && !is_paired) return;

  for (const auto& [element, leader] : std::span(leaders_).last(std::min(leaders_.size(), most_leaders)))
    if (element == address) sharing.leader = leader;
  if (sharing.leader != Value::none) return;
  sharing.leader = access;
  sharing.element = temporary(ir::Type::ptr);
  leaders_.emplace_back(address, access);
}

}  // namespace c0n::arm64
