// Marks the new arrays that a loop fills from end to end before anything else sees them, so that they need no clearing.
// Needs:  form_loops. It comes before the passes that copy loops.
// Leaves: only flags changed.
// Cost:   linear.

#include "ir/access.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

struct Filling {
  Value store = Value::none;
  Block exit = Block::none;
};

bool fills_its_array(const LoopView& view, const CountedLoop& counted, const Instruction& store) {
  const Function& function = view.function;
  if (store.op != Op::store || store.inputs[1] != counted.counter.phi) return false;
  const Instruction& array = function[store.inputs[0]];
  uint32_t size = element_size(function, store);
  // The collector would read an array of pointers too early.
  return array.op == Op::allocate_array && !array.has_flag(Instruction::pointers) && array.scale == size &&
         array.inputs[0] == counted.limit && view.is_invariant(store.inputs[0]);
}

}  // namespace

bool mark_filled_arrays(Context& context) {
  Function& function = context.function;
  const ControlFlow& flow = context.flow();
  Table<Value, Filling> fillings;
  for (const LoopView& view : hot_inner_loops(function, flow)) {
    auto counted = view.as_simple_count();
    if (!counted || counted->stay != Condition::lt || counted->counter.step != 1 || counted->addend != 0 ||
        !function.is_constant(counted->counter.start, 0) || function[counted->exit].predecessors.size() > 1)
      continue;
    for (Block block : view.blocks()) {
      for (Value value : function.instructions(block)) {
        if (!view.runs_every_iteration(block) || !fills_its_array(view, *counted, function[value])) continue;
        fillings.resize(function.value_count());
        Filling& filling = fillings[function[value].inputs[0]];
        if (filling.store == Value::none) filling = {value, counted->exit};
      }
    }
  }
  if (fillings.empty()) return false;

  for (Block block : flow.nested_order())
    for (Value user : function.instructions(block))
      for (Value operand : function.operands(user))
        if (Filling& filling = fillings[operand];
            filling.store != Value::none && filling.store != user && !flow.dominates(filling.exit, block))
          filling = {};
  for (Value array : fillings.ids()) {
    if (fillings[array].store == Value::none) continue;
    function[array].flags |= Instruction::filled;
    context.remark(array, "the array needs no clearing");
  }
  return true;
}

}  // namespace c0n::ir
