// Stopping the other threads for a collection. Compiled code never polls, so a running thread is stopped by a signal,
// wherever it is. A thread that has said that it is blocked is left alone, and held when it wakes.
#pragma once

#include "runtime/thread.h"

namespace c0n::runtime {

void prepare_to_stop_threads();

// These need heap_lock. The first gives the number of threads that it had to interrupt.
size_t stop_other_threads();
// Makes sure that so many of those are awake, to notice an invitation to mark.
void wake_stopped_threads(size_t count);
void resume_other_threads();

void call_while_blocked(void (*function)(void*), void* argument);

// Calls `wait`, which may sleep for long, but must not allocate, fail or move pointers to the heap. Collections
// meanwhile do not wake the thread.
template <class Wait>
void while_blocked(Wait wait) {
  call_while_blocked([](void* pointer) { (*static_cast<Wait*>(pointer))(); }, &wait);
}

// Puts off a stop until the end of a short stretch of code, which must not wait for heap_lock.
class Uninterrupted {
public:
  explicit Uninterrupted(Thread& thread) : thread_(thread) {
    thread_.handshake.is_uninterruptible.store(true, relaxed);  // relaxed: only this thread's handler reads it
    signal_fence();
  }
  Uninterrupted(const Uninterrupted&) = delete;
  ~Uninterrupted() {
    signal_fence();
    thread_.handshake.is_uninterruptible.store(false, relaxed);
    signal_fence();
    // Relaxed: if the handler has turned a request down, this thread has already seen it.
    if (thread_.handshake.request.load(relaxed) != 0) pthread_kill(thread_.handle, static_cast<int>(Signal::stop));
  }

private:
  Thread& thread_;
};

}  // namespace c0n::runtime
