// What <thread> cannot get from pthreads directly.
#include "runtime/heap/world.h"
#include "runtime/values.h"

namespace c0n::runtime {

extern "C" {

// Gives 0 if the system allows no more threads.
ThreadHandle c0n_start_thread(const PlainFunction<void*(void*)>* start, void* argument) {
  ThreadHandle handle;
  return c0n_pthread_create(&handle, nullptr, start->code, argument) == 0 ? handle : 0;
}

// pthread_cond_wait, but collections do not wake the thread.
void c0n_await_condition(PthreadObject* condition, PthreadObject* mutex) {
  while_blocked([=] { pthread_cond_wait(condition, mutex); });
}
}

}  // namespace c0n::runtime
