// The variables that receive the results of spawns.
#pragma once

#include "frontend/tree/program.h"

namespace c0n::frontend {

// None if the result is dropped or goes to memory.
VariableId receiver_of(const Program& program, const Node& spawn);

// Reports each use of a receiver that some path reaches between its spawn and a sync, and flags the statements that
// sync because they end a receiver's scope. `receivers` is sorted.
void check_receivers(Program& program, VariableList receivers, Node& body);

}  // namespace c0n::frontend
