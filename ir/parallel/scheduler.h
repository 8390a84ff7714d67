// The scheduler's entry points as the module knows them, and the closures that they take.
#pragma once

#include <span>

#include "ir/builder.h"
#include "ir/module.h"

namespace c0n::ir {

struct Scheduler {
  FunctionId enter = FunctionId::none;
  FunctionId parallel_for = FunctionId::none;
  FunctionId region = FunctionId::none;
  FunctionId team_size = FunctionId::none;
  FunctionId workers = FunctionId::none;
  FunctionId spawn = FunctionId::none;
  FunctionId sync = FunctionId::none;
  MemoryClass mark = MemoryClass::immutable;

  Place mark_in(Value frame) const { return {.base = frame, .memory = mark}; }
};

Scheduler declare_scheduler(Module& module);

// Declares a piece of work for the scheduler. In stack traces it stands for `owner`, the function that it is cut from.
FunctionId declare_work(Module& module, const Declaration& owner, Location location);

// The instructions of one kind, in the order in which they were made.
std::vector<Value> find_all(const Function& function, Op op);

}  // namespace c0n::ir
