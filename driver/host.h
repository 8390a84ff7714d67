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

Cpu host_cpu();

// Files for a program's standard streams. An empty name leaves the stream as it is.
struct Redirections {
  std::string errors{}, output{}, input{};
};

struct ProcessResult {
  int start_error = 0;  // an errno value
  bool succeeded = false;
};

// Runs a program, found through PATH unless its name has a slash, and waits for it. No shell sees the words.
ProcessResult run_process(const std::vector<std::string>& command, const Redirections& files = {});

}  // namespace c0n::driver
