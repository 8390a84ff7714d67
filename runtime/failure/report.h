// How a program fails: its output is flushed, standard error gets the place, the reason and a stack trace, and the
// process dies by the signal that cc0 uses for that failure.
#pragma once

#include "runtime/failure/trace.h"

namespace c0n::runtime {

// Turns traps in compiled code into reports.
void catch_faults();

// Making one waits until this failure is the one to report, and writes its place. The reason follows through `message`.
class Report {
public:
  explicit Report(Trace trace);
  // The library function in which it failed, or null if that was the user's own code.
  const char* library_function() const;
  // The innermost of the user's activations, and its callers.
  const Trace& trace() const { return trace_; }
  // Ends the line of the reason, or of a note.
  void end_line();
  [[noreturn]] void finish(Signal signal);

  Message message;

private:
  Trace trace_;
  abi::Text library_function_;
  bool is_coloured_;
};

// For failures that the runtime finds. They are placed at the compiled code that called it.
template <class... Parts>
[[noreturn, gnu::noinline, gnu::cold]] void fail(Signal signal, Parts... parts) {
  probe_stack();
  Report report(Trace::from_call(current_thread(), compiled_caller()));
  (report.message << ... << parts);
  report.end_line();
  report.finish(signal);
}

// For faults of the surroundings, which have no place in the program.
template <class... Parts>
[[noreturn, gnu::noinline, gnu::cold]] void give_up(Parts... parts) {
  fflush(standard_output());
  ((Message() << "c0n: ") << ... << parts) << "\n";
  _exit(1);
}

// Memory ran out while the other threads were stopped.
[[noreturn]] void fail_in_collector();

}  // namespace c0n::runtime
