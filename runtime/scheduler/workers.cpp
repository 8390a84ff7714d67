// An idle worker searches for a while and then sleeps. An offer wakes sleepers only if nobody searches, so a burst of
// offers costs its owner one system call; in return, the last searcher to find work wakes the next.
#include "runtime/scheduler/workers.h"

#include "runtime/arithmetic.h"
#include "runtime/failure/report.h"
#include "runtime/scheduler/jobs.h"
#include "runtime/scheduler/regions.h"
#include "runtime/settings.h"

namespace c0n::runtime {

Atomic<bool> is_crowded;

namespace {

// Relaxed wherever they are read: a thread that acts on an old number is still right, only slower.
struct alignas(cache_line) {
  Atomic<uint32_t> wanted;  // 0 until it is first needed
  Atomic<uint32_t> ready;   // the same as `wanted` once the threads for it have been tried for
  Atomic<uint32_t> active;  // how many of them there are
  Atomic<uint32_t> most_active;
  Atomic<uint32_t> processors;
} crew;

SpinLock crew_lock;     // held to start threads and to change `crew`
uint32_t thread_count;  // guarded by crew_lock
Atomic<Strand*> threads[most_threads];

// Relaxed throughout: the fences of Sleeper's protocol order what matters.
Padded<Atomic<int32_t>> searchers;
Padded<Atomic<int32_t>> sleepers;

bool is_active(const Strand& self) { return self.index < crew.active.load(relaxed); }
bool has_seat(const Strand& self) { return self.seat.load(relaxed) != nullptr; }  // relaxed: take_seat acquires

// Whoever ends a worker's sleep counts it as a searcher again.
void count_as_awake() {
  searchers.value.add(1, relaxed);
  sleepers.value.add(-1, relaxed);
}

bool wake_if_idle(Strand& strand) {
  if (!strand.sleeper.wake(Sleeper::idle)) return false;
  count_as_awake();
  return true;
}

void sleep_while_idle(Strand& self) {
  sleepers.value.add(1, relaxed);
  searchers.value.add(-1, relaxed);
  self.sleeper.lie_down(Sleeper::idle);
  if (is_active(self) && !has_seat(self) && find_job(self) == nullptr)
    self.sleeper.sleep();
  else if (self.sleeper.get_up())
    count_as_awake();
}

void stop_searching() {
  searchers.value.add(-1, relaxed);
  full_fence();  // an offer that counted on this thread is seen by those that it wakes
  wake_idle_workers();
}

void search(Strand& self) {
  searchers.value.add(1, relaxed);
  for (Spin spin; is_active(self);) {
    if (has_seat(self)) {
      searchers.value.add(-1, relaxed);
      take_seat(self);
      searchers.value.add(1, relaxed);
      spin = Spin();
    } else if (Job* job = find_job(self)) {
      stop_searching();
      if (help_and_judge(self, *job)) spin = Spin();
      searchers.value.add(1, relaxed);
    } else if (spin.is_time_to_sleep()) {
      sleep_while_idle(self);
      self.restraint = 0;
      self.appetite = largest_appetite;
      spin = Spin();
      continue;
    }
    spin.pass(self.restraint, [&] { return has_seat(self); });
  }
  stop_searching();
}

void* work_for_ever(void* strand) {
  Strand& self = adopt(*static_cast<Strand*>(strand));
  threads[self.index].store(&self, release);  // release: pairs with worker()
  for (;;) {
    wait_until(self.sleeper, [&] { return is_active(self) || has_seat(self); });
    if (has_seat(self))
      take_seat(self);
    else
      search(self);
  }
}

// Needs crew_lock.
void grow_crew(uint32_t count) {
  if (thread_count == 0) {
    threads[0].store(main_thread->hooks.strand, release);  // release: as in work_for_ever
    thread_count = 1;
    crew.processors.store(processor_count(), relaxed);
  }
  for (; thread_count < count; ++thread_count) {
    Strand& strand = make_strand(Strand::Role::worker);
    strand.index = thread_count;
    if (!start_thread(strand, work_for_ever)) break;
  }
}

// Needs crew_lock.
void set_active(uint32_t count) {
  crew.active.store(count, relaxed);
  crew.most_active.store(larger(count, crew.most_active.load(relaxed)), relaxed);
  full_fence();  // as Sleeper asks
  for (uint32_t index = 1; index < thread_count; ++index)
    if (Strand* strand = worker(index)) wake_worker(*strand);
}

void note_threads_at_work(uint32_t count) {
  bool crowded = count > crew.processors.load(relaxed);
  if (is_crowded.load(relaxed) != crowded) is_crowded.store(crowded, relaxed);
}

uint32_t default_workers() {
  size_t processors = smaller(smaller(processor_count(), processor_quota()), most_workers);
  size_t count = number_from_environment("C0N_THREADS", processors);
  if (count >= 1 && count <= most_workers) return count;
  Message() << "c0n: ignoring C0N_THREADS=" << static_cast<int64_t>(count) << ", which is not from 1 to "
            << most_workers << "\n";
  return processors;
}

}  // namespace

bool start_thread(Strand& strand, void* (*body)(void*)) {
  ThreadHandle handle;
  return create_thread(&handle, nullptr, body, &strand) == 0;
}

uint32_t start_workers() {
  if (static_cast<uint32_t>(c0n_workers()) != crew.ready.load(acquire)) {  // acquire: see `active`
    Locked locked(crew_lock);
    uint32_t wanted = crew.wanted.load(relaxed);
    grow_crew(wanted);
    set_active(smaller(wanted, thread_count));
    crew.ready.store(wanted, release);
  }
  uint32_t active = crew.active.load(relaxed);
  note_threads_at_work(active);
  return active;
}

bool start_threads(uint32_t count) {
  if (count > most_threads) return false;
  if (worker(count - 1) == nullptr) {
    Locked locked(crew_lock);
    grow_crew(count);
    if (thread_count < count) return false;
  }
  note_threads_at_work(count);
  return true;
}

uint32_t workers_with_jobs() { return crew.most_active.load(relaxed); }

Strand* worker(uint32_t index) { return threads[index].load(acquire); }  // acquire: see the strand's fixed fields

bool wake_idle_workers() {
  if (sleepers.value.load(relaxed) <= 0 || searchers.value.load(relaxed) > 0) return false;
  // Two at a time, so that a whole crew is up after a logarithmic number of rounds.
  uint32_t woken = 0;
  for (uint32_t index = 1, end = crew.active.load(relaxed); index < end && woken < 2; ++index)
    if (Strand* strand = worker(index)) woken += wake_if_idle(*strand);
  return woken != 0;
}

void wake_worker(Strand& strand) {
  if (!wake_if_idle(strand)) strand.sleeper.wake(Sleeper::waiting);
}

bool is_any_worker_idle() { return searchers.value.load(relaxed) + sleepers.value.load(relaxed) > 0; }

extern "C" {

int32_t c0n_workers() {
  if (crew.wanted.load(relaxed) == 0) {
    Locked locked(crew_lock);
    if (crew.wanted.load(relaxed) == 0) crew.wanted.store(default_workers(), relaxed);
  }
  return static_cast<int32_t>(crew.wanted.load(relaxed));
}

const void* c0n_worker_count() {
  c0n_workers();
  return &crew.wanted;
}

// The next construct starts or retires the threads.
void c0n_set_workers(int32_t count) {
  if (count < 1 || count > static_cast<int32_t>(most_workers))
    fail(Signal::abort, "the number of workers must be from 1 to ", most_workers, ", but is ", count);
  crew.wanted.store(count, relaxed);
  current_strand().set_has_enough(false);
}
}

}  // namespace c0n::runtime
