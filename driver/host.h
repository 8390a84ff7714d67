// The machine that c0n itself runs on.
#pragma once

#include <string>
#include <vector>

#include "support/target.h"

namespace c0n::driver {

#ifdef __aarch64__
constexpr Target host_target = Target::aarch64_linux;
#else
constexpr Target host_target = Target::x86_64_linux;
#endif

CpuLevel host_cpu();

struct ProcessResult {
  int start_error = 0;  // an errno value
  bool succeeded = false;
};

// Runs a program, found through PATH unless its name has a slash, and waits for it. No shell sees the words.
// If `log` is not empty, the program's standard error goes to that file.
ProcessResult run_process(const std::vector<std::string>& command, const std::string& log = "");

}  // namespace c0n::driver
