#include "runtime/heap/world.h"

#include "runtime/heap/heap.h"
#include "runtime/heap/mark.h"

namespace c0n::runtime {
namespace {

// Most collections are over sooner than a thread could sleep and be woken.
constexpr unsigned rounds_before_sleep = 400;

uint32_t stop_number;  // guarded by heap_lock

void sleep_while_requested(Handshake& handshake, uint32_t request) {
  // Relaxed, with the fence: either the collector sees that this thread sleeps, or it sees that the request is gone.
  handshake.is_asleep.store(true, relaxed);
  full_fence();
  if (handshake.request.load(relaxed) == request) await_stop_signal();
  handshake.is_asleep.store(false, relaxed);
}

// One collection may follow another before this thread has noticed the end of the first.
void stay_stopped(Handshake& handshake) {
  Backoff backoff;
  // Acquire: see what the collection did to the heap and to this thread's sweeps.
  for (unsigned round = 0; uint32_t request = handshake.request.load(acquire); ++round) {
    handshake.answer.store(request, release);  // release: publish this thread's stack and all that it wrote
    help_to_mark();
    if (round < rounds_before_sleep)
      backoff.wait();
    else
      sleep_while_requested(handshake, request);
  }
}

void on_stop_signal(Signal, SignalInfo*, SignalContext* context) {
  Thread* thread = interrupted_thread();
  if (thread == nullptr) return;
  Handshake& handshake = thread->handshake;
  // Relaxed: this thread wrote it.
  if (handshake.is_in_handler || handshake.is_uninterruptible.load(relaxed)) return;
  int error = last_error();
  handshake.is_in_handler = true;
  handshake.stopped_sp = reinterpret_cast<char*>(registers_of(context).sp());
  handshake.handler_sp = stack_pointer();
  stay_stopped(handshake);
  handshake.is_in_handler = false;
  last_error() = error;
}

void send_stop_signal(Thread& thread) { pthread_kill(thread.handle, static_cast<int>(Signal::stop)); }

[[gnu::noinline]] void run_blocked(void (*function)(void*), void* argument) {
  Handshake& handshake = current_thread().handshake;
  handshake.blocked_sp = stack_pointer();
  handshake.state.store(Handshake::blocked, release);  // release: as for an answer
  function(argument);
  // Acquire: see what any collection did meanwhile. One that holds this thread also holds the lock.
  while (!handshake.state.replace(Handshake::blocked, Handshake::running, acquire)) {
    Locked locked(heap_lock);
  }
}

}  // namespace

void prepare_to_stop_threads() {
  handle_signal(Signal::stop, on_stop_signal);
  unblock_signal(Signal::stop);
}

size_t stop_other_threads() {
  Thread* self = &current_thread();
  if (++stop_number == 0) ++stop_number;
  size_t interrupted = 0;
  for (Thread* thread = all_threads; thread != nullptr; thread = thread->next) {
    // Acquire: see the blocked thread's stack.
    if (thread == self || thread->handshake.state.replace(Handshake::blocked, Handshake::held, acquire)) continue;
    // Release: a thread that is still stopped sees this in place of the end of the last collection.
    thread->handshake.request.store(stop_number, release);
    send_stop_signal(*thread);
    ++interrupted;
  }
  for (Thread* thread = all_threads; thread != nullptr; thread = thread->next) {
    if (thread->handshake.request.load(relaxed) == 0) continue;  // relaxed: only collectors write it
    // Acquire: pairs with the answer.
    for (Backoff backoff; thread->handshake.answer.load(acquire) != stop_number;) backoff.wait();
  }
  return interrupted;
}

void wake_stopped_threads(size_t count) {
  // Relaxed: to miss a thread that is just falling asleep only loses its help.
  for (Thread* thread = all_threads; thread != nullptr && count != 0; thread = thread->next) {
    if (thread->handshake.request.load(relaxed) == 0) continue;
    if (thread->handshake.is_asleep.load(relaxed)) send_stop_signal(*thread);
    --count;
  }
}

void resume_other_threads() {
  if (!is_multithreaded) return;
  for (Thread* thread = all_threads; thread != nullptr; thread = thread->next) {
    // Release, both: publish the collection's work.
    thread->handshake.state.replace(Handshake::held, Handshake::blocked, release);
    thread->handshake.request.store(0, release);
  }
  full_fence();  // pairs with the one in sleep_while_requested
  for (Thread* thread = all_threads; thread != nullptr; thread = thread->next)
    if (thread->handshake.is_asleep.load(relaxed)) send_stop_signal(*thread);
}

[[gnu::noinline]] void call_while_blocked(void (*function)(void*), void* argument) {
  probe_stack();
  spill_registers();
  run_blocked(function, argument);
  spill_registers();  // keeps the frame that holds them until here
}

}  // namespace c0n::runtime
