// Removes instructions that nothing observable depends on.
// Needs:  valid SSA.
// Leaves: every instruction has an effect or feeds one. A check is an effect, so an unused `x / y` still fails. The
//         graph is untouched.
// Cost:   linear. Marking from the effects also removes dead cycles of phis.

#include <algorithm>

#include "ir/opt/passes.h"

namespace c0n::ir {

bool remove_dead_code(Context& context) {
  Function& function = context.function;
  // Going up the table meets most users before their operands. What is found live only later is followed at the end.
  enum Mark : bool { dead, live };
  Table<Value, Mark> marks(function.value_count());
  std::vector<Value> doubtful;
  for (uint32_t number = function.value_count(); number-- > 0;) {
    Value value = Value(number);
    const Instruction& instruction = function[value];
    if (instruction.block == Block::none) continue;
    if (!(unsigned(marks[value]) | unsigned(instruction.has_effect()))) {
      doubtful.push_back(value);
      continue;
    }
    marks[value] = live;
    if (instruction.is_variadic())
      for (Value operand : function.operands(value)) marks[operand] = live;
    else
#pragma GCC unroll 3
      for (uint32_t input = 0; input < 3; ++input) marks[instruction.input_or(input, value)] = live;
  }

  auto is_live = [&](Value value) { return marks[value] == live; };
  std::vector<Value> late;
  std::ranges::copy_if(doubtful, std::back_inserter(late), is_live);
  while (!late.empty()) {
    Value value = late.back();
    late.pop_back();
    for (Value operand : function.operands(value))
      if (std::exchange(marks[operand], live) == dead) late.push_back(operand);
  }

  std::erase_if(doubtful, is_live);
  for (Value value : doubtful) function.remove(value);
  return !doubtful.empty();
}

}  // namespace c0n::ir
