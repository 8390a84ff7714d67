// Atomics and a spin lock, for code that has no standard library. No operation has a default ordering.
#pragma once

#include "runtime/platform/processor.h"

namespace c0n::runtime {

enum Ordering : int {
  relaxed = __ATOMIC_RELAXED,
  acquire = __ATOMIC_ACQUIRE,
  release = __ATOMIC_RELEASE,
  acq_rel = __ATOMIC_ACQ_REL,
  seq_cst = __ATOMIC_SEQ_CST,
};

// Starts as zero in static or zeroed memory, and with `{}`.
template <class T>
class Atomic {
public:
  [[gnu::always_inline]] T load(Ordering order) const { return __atomic_load_n(&value_, order); }
  [[gnu::always_inline]] void store(T value, Ordering order) { __atomic_store_n(&value_, value, order); }
  [[gnu::always_inline]] T exchange(T value, Ordering order) { return __atomic_exchange_n(&value_, value, order); }
  // Gives the old value.
  [[gnu::always_inline]] T add(T amount, Ordering order) { return __atomic_fetch_add(&value_, amount, order); }
  // `order` applies if it succeeds; a failure is relaxed.
  [[gnu::always_inline]] bool replace(T expected, T desired, Ordering order) {
    return __atomic_compare_exchange_n(&value_, &expected, desired, false, order, relaxed);
  }

private:
  T value_;
};

template <class T>
struct alignas(cache_line) Padded {
  T value;
};

// Orders earlier stores before later loads. Handshakes use this, not a seq_cst store and load, which qemu reorders.
inline void full_fence() { __atomic_thread_fence(seq_cst); }
// Orders accesses as this thread's own signal handlers see them.
inline void signal_fence() { __atomic_signal_fence(seq_cst); }

// For waits that are short unless the other thread has lost its processor.
class Backoff {
public:
  void wait() {
    if (++rounds_ < 200)
      relax_processor();
    else
      sched_yield();
  }

private:
  unsigned rounds_ = 0;
};

class SpinLock {
public:
  // Acquire: see what the last holder wrote. The relaxed load only spares the line needless writes.
  bool try_lock() { return !held_.load(relaxed) && !held_.exchange(true, acquire); }
  void lock() {
    for (Backoff backoff; !try_lock();) backoff.wait();
  }
  void unlock() { held_.store(false, release); }  // release: publish what was written under the lock

private:
  Atomic<bool> held_;
};

class Locked {
public:
  explicit Locked(SpinLock& lock) : lock_(lock) { lock_.lock(); }
  Locked(const Locked&) = delete;
  ~Locked() { lock_.unlock(); }

private:
  SpinLock& lock_;
};

}  // namespace c0n::runtime
