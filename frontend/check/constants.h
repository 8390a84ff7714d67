// Computes the value of a `const`.
#pragma once

#include "frontend/tree/program.h"

namespace c0n::frontend {

// Replaces a checked expression by a literal, or reports why it cannot.
bool fold_constant(Program& program, Node& expression);

}  // namespace c0n::frontend
