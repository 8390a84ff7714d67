// Threads that run c0n code. Each has a Thread, a large stack with a guard, and a signal stack, and is on a list that
// the collector reads.
#pragma once

#include "runtime/abi.h"
#include "runtime/atomic.h"

namespace c0n::runtime {

enum class Stream : uint8_t { output, error };

// A point in compiled code that is waiting for a call to return.
struct CallSite {
  uintptr_t return_address;
  char* sp;  // as it will be after the return
};

// Lets a stack trace go on from work that one thread does into the code, on another, that asked for it.
struct TraceLink {
  char* boundary;   // this thread's frames above here have nothing to do with the work
  CallSite origin;  // from compiled_caller()
  char* origin_stack_top;
  const TraceLink* next;  // the link that was in force at `origin`
};

struct Strand;

// What the scheduler changes about a thread. The collector treats all of it as roots.
struct Hooks {
  // If set, receives each print, and each flush as an empty print, in place of write_through().
  void (*divert_output)(Stream stream, const char* bytes, size_t size);
  // If set, runs on the thread's own stack before any of a failure is reported, and returns once it may be.
  void (*await_turn_to_fail)();
  const TraceLink* trace_link;
  Strand* strand;
  bool is_input_forbidden;
};

// Where a thread has got to in looking for free objects of one run's kind (heap/allocate.cpp).
struct Sweep {
  uint32_t span;  // the head of a list that belongs to this thread until the next collection
  uint16_t next_object;
  uint16_t batch;  // how many spans it took last time
};

// What the collector and a thread tell each other (heap/world.cpp).
struct Handshake {
  enum State : uint8_t { running, blocked, held };
  Atomic<uint32_t> request;  // the number of the collection that wants this thread stopped, or 0
  Atomic<uint32_t> answer;   // the last such number for which it did stop
  Atomic<State> state;
  Atomic<bool> is_asleep;
  Atomic<bool> is_uninterruptible;
  bool is_in_handler;
  char* stopped_sp;  // on the thread's stack
  char* handler_sp;  // on its signal stack, under the saved registers
  char* blocked_sp;
};

constexpr size_t signal_stack_size = 128 * kibibyte;
constexpr size_t stack_guard_size = 2 * mebibyte;

struct alignas(64) Thread : abi::ThreadState {
  Hooks hooks;
  Sweep sweeps[abi::size_class_count * 2];
  Handshake handshake;
  ThreadHandle handle;
  char* stack_top;
  char* stack_bottom;  // the guard ends here
  char* signal_stack;
  bool has_used_reserve;  // part of the guard was opened, to report from
  bool is_reporting;
  Thread* next;  // guarded by heap_lock
};

#ifdef __x86_64__
extern "C" __thread Thread c0n_thread;
inline Thread& current_thread() { return c0n_thread; }
inline void set_current_thread(Thread*) {}
#else
inline Thread& current_thread() {
  Thread* thread;
  asm volatile("mov %0, x28" : "=r"(thread));
  return *thread;
}
inline void set_current_thread(Thread* thread) { asm volatile("mov x28, %0" : : "r"(thread) : "memory"); }
#endif

// `sp`, or the end of the guard if `sp` is inside it.
inline char* readable_stack(const Thread& thread, char* sp) {
  return sp < thread.stack_bottom ? thread.stack_bottom : sp;
}

// For signal handlers, which may have interrupted C code. Null on a thread that the program did not make.
Thread* interrupted_thread();

extern Thread* main_thread;
extern Thread* all_threads;  // guarded by heap_lock
// Set for good just before the second thread is made, so it needs no ordering of its own.
extern bool is_multithreaded;
// Likewise, before the first thread that is the program's own and not the scheduler's.
extern bool has_own_threads;

// Moves the main thread to a large stack, and calls `function` there.
[[noreturn]] void become_main_thread(void (*function)());

// pthread_create and pthread_join for threads that run c0n code. `argument` stays alive until the thread starts, and
// its result until it is joined. Of `attributes`, which may be null, only the detach state counts.
extern "C" int c0n_pthread_create(ThreadHandle* handle, const PthreadObject* attributes, void* (*start)(void*),
                                  void* argument);
extern "C" int c0n_pthread_join(ThreadHandle handle, void** result);
// The same for the scheduler's threads.
int create_thread(ThreadHandle* handle, const PthreadObject* attributes, void* (*start)(void*), void* argument);

}  // namespace c0n::runtime
