// Writes the IR as text that the parser reads back. Values and blocks are numbered in the order printed.
#pragma once

#include <string>

#include "ir/module.h"

namespace c0n::ir {

std::string print(const Module& module, FunctionId function);

// Every external function and every function that has a body.
std::string print(const Module& module);

}  // namespace c0n::ir
