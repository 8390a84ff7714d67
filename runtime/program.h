// The compiled program, as the runtime sees it.
#pragma once

#include "runtime/abi.h"

namespace c0n::runtime {

extern "C" {
int32_t c0n_main();
extern const char c0n_code[];
extern const abi::Tables c0n_tables;
}

struct CommandLine {
  int count;
  char** words;
};
extern CommandLine command_line;

// If set, gives the status of a program whose main has returned.
extern int (*exit_status)();

}  // namespace c0n::runtime
