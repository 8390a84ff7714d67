// What <args> cannot say in c0n: the command line, and a variable that outlives a call.
#include "runtime/heap/heap.h"
#include "runtime/program.h"
#include "runtime/values.h"

namespace c0n::runtime {
namespace {

Atomic<void*> registered_options;

}  // namespace

extern "C" {

int32_t c0n_argument_count() { return command_line.count; }

String c0n_argument(int32_t index) {
  const char* word = command_line.words[index];
  return make_string(word, strlen(word));
}

void* c0n_options() { return registered_options.load(acquire); }  // acquire: see the list's contents

// The newest option leads to all the others.
void c0n_set_options(void* newest) {
  pin(newest);
  registered_options.store(newest, release);  // release: publish them
}
}

}  // namespace c0n::runtime
