// Removes instructions that nothing observable depends on.
// Needs:  valid SSA.
// Leaves: every instruction has an effect or feeds one. A check is an effect, so an unused `x / y` still fails. The
//         graph is untouched.
// Cost:   linear. Marking from the effects also removes dead cycles of phis.

#include "ir/opt/passes.h"

namespace c0n::ir {

bool remove_dead_code(Context& context) {
  Function& function = context.function;
  // Going up the table meets most users before their operands. Those that it has already passed are marked at the end.
  Table<Value, uint8_t> live(function.value_count());
  std::vector<Value> passed;
  std::vector<Value> doubtful;
  for (uint32_t number = function.value_count(); number-- > 0;) {
    Value value = Value(number);
    const Instruction& instruction = function[value];
    if (instruction.block == Block::none) continue;
    if ((live[value] |= uint8_t(instruction.has_effect())) == 0) {
      doubtful.push_back(value);
      continue;
    }
    auto mark = [&](Value operand) {
      if ((operand > value) & !live[operand]) passed.push_back(operand);
      live[operand] = true;
    };
    if (instruction.is_variadic())
      for (Value operand : function.operands(value)) mark(operand);
    else
#pragma GCC unroll 3
      for (uint32_t input = 0; input < 3; ++input) mark(instruction.input_or(input, value));
  }
  while (!passed.empty()) {
    Value value = passed.back();
    passed.pop_back();
    for (Value operand : function.operands(value))
      if (!std::exchange(live[operand], true)) passed.push_back(operand);
  }

  std::erase_if(doubtful, [&](Value value) { return live[value]; });
  for (Value value : doubtful) function.remove(value);
  return !doubtful.empty();
}

}  // namespace c0n::ir
