// What the scheduler needs of the rest of the runtime, for stress.cpp: a heap that never collects, and plain threads.
#include "runtime/failure/report.h"
#include "runtime/heap/heap.h"
#include "runtime/heap/world.h"

namespace c0n::runtime {

extern "C" void* calloc(size_t count, size_t size);

__thread Thread c0n_thread;
Thread* main_thread;

void* c0n_alloc_slow(uint32_t run_index) { return calloc(1, size_classes.of_run(run_index).size); }
void* allocate_large(size_t bytes, bool, bool) { return calloc(1, bytes); }

void call_while_blocked(void (*function)(void*), void* argument) { function(argument); }

int create_thread(ThreadHandle* handle, const PthreadObject*, void* (*start)(void*), void* argument) {
  return pthread_create(handle, nullptr, start, argument);
}

CallSite compiled_caller() { return {}; }
Trace Trace::from_call(const Thread& thread, CallSite) { return Trace(thread); }
Report::Report(Trace trace) : trace_(trace) {}
void Report::end_line() { message << "\n"; }

void Report::finish(Signal) {
  message.flush();
  _exit(1);
}

}  // namespace c0n::runtime
