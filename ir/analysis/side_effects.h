// The effects of instructions, loops and functions.
#pragma once

#include "ir/analysis/control_flow.h"
#include "ir/module.h"

namespace c0n::ir {

inline Effects effects_of(const Module& module, const Instruction& instruction) {
  switch (instruction.op) {
    case Op::gather:
    case Op::load_masked:
    case Op::load: return {.reads = class_set(instruction.memory_class())};
    case Op::store_masked:
    case Op::store: return {.writes = class_set(instruction.memory_class())};
    case Op::call:
    case Op::call_closure: return module[instruction.callee()].effects;
    default: return has(instruction.op, OpInfo::barrier | OpInfo::calls) ? Effects::anything() : Effects();
  }
}

// What each loop, with its inner loops, may write.
Table<LoopId, ClassSet> loop_writes(const Module& module, const Function& function, const ControlFlow& flow);

// Sets Function::effects for functions that may call each other. Those of their other callees are known.
void infer_effects(Module& module, std::span<const FunctionId> component);

}  // namespace c0n::ir
