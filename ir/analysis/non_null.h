// Where pointers are known not to be NULL, which is where their fields may be read ahead of time. Unlike Ranges it
// answers for any block, in any order.
#pragma once

#include <vector>

#include "ir/analysis/control_flow.h"

namespace c0n::ir {

class NonNull {
public:
  // Starts out knowing nothing. Learn in dominator order, all at once or step by step.
  NonNull(const Function& function, const ControlFlow& flow);
  void learn_of_cells();  // all that `can_load` needs
  void learn_on_entry(Block block);
  void learn_from(Value value);
  void learn(Value pointer, Block block);

  // From what has been learnt in that block and its dominators.
  bool holds(Value pointer, Block block) const;
  // Whether a load could run at the end of that block without a fault, given its operands.
  bool can_load(const Instruction& load, Block block) const;

private:
  struct Evidence {
    Block block;
    uint32_t earlier;
  };

  const Function& function_;
  const ControlFlow& flow_;
  Table<Value, uint32_t> latest_;
  std::vector<Evidence> evidence_;  // the first is a dummy that ends each list
};

}  // namespace c0n::ir
