#include "ir/analysis/side_effects.h"

namespace c0n::ir {
namespace {

// Callers can know nothing yet about an object that the function has made.
bool touches_own_object(const Function& function, const Instruction& instruction) {
  if (instruction.op != Op::load && instruction.op != Op::store) return false;
  Op base = function[instruction.inputs[0]].op;
  return has(base, OpInfo::fresh) || base == Op::allocate_array;
}

}  // namespace

Table<LoopId, ClassSet> loop_writes(const Module& module, const Function& function, const ControlFlow& flow) {
  Table<LoopId, ClassSet> writes(flow.loops().size());
  for (Block block : flow.nested_order()) {
    LoopId loop = flow.loop_of(block);
    if (loop == LoopId::none) continue;
    for (Value value : function.instructions(block)) writes[loop] |= effects_of(module, function[value]).writes;
  }
  for (LoopId loop : writes.ids())
    if (flow[loop].parent != LoopId::none) writes[flow[loop].parent] |= writes[loop];
  return writes;
}

void infer_effects(Module& module, std::span<const FunctionId> component) {
  for (FunctionId member : component) module[member].effects = {};
  Effects total;
  for (FunctionId member : component) {
    const Function& function = module[member];
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        if (!touches_own_object(function, function[value])) total |= effects_of(module, function[value]);
  }
  for (FunctionId member : component) module[member].effects = total;
}

}  // namespace c0n::ir
