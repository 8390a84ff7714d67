// How a thread sleeps until another has news for it. tests/scheduler/models/ checks this and its uses.
#pragma once

#include "runtime/arithmetic.h"
#include "runtime/heap/world.h"

namespace c0n::runtime {

// How long a thread looks for work, or waits for others, before it sleeps.
constexpr uint64_t nanoseconds_before_sleep = 200'000;

// The sleeper calls lie_down(), looks for news once more, and then calls either get_up() or sleep(). Whoever has news
// publishes it, calls full_fence() and then wake(). The two fences make one of them see the other.
class Sleeper {
public:
  enum State : uint8_t { awake, idle, waiting };

  void prepare() {
    pthread_mutex_init(&mutex_, nullptr);
    pthread_cond_init(&condition_, nullptr);
  }

  void lie_down(State why) {
    state_.store(why, release);  // release: a waker may read what this thread waits for
    full_fence();
  }
  // False if a waker came first. Acquire: see that waker's news.
  bool get_up() { return state_.exchange(awake, acquire) != awake; }

  void sleep() {
    while_blocked([this] {
      pthread_mutex_lock(&mutex_);
      while (state_.load(acquire) != awake) pthread_cond_wait(&condition_, &mutex_);  // acquire: as in get_up
      pthread_mutex_unlock(&mutex_);
    });
  }

  // Acquire: pairs with lie_down.
  bool is(State why) const { return state_.load(acquire) == why; }

  // True for the one caller that ends this sleep.
  bool wake(State why) {
    if (!is(why) || !state_.replace(why, awake, release)) return false;  // release: pass the news on
    // The sleeper has either not looked at its state yet, or is inside pthread_cond_wait by the time this has the lock.
    pthread_mutex_lock(&mutex_);
    pthread_mutex_unlock(&mutex_);
    pthread_cond_signal(&condition_);
    return true;
  }

  template <class Ready>
  void sleep_unless(Ready ready) {
    lie_down(waiting);
    if (ready())
      get_up();
    else
      sleep();
  }

private:
  Atomic<State> state_;
  PthreadObject mutex_;
  PthreadObject condition_;
};

// Set while the program has more threads at work than processors.
extern Atomic<bool> is_crowded;

// The time for which a thread has been busy waiting.
class Spin {
public:
  uint64_t elapsed() const { return rough_nanoseconds() - start_; }
  bool is_time_to_sleep() const { return elapsed() > nanoseconds_before_sleep; }

  // The thread that this one waits for may need its processor. Relaxed: only a hint.
  void relax() const {
    constexpr uint64_t nanoseconds_before_yield = 20'000;
    if (is_crowded.load(relaxed) || elapsed() > nanoseconds_before_yield)
      sched_yield();
    else
      relax_processor();
  }

  // For those whom nobody will wake: sleeps for a small part of the time waited so far.
  void nap() const {
    auto microseconds = static_cast<uint32_t>(smaller(elapsed() / 16'000, 20'000));
    while_blocked([=] { usleep(microseconds); });
  }

  // Lets some time pass, unless `ready` holds sooner.
  template <class Ready>
  void pass(uint64_t nanoseconds, Ready ready) const {
    for (uint64_t end = rough_nanoseconds() + nanoseconds; !ready();) {
      relax();
      if (rough_nanoseconds() >= end) return;
    }
  }

private:
  uint64_t start_ = rough_nanoseconds();
};

template <class Ready>
void wait_until(Sleeper& sleeper, Ready ready) {
  for (Spin spin; !ready();) {
    if (spin.is_time_to_sleep())
      sleeper.sleep_unless(ready);
    else
      spin.relax();
  }
}

}  // namespace c0n::runtime
