// Writes a program as LLVM's textual IR, for clang 16 or later to compile and link against the same runtime.
#pragma once

#include <string>

#include "ir/module.h"
#include "support/target.h"

namespace c0n::ir {

// Takes the module as the front end made it, and runs only the required passes on it.
std::string print_llvm(Module& module, c0n::Target target);

}  // namespace c0n::ir
