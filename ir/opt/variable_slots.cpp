// Gives each of the source's variables a slot in the frame, where a debugger finds a copy of it.
// Needs:  valid SSA.
// Leaves: no show_variable. Function::variables lists the slots of Function::variable_area.
// Cost:   linear.

#include <unordered_map>

#include "ir/builder.h"
#include "ir/opt/passes.h"

namespace c0n::ir {

bool give_variables_slots(Context& context) {
  if (context.module.debug_info.variables.empty()) return false;
  Function& function = context.function;
  std::vector<Value> shown;
  std::unordered_map<uint32_t, uint32_t> slots;
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      if (function[value].op != Op::show_variable) continue;
      shown.push_back(value);
      if (slots.try_emplace(function[value].subject, uint32_t(slots.size())).second)
        function.variables.push_back(DebugVariableId(function[value].subject));
    }
  }
  if (shown.empty()) return false;

  Builder build(function);
  build.move_before(function.first_statement(Block::entry));
  build.set_location(function.location);
  function.variable_area = build.emit(
      {.op = Op::stack_object, .type = Type::ptr, .scale = uint32_t(slots.size()) * DebugVariable::slot_size});
  for (Value value : shown) {
    build.move_before(value);
    auto offset = int32_t(slots[function[value].subject] * DebugVariable::slot_size);
    build.store({.base = function.variable_area, .offset = offset, .memory = MemoryClass::runtime},
                function[value].inputs[0]);
    function.remove(value);
  }
  return true;
}

}  // namespace c0n::ir
