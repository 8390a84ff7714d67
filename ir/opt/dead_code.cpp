// Removes instructions that nothing observable depends on.
// Needs:  valid SSA.
// Leaves: every instruction has an effect or feeds one. A check is an effect, so an unused `x / y` still fails. The
//         graph is untouched.
// Cost:   linear. Marking from the effects also removes dead cycles of phis.

#include "ir/opt/passes.h"

namespace c0n::ir {

bool remove_dead_code(Context& context) {
  Function& function = context.function;
  Table<Value, uint8_t> live(function.value_count());
  std::vector<Value> pending;
  auto mark_operands = [&](Value user) {
    for (Value operand : function.operands(user))
      if (!std::exchange(live[operand], true) && !function[operand].has_effect()) pending.push_back(operand);
  };
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (function[value].has_effect()) {
        live[value] = true;
        mark_operands(value);
      }
  while (!pending.empty()) {
    Value value = pending.back();
    pending.pop_back();
    mark_operands(value);
  }

  bool changed = false;
  for (Value value : live.ids()) {
    if (live[value] || function[value].block == Block::none) continue;
    function.remove(value);
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
