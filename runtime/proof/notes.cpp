// Under -d, an entry test that does not pass says why, once for each loop.
#include "runtime/failure/trace.h"
#include "runtime/proof/abi.h"
#include "runtime/proof/containers.h"

namespace c0n::runtime {
namespace {

SpinLock noted_lock;
WordMap noted_loops;

bool is_first_note(abi::Position loop) {
  Locked locked(noted_lock);
  size_t before = noted_loops.size();
  noted_loops.add(uint64_t{loop.line + 1} << 32 | uint32_t{loop.column} << 16 | loop.file, 0);
  return noted_loops.size() != before;
}

}  // namespace

extern "C" {

void c0n_note_in_order(String reason) {
  probe_stack();
  Trace trace = Trace::from_call(current_thread(), compiled_caller());
  trace.leave_libraries();
  abi::Position loop = trace.is_done() ? abi::Position{} : trace.current().position;
  if (!is_first_note(loop)) return;
  fflush(standard_output());
  Message message;
  message << loop << ": note: this parallel loop runs in order, since " << reason << "\n";
}
}

}  // namespace c0n::runtime
