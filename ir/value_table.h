// A hash set of values, keyed by what they compute. It interns constants and numbers values.
#pragma once

#include <vector>

#include "ir/instruction.h"
#include "support/table.h"

namespace c0n::ir {

class ValueTable {
public:
  using Instructions = Table<Value, Instruction>;

  // Empties the table and makes room for that many values.
  void reset(uint32_t expected_count);

  // The slot for values that compute the same as `key`, an op of fixed operand count. If it holds `none`, the caller
  // must fill it before the next call.
  Value& slot(const Instructions& instructions, const Instruction& key);

  // For a table whose values have no operands, so that their hashes stay. `none` must stay `none`.
  template <class NewName>
  void rename(NewName new_name) {
    for (Slot& slot : slots_) slot.value = new_name(slot.value);
  }

private:
  struct Slot {
    uint32_t hash = 0;
    Value value = Value::none;
  };

  void grow();

  std::vector<Slot> slots_;
  uint32_t count_ = 0;
};

}  // namespace c0n::ir
