#include "ir/value_table.h"

#include <algorithm>
#include <bit>

namespace c0n::ir {
namespace {

uint32_t hash(const Instruction& key) {
  constexpr uint64_t golden = 0x9E3779B97F4A7C15;
  uint64_t operands = uint64_t(key.inputs[0]) << 32 | uint64_t(key.inputs[1]);
  uint64_t details = uint64_t(key.bits()) + (uint64_t(key.subject) << 20) + (uint64_t(key.op) << 12);
  return uint32_t(((operands * golden ^ details) + uint64_t(key.inputs[2])) * golden >> 32);
}

bool computes_same(const Instruction& a, const Instruction& b) {
  return a.op == b.op && a.bits() == b.bits() && a.type == b.type && a.inputs[0] == b.inputs[0] &&
         a.inputs[1] == b.inputs[1] && a.inputs[2] == b.inputs[2] && a.subject == b.subject &&
         a.condition == b.condition && a.flags == b.flags;
}

}  // namespace

void ValueTable::reset(uint32_t expected_count) {
  slots_.assign(std::bit_ceil(std::max(2 * expected_count, 32u)), Value::none);
  count_ = 0;
}

Value& ValueTable::slot(const Instructions& instructions, const Instruction& key) {
  if (2 * count_ >= slots_.size()) grow(instructions);
  Value& found = probe(instructions, key);
  count_ += found == Value::none;
  return found;
}

Value& ValueTable::probe(const Instructions& instructions, const Instruction& key) {
  size_t mask = slots_.size() - 1;
  size_t at = hash(key) & mask;
  while (slots_[at] != Value::none && !computes_same(instructions[slots_[at]], key)) at = (at + 1) & mask;
  return slots_[at];
}

void ValueTable::grow(const Instructions& instructions) {
  std::vector<Value> old = std::move(slots_);
  reset(uint32_t(old.size()));
  for (Value value : old) {
    if (value == Value::none) continue;
    probe(instructions, instructions[value]) = value;
    ++count_;
  }
}

}  // namespace c0n::ir
