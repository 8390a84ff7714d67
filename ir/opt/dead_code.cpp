// Removes instructions that nothing observable depends on, and the gaps that removals leave in the tables.
// Needs:  valid SSA.
// Leaves: every instruction has an effect or feeds one. A check is an effect, so an unused `x / y` still fails. The
//         graph is untouched.
// Cost:   linear. Marking from the effects also removes dead cycles of phis.

#include <memory>

#include "ir/edit.h"
#include "ir/opt/passes.h"

namespace c0n::ir {

bool remove_dead_code(Context& context) {
  Function& function = context.function;
  // Whether a value is live is too hard to predict, so each is written to the queue and only counted if it is.
  enum Mark : bool { doubtful, settled };
  Table<Value, Mark> marks(function.value_count());
  const auto queue = std::make_unique_for_overwrite<Value[]>(function.value_count() + 1);
  uint32_t live_count = 0;
  uint32_t placed_count = 0;
  for (Value value : function.values()) {
    const bool is_placed = function[value].block != Block::none;
    const bool has_effect = function[value].has_effect();
    marks[value] = Mark(!is_placed | has_effect);
    queue[live_count] = value;
    live_count += is_placed & has_effect;
    placed_count += is_placed;
  }

  auto keep = [&](Value operand) {
    queue[live_count] = operand;
    live_count += std::exchange(marks[operand], settled) == doubtful;
  };
  for (uint32_t position = 0; position < live_count; ++position) {
    const Value value = queue[position];
    const Instruction& instruction = function[value];
    if (instruction.is_variadic())
      for (Value operand : function.operands(value)) keep(operand);
    else
#pragma GCC unroll 3
      for (uint32_t input = 0; input < 3; ++input) keep(instruction.input_or(input, value));
  }

  if (live_count == placed_count) return false;
  for (Value value : function.values())
    if (marks[value] == doubtful) function.remove(value);
  return true;
}

bool compact(Context& context) {
  clear_unreachable_blocks(context.function, context.order());
  context.function.compact();
  return true;
}

}  // namespace c0n::ir
