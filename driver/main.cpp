// Sets the process up for one quick compile, runs it, and leaves without freeing anything.
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "driver/compilation.h"
#include "driver/internal_error.h"
#include "driver/output.h"

namespace c0n::driver {
namespace {

Options* chosen_options;

void compile_and_exit() {
  Compilation compilation(std::move(*chosen_options));
  _exit(compilation.run());
}

// The front end may need more stack than a process is given. Switching stacks is far cheaper than starting a thread.
[[noreturn]] void run_on_large_stack(void (*function)()) {
  void* stack = mmap(nullptr, frontend::stack_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_GROWSDOWN, -1, 0);
  if (stack == MAP_FAILED) report_out_of_memory();
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stack, 0, frontend::stack_bytes};
  context.uc_link = nullptr;
  makecontext(&context, function, 0);
  setcontext(&context);
  __builtin_unreachable();
}

}  // namespace
}  // namespace c0n::driver

int main(int argc, char** argv) {
  using namespace c0n::driver;
  catch_internal_errors();
  report_write_signals_as_errors();
  Options options;
  if (std::optional<int> status = parse_command_line(argc, argv, options)) return *status;
  chosen_options = &options;
  run_on_large_stack(compile_and_exit);
}
