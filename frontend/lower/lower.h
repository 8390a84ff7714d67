// From the checked tree to SSA.
#pragma once

#include "frontend/tree/program.h"

namespace c0n::frontend {

// Adds `main` and every function that it reaches to the module. The program has no errors.
void lower(Program& program, ir::Module& module);

}  // namespace c0n::frontend
