// Describes variables and their types for a debugger, each on first use.
#pragma once

#include "frontend/tree/program.h"
#include "support/debug_info.h"

namespace c0n::frontend {

class DebugDescriber {
public:
  DebugDescriber(Program& program, DebugInfo& info) : program_(program), info_(info) {}

  // A variable keeps the scope and the function that it was first described with, also in the closures that capture it.
  DebugVariableId variable(VariableId id, Span scope, const Function& function);
  bool knows(VariableId id) const { return variables_.contains(id) && variables_[id] != DebugVariableId::none; }

private:
  DebugTypeId type(Type type);
  DebugType describe(Type type);

  Program& program_;
  DebugInfo& info_;
  Table<VariableId, DebugVariableId> variables_;
  Table<Type, DebugTypeId> types_;
  std::vector<Type> undescribed_;  // they have ids; a chain of structs may be too long to follow by recursion
};

}  // namespace c0n::frontend
