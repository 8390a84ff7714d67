#include "driver/internal_error.h"

#include <signal.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "support/timing.h"

namespace c0n::driver {
namespace {

// The heap may be the very thing that broke, so this does without it.
void say(std::initializer_list<std::string_view> parts) {
  for (std::string_view part : parts)
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) return;
}

void report_signal(int number) {
  say({"c0n: internal error (SIG", sigabbrev_np(number), ")"});
  if (const Stage* stage = Stage::current()) {
    say({" in stage '", stage->name(), "'"});
    if (!stage->function().empty()) say({" while compiling '", stage->function(), "'"});
  }
  say({"\nThis is a fault in c0n, not in your program. Please report it, with the sources and the command line.\n"});
  _exit(internal_error_status);
}

}  // namespace

void report_out_of_memory() {
  say({"c0n: error: out of memory\n"});
  _exit(1);
}

void catch_internal_errors() {
  static char spare_stack[64 << 10];  // for when the fault is a stack overflow
  stack_t stack{spare_stack, 0, sizeof spare_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = report_signal;
  action.sa_flags = SA_ONSTACK;
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) sigaction(number, &action, nullptr);
  std::set_new_handler(report_out_of_memory);
}

}  // namespace c0n::driver
