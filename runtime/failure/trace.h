// Walks the calls that led to a failure, from the program's tables alone, and lists them.
#pragma once

#include "runtime/failure/message.h"
#include "runtime/thread.h"

namespace c0n::runtime {

// One active call as the source has it, inlined or not.
struct Activation {
  abi::Text function;
  abi::Position position;

  bool is_in_library() const;
  bool operator==(const Activation& other) const;
};

const char* text_of(abi::Text text);
const char* tag_name(uint64_t tag);
const abi::Check* find_check(uintptr_t pc);
bool is_compiled_code(uintptr_t pc);
Message& operator<<(Message& message, abi::Position position);

// The compiled code that called into the runtime, found through the runtime's frame pointers.
CallSite compiled_caller();

// A cursor over activations, innermost first. Copying it saves a place.
class Trace {
public:
  static Trace from_call(const Thread& thread, CallSite call);
  static Trace from_trap(const Thread& thread, const Registers& registers);

  bool is_done() const { return frame_ == abi::none; }
  Activation current() const;
  // Steps to the caller.
  void advance();
  // Steps until the current activation is the user's own. Gives the library function that the user called, if any.
  abi::Text leave_libraries();

private:
  explicit Trace(const Thread& thread) : top_(thread.stack_top), link_(thread.hooks.trace_link) {}
  void enter(const abi::Site* site, uint32_t pc, char* sp);
  void return_to(CallSite call);
  void search_stack(char* from);
  void step();
  void skip_hidden();

  char* top_;  // of the stack being walked
  const TraceLink* link_;
  uint32_t frame_ = abi::none;
  abi::Position position_ = {};
  char* sp_ = nullptr;
  uintptr_t link_register_ = 0;
  // The last look-up, which deep recursion repeats millions of times.
  const abi::Site* site_ = nullptr;
  uintptr_t return_address_ = 0;
  uint32_t distance_ = 0;
};

// One line for each of the user's activations, with repeats folded, up to about `limit` lines.
void write_trace(Message& message, Trace trace, size_t limit);

}  // namespace c0n::runtime
