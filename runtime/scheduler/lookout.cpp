#include "runtime/scheduler/lookout.h"

#include "runtime/scheduler/jobs.h"
#include "runtime/scheduler/order.h"
#include "runtime/scheduler/workers.h"

namespace c0n::runtime {
namespace {

constexpr uint32_t microseconds_between_looks = 250'000;

Atomic<bool> is_lookout_started;
Atomic<Strand*> lookout_strand;

template <class Test>
Job* find_waiting_child(Test test) {
  for (uint32_t index = 0; index < workers_with_jobs(); ++index) {
    Strand* owner = worker(index);
    if (owner == nullptr) continue;
    // Acquire, both: see the job's fields.
    for (Job* job = owner->newest.load(acquire); job != nullptr; job = job->older.load(acquire))
      if (job->is_spawn && job->is_on_offer() && test(*job)) return job;
  }
  return nullptr;
}

void* look_out(void* strand) {
  Strand& self = adopt(*static_cast<Strand*>(strand));
  lookout_strand.store(&self, release);  // release: pairs with lookout()
  for (Job* asked_for = nullptr;;) {
    self.sleeper.sleep_unless([] { return find_waiting_child([](Job&) { return true; }) != nullptr; });
    while_blocked([] { usleep(microseconds_between_looks); });
    Job* due = find_waiting_child([](Job& job) { return has_turn({&job, 0}); });
    if (due != nullptr && due == asked_for) {
      self.set_has_enough(false);
      help_with(self, *due);
    } else if (due != nullptr) {
      due->owner->overdue.store(due, relaxed);  // relaxed: the owner knows its own job
      due->owner->set_has_enough(false);
    }
    asked_for = due;
  }
}

}  // namespace

void alert_lookout() {
  if (Strand* strand = lookout()) {
    strand->sleeper.wake(Sleeper::waiting);
    return;
  }
  // Relaxed: it only picks who starts the thread. Without one, the program is merely slower to fail.
  if (!is_lookout_started.load(relaxed) && !is_lookout_started.exchange(true, relaxed))
    start_thread(make_strand(Strand::Role::lookout), look_out);
}

void run_overdue_child(Strand& self) {
  // Relaxed, both: a request that is lost or late is made good by the lookout.
  Job* job = self.overdue.load(relaxed);
  if (job == nullptr) return;
  self.overdue.store(nullptr, relaxed);
  help_with(self, *job);
}

Strand* lookout() { return lookout_strand.load(acquire); }  // acquire: see the strand's fixed fields

}  // namespace c0n::runtime
