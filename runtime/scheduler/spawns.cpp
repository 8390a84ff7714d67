// `spawn` and `sync`. Compiled code comes here only while its thread wants more work on offer.
//
// A thread's appetite falls when a child that it deferred turns out to be tiny, and rises when one is stolen. So fine
// recursion defers next to nothing, while a few large calls, or a long row of them, still reach every thread.
#include "runtime/arithmetic.h"
#include "runtime/scheduler/jobs.h"
#include "runtime/scheduler/lookout.h"
#include "runtime/scheduler/workers.h"

namespace c0n::runtime {
namespace {

// Acquire: the sync will not look at it again, and must see all that it did.
bool has_finished(const Job& job) { return job.is_spawn && job.finished_chunks.load(acquire) != 0; }

// Takes the finished spawns off the thread's list, and counts the jobs that are still on offer.
uint32_t tidy_offers(Strand& self, uint32_t threads) {
  uint32_t offers = 0;
  for (Atomic<Job*>* link = &self.newest; Job* job = link->load(relaxed);) {  // relaxed: this thread wrote the links
    if (has_finished(*job)) {
      link->store(job->older.load(relaxed), release);  // release: pairs with position_of and with those who search
      self.appetite = smaller(self.appetite + 1, largest_appetite + 2 * threads);
    } else {
      offers += job->is_on_offer();
      link = &job->older;
    }
  }
  return offers;
}

bool defer(Strand& self, const Work& work) {
  uint32_t threads = self.shares_work() && may_nest_job(self) ? start_workers() : 1;
  if (threads == 1) return false;
  run_overdue_child(self);
  uint32_t offers = tidy_offers(self, threads);
  // The lookout defers only what will be taken at once, since nobody would look out for it.
  uint32_t appetite = self.role == Strand::Role::lookout ? is_any_worker_idle() : self.appetite;
  if (offers >= appetite) return false;

  Job& job = make_job(self, work, 1);
  job.is_spawn = true;
  job.deferred_at = rough_nanoseconds();
  job.high = 1;
  job.chunk_size = job.chunk_count = job.share_size = 1;
  self.set_has_enough(offers + 1 >= appetite);
  offer(self, job);
  alert_lookout();
  return true;
}

// The oldest comes first in the program, so it need not hold its output back.
Job* oldest_own_offer(const Strand& self, uint64_t mark) {
  Job* oldest = nullptr;
  // Relaxed: this thread wrote the links.
  for (Job* job = self.own_newest(); job != nullptr && job->number >= mark; job = job->older.load(relaxed))
    if (job->is_on_offer()) oldest = job;
  return oldest;
}

bool is_young(const Job& job) { return rough_nanoseconds() - job.deferred_at < Forecast::break_even_nanoseconds; }

// A child whose sibling was tiny is likely to be tiny too, so it defers nothing. What follows it may be larger, and
// gets its chance, but only so many times in a row. An idle thread can always ask for more by clearing the flag.
void take_back(Strand& self, Job& job) {
  constexpr uint32_t most_wasted_deferrals = 16;
  if (!is_young(job)) self.set_has_enough(false);
  help_with(self, job);
  bool was_wasted = is_young(job);
  if (was_wasted) self.appetite = 1;
  self.wasted_deferrals = was_wasted ? self.wasted_deferrals + 1 : 0;
  if (self.wasted_deferrals < most_wasted_deferrals)
    self.set_has_enough(false);
  else
    self.wasted_deferrals = 0;
}

}  // namespace

extern "C" {

uint64_t c0n_spawn(const Enter* enter, void* closure, uint64_t mark) {
  probe_stack();
  Strand& self = current_strand();
  if (mark == 0) mark = self.jobs_made + 1;
  Work work = describe_work(self, enter, closure);
  if (defer(self, work)) return mark;
  self.set_has_enough(true);
  Entered(self, work).run(nullptr, 0, 1);
  return mark;
}

void c0n_sync(uint64_t mark) {
  probe_stack();
  Strand& self = current_strand();
  while (Job* job = oldest_own_offer(self, mark)) take_back(self, *job);
  for (Job* job = self.own_newest(); job != nullptr && job->number >= mark; job = self.own_newest()) {
    await_helpers(self, *job, 1, mark);
    // Helping may have tidied it away already. Orderings as in tidy_offers.
    if (self.own_newest() == job) self.newest.store(job->older.load(relaxed), release);
  }
  stop_sharing_output(self);
}
}

}  // namespace c0n::runtime
