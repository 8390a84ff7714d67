#include "ir/analysis/side_effects.h"

namespace c0n::ir {
namespace {

// Callers can know nothing yet about an object that the function has made.
bool touches_own_object(const Function& function, const Instruction& instruction) {
  if (instruction.op != Op::load && instruction.op != Op::store) return false;
  return is_allocation(function[instruction.inputs[0]].op);
}

}  // namespace

Table<LoopId, ClassSet> loop_writes(const Module& module, const Function& function, const ControlFlow& flow) {
  Table<LoopId, ClassSet> writes(flow.loops().size());
  if (writes.empty()) return writes;
  for (const Instruction& instruction : function.instruction_table())
    if (has(instruction.op, OpInfo::writes | OpInfo::calls | OpInfo::barrier))
      if (LoopId loop = flow.loop_of(instruction.block); loop != LoopId::none)
        writes[loop] |= effects_of(module, instruction).writes;
  for (LoopId loop : writes.ids())
    if (flow[loop].parent != LoopId::none) writes[flow[loop].parent] |= writes[loop];
  return writes;
}

void infer_effects(Module& module, std::span<const FunctionId> component) {
  for (FunctionId member : component) module[member].effects = {};
  Effects total;
  for (FunctionId member : component) {
    const Function& function = module[member];
    for (const Instruction& instruction : function.instruction_table())
      if (has(instruction.op, OpInfo::reads | OpInfo::writes | OpInfo::calls | OpInfo::barrier) &&
          instruction.block != Block::none && !touches_own_object(function, instruction))
        total |= effects_of(module, instruction);
  }
  for (FunctionId member : component) module[member].effects = total;
}

}  // namespace c0n::ir
