// The purity check: a function that a contract calls must not change memory that existed before the call.
#pragma once

#include "frontend/tree/program.h"

namespace c0n::frontend {

// The program has been checked, without errors.
void check_purity(Program& program);

}  // namespace c0n::frontend
