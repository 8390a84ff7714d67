// What <thread> cannot get from pthreads directly.
#include "runtime/heap/world.h"

namespace c0n::runtime {

// A function value that captures nothing, whose code therefore takes C's calls.
struct PlainFunction {
  void* (*code)(void*);
};

extern "C" {

// Gives 0 if the system allows no more threads.
ThreadHandle c0n_start_thread(const PlainFunction* start, void* argument) {
  ThreadHandle handle;
  return c0n_pthread_create(&handle, nullptr, start->code, argument) == 0 ? handle : 0;
}

// pthread_cond_wait, but collections do not wake the thread.
void c0n_await_condition(PthreadObject* condition, PthreadObject* mutex) {
  while_blocked([=] { pthread_cond_wait(condition, mutex); });
}
}

}  // namespace c0n::runtime
