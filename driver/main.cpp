// Sets the process up for one quick compile, runs it, and leaves without freeing anything.
#include <unistd.h>

#include "driver/compilation.h"
#include "driver/internal_error.h"
#include "driver/memory.h"
#include "driver/output.h"

using namespace c0n::driver;

int main(int argc, char** argv) {
  static std::span<char*> words;
  words = {argv, argv + argc};
  catch_internal_errors();
  report_write_signals_as_errors();
  run_on_large_stack([] {
    prepare_heap();
    Options options;
    if (std::optional<int> status = parse_command_line(static_cast<int>(words.size()), words.data(), options))
      _exit(*status);
    Compilation compilation(std::move(options));
    _exit(compilation.run());
  });
}
