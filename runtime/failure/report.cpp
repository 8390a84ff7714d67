#include "runtime/failure/report.h"

#include "runtime/heap/world.h"
#include "runtime/settings.h"

namespace c0n::runtime {
namespace {

Atomic<bool> has_failed;

// Only one thread returns from this, and nothing more is printed after it.
void claim_failure() {
  if (auto* await_turn = current_thread().hooks.await_turn_to_fail) await_turn();
  if (has_failed.exchange(true, relaxed))  // relaxed: it only picks a winner
    while_blocked([] {
      for (;;) pause();
    });
  current_thread().is_reporting = true;
  flockfile(standard_output());
  fflush(standard_output());
}

}  // namespace

Report::Report(Trace trace) : trace_(trace) {
  claim_failure();
  library_function_ = trace_.leave_libraries();
  const char* no_colour = getenv("NO_COLOR");
  is_coloured_ = settings.is_fancy && isatty(2) != 0 && (no_colour == nullptr || *no_colour == 0);
  if (is_coloured_) message << "\033[1m";
  if (trace_.is_done())
    message << "c0n: ";
  else
    message << trace_.current().position << ": ";
  if (is_coloured_) message << "\033[31m";
}

const char* Report::library_function() const {
  return library_function_ == abi::none ? nullptr : text_of(library_function_);
}

void Report::end_line() {
  message << (is_coloured_ ? "\033[0m\n" : "\n");
  is_coloured_ = false;
}

void Report::finish(Signal signal) {
  message.flush();  // the trace may take a moment
  if (settings.is_fancy && settings.trace_limit != 0) write_trace(message, trace_, settings.trace_limit);
  message.flush();
  die_by(signal);
}

void fail_in_collector() {
  // A stopped thread may hold the stream's lock.
  if (ftrylockfile(standard_output()) == 0) fflush(standard_output());
  Message() << "c0n: out of memory: there is not even room to collect garbage\n";
  die_by(Signal::segmentation);
}

extern "C" {

[[noreturn]] void c0n_error(String text) {
  probe_stack();
  claim_failure();
  Message() << "Error: " << text << "\n";
  _exit(1);
}

[[noreturn]] void c0n_abort(String text) { fail(Signal::abort, text); }
}

}  // namespace c0n::runtime
