// Where pointers are known not to be NULL, which is where their fields may be read ahead of time. Unlike Ranges it
// answers for any block, in any order.
#pragma once

#include "ir/analysis/control_flow.h"

namespace c0n::ir {

class NonNull {
public:
  // Starts out knowing nothing, and learns best in dominator order.
  NonNull(const Function& function, const ControlFlow& flow) : function_(function), flow_(flow) {}
  void learn_on_entry(Block block);
  void learn_from(Value value);
  void learn(Value pointer, Block block);

  // From what has been learnt in that block and its dominators.
  bool holds(Value pointer, Block block) const;
  // Whether a load could run at the end of that block without a fault, given its operands. The first such question
  // learns what it needs from the whole function.
  bool can_load(const Instruction& load, Block block);

private:
  struct Evidence {
    Block block;
    uint32_t earlier;
  };

  void learn_of_cells();

  const Function& function_;
  const ControlFlow& flow_;
  Table<Value, uint32_t> latest_;
  SmallVector<Evidence, 32> evidence_{Evidence{}};  // the first is a dummy that ends each list
  bool knows_cells_ = false;
};

}  // namespace c0n::ir
