// The environment variables that a compiled program obeys. A malformed value draws a message and is ignored.
#pragma once

#include <stddef.h>

namespace c0n::runtime {

struct Settings {
  size_t array_limit;      // C0_MAX_ARRAYSIZE, in bytes
  size_t trace_limit;      // C0_BACKTRACE_LIMIT, in lines
  bool is_fancy;           // C0_ENABLE_FANCY_OUTPUT: colour and stack traces
  size_t stress_interval;  // C0N_GC_STRESS: allocations between collections, or 0
};

extern Settings settings;

void read_settings();
size_t number_from_environment(const char* name, size_t otherwise);

}  // namespace c0n::runtime
