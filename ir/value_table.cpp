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
  slots_.assign(std::bit_ceil(std::max(2 * expected_count, 16u)), {});
  count_ = 0;
}

Value& ValueTable::slot(const Instructions& instructions, const Instruction& key) {
  if (2 * count_ >= slots_.size()) grow();
  uint32_t wanted = hash(key);
  for (size_t at = wanted;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.value == Value::none) {
      slot.hash = wanted;
      ++count_;
      return slot.value;
    }
    if (slot.hash == wanted && computes_same(instructions[slot.value], key)) return slot.value;
  }
}

void ValueTable::grow() {
  std::vector<Slot> old = std::move(slots_);
  reset(uint32_t(old.size()));
  for (Slot slot : old) {
    if (slot.value == Value::none) continue;
    size_t at = slot.hash;
    while (slots_[at & (slots_.size() - 1)].value != Value::none) ++at;
    slots_[at & (slots_.size() - 1)] = slot;
    ++count_;
  }
}

}  // namespace c0n::ir
