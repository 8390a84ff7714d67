// From C's main to the program's, and back out with its result. The heap and threads start on first use, so all that
// happens here is a handful of system calls.
#include "runtime/failure/report.h"
#include "runtime/output.h"
#include "runtime/program.h"
#include "runtime/settings.h"

#ifdef __APPLE__
asm(".zerofill __DATA,__bss,zero_area,4160,6\n .globl _c0n_zeros\n .set _c0n_zeros, zero_area + 64");
#else
asm(".pushsection .bss\n .balign 64\n .zero 64\n .globl c0n_zeros\n .hidden c0n_zeros\n"
    "c0n_zeros: .zero 4096\n .popsection");
#endif

namespace c0n::runtime {

CommandLine command_line;
int (*exit_status)();

namespace {

void check_processor() {
  if (c0n_tables.cpu_level <= 1) return;
  uint32_t supported = supported_cpu_level();
  if (supported >= c0n_tables.cpu_level) return;
  give_up("this program needs an x86-64-v", c0n_tables.cpu_level, " processor, and this one is x86-64-v", supported,
          "; compile it on this machine, or with a lower --cpu");
}

void write_result_file(const char* path, const char* mode, const void* bytes, size_t size) {
  CFile* file = fopen(path, mode);
  if (file == nullptr || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
    give_up("cannot write C0_RESULT_FILE ", path, ": ", strerror(last_error()));
}

[[noreturn]] void run_program() {
  const char* result_path = getenv("C0_RESULT_FILE");
  if (result_path != nullptr) write_result_file(result_path, "w", "", 1);
  int32_t result = c0n_main();
  if (result_path == nullptr) {
    c0n_print_int(result);
    c0n_print_char('\n');
  }
  finish_output();
  if (result_path != nullptr) write_result_file(result_path, "a", &result, sizeof result);
  exit(exit_status != nullptr ? exit_status() : 0);
}

}  // namespace
}  // namespace c0n::runtime

// Freestanding C++ gives `main` no special linkage, hence the label.
#ifdef __APPLE__
[[gnu::visibility("default")]] int start_program(int count, char** words) asm("_main");
#else
[[gnu::visibility("default")]] int start_program(int count, char** words) asm("main");
#endif

int start_program(int count, char** words) {
  using namespace c0n::runtime;
  command_line = {count, words};
  check_processor();
  read_settings();
  catch_faults();
  become_main_thread(run_program);
}
