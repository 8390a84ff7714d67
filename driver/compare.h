// --compare: builds a program with c0n and, from c0n's LLVM text, with clang -O3, and runs both.
#pragma once

#include <span>
#include <string>

#include "driver/options.h"
#include "ir/module.h"

namespace c0n::driver {

// Prints the table. Gives what went wrong, or nothing. `native_files` are the C objects and libraries to link with.
std::string compare_with_clang(const Options& options, const ir::Module& module,
                               std::span<const std::string> native_files);

}  // namespace c0n::driver
