#include "runtime/scheduler/jobs.h"

#include "runtime/heap/heap.h"
#include "runtime/scheduler/lookout.h"
#include "runtime/scheduler/order.h"
#include "runtime/scheduler/workers.h"

namespace c0n::runtime {
namespace {

constexpr uint32_t least_restraint = 250;
constexpr uint32_t most_restraint = 32'000;

Padded<Atomic<uint32_t>> sleeping_joiners;

// Claims grow while they take next to no time, and shrink to one chunk when they take long.
class ClaimSize {
public:
  explicit ClaimSize(const Job& job)
      : largest_(job.groups != nullptr ? 1 : larger(job.share_size / 2, 1)),
        last_time_(largest_ == 1 ? 0 : rough_nanoseconds()) {}

  uint32_t chunks() const { return chunks_; }

  void adapt() {
    if (largest_ == 1) return;
    uint64_t now = rough_nanoseconds();
    uint64_t taken = now - last_time_;
    last_time_ = now;
    if (taken < worthwhile_nanoseconds)
      chunks_ = smaller(chunks_ * (taken < worthwhile_nanoseconds / 8 ? 16 : 2), largest_);
    else if (taken > 4 * worthwhile_nanoseconds)
      chunks_ = 1;
  }

private:
  uint32_t largest_;
  uint32_t chunks_ = 1;
  uint64_t last_time_;
};

int32_t start_of_chunk(const Job& job, uint32_t chunk) {
  int64_t start = job.low + int64_t{chunk} * job.chunk_size;
  return start < job.high ? static_cast<int32_t>(start) : job.high;
}

// The owner goes through the shares from the first, so the earliest unfinished chunk is always running, whatever later
// ones do. A helper starts at its own, where its cache may still hold the data from the last such loop.
uint32_t run_chunks(Strand& self, Job& job, uint32_t first_share, abi::Totals*& totals) {
  Entered entered(self, job.work);
  Position outer_claim = self.claim;
  ClaimSize size(job);
  uint32_t chunks_run = 0;
  for (uint32_t step = 0, index = first_share; step < job.share_count && job.is_on_offer(); ++step) {
    Share& share = job.shares()[index];
    uint32_t base = index * job.share_size;
    uint32_t count = smaller(job.share_size, job.chunk_count - base);
    if (++index == job.share_count) index = 0;
    // Relaxed: this only spares the line a write.
    if (step != 0 && (share.claims.load(relaxed) & ~Share::watched) >= count) continue;
    for (bool has_run = false;; has_run = true) {
      // Release: whoever sets `watched` later sees the chunks that this thread has finished. If it was set earlier,
      // this sees it. Acquire is not needed: the job was published by its owner, and text is passed under a lock.
      uint32_t claims = share.claims.add(size.chunks(), release);
      if (has_run && (claims & Share::watched) != 0) release_text(job);
      uint32_t first = claims & ~Share::watched;
      if (first >= count) break;
      uint32_t taken = smaller(size.chunks(), count - first);
      uint32_t chunk = base + first;
      if (step + 1 == job.share_count && first + taken == count) {
        job.is_exhausted.store(true, relaxed);  // relaxed: see is_on_offer
        if (job.owner != &self || !job.is_spawn) job.owner->set_has_enough(false);
      }
      self.claim = {&job, chunk};
      self.forget_turn();
      abi::Totals*& sum = job.groups != nullptr ? job.groups[chunk] : totals;
      sum = entered.run(sum, start_of_chunk(job, chunk), start_of_chunk(job, chunk + taken));
      share.finished[first].store(taken, release);  // release: what they printed comes before what the next prints
      chunks_run += taken;
      size.adapt();
    }
  }
  job.is_exhausted.store(true, relaxed);
  self.claim = outer_claim;
  self.forget_turn();
  return chunks_run;
}

void add_part(Job& job, abi::Totals& part) {
  // Relaxed: the count of finished chunks publishes the list.
  do part.next = job.parts.load(relaxed);
  while (!job.parts.replace(part.next, &part, relaxed));
}

bool is_part_of(const Job* job, const Strand& joiner, uint64_t first_awaited) {
  while (job != nullptr && job->owner != &joiner) job = job->within.job;
  return job != nullptr && job->number >= first_awaited;
}

void look_less_often(Strand& self) { self.restraint = smaller(2 * self.restraint + least_restraint, most_restraint); }

Job* oldest_offer(Strand& victim, Strand& self, uint64_t first_awaited) {
  Job* found = nullptr;
  bool has_offer = false;
  // Acquire, both: see the job's fields, and all that its owner wrote before.
  for (Job* job = victim.newest.load(acquire); job != nullptr; job = job->older.load(acquire)) {
    if (!job->is_on_offer()) continue;
    has_offer = true;
    if (first_awaited == 0 || is_part_of(job, self, first_awaited)) found = job;
  }
  // Asking costs the victim time too.
  if (!has_offer && victim.set_has_enough(false)) look_less_often(self);
  return found;
}

void wake_joiners_around(const Job& job) {
  for (const Job* outer = job.within.job; outer != nullptr; outer = outer->within.job) {
    Strand& owner = *outer->owner;
    // Relaxed: written before the owner lay down.
    if (owner.sleeper.is(Sleeper::waiting) && outer->number >= owner.awaited.load(relaxed))
      owner.sleeper.wake(Sleeper::waiting);
  }
}

}  // namespace

Job& make_job(Strand& self, const Work& work, uint32_t share_count) {
  Job& job = *static_cast<Job*>(allocate(sizeof(Job) + share_count * sizeof(Share), true));
  job.work = work;
  job.owner = &self;
  job.within = self.claim;
  job.number = ++self.jobs_made;
  job.depth = self.claim.job == nullptr ? 0 : self.claim.job->depth + 1;
  job.share_count = share_count;
  job.older.store(self.own_newest(), relaxed);  // relaxed: nobody sees the job yet
  self.forget_turn();
  start_sharing_output();
  return job;
}

void offer(Strand& self, Job& job) {
  self.newest.store(&job, release);  // release: pairs with oldest_offer
  full_fence();                      // as Sleeper asks; the counts of sleepers go up before they lie down
  if (wake_idle_workers()) self.appetite = largest_appetite;
  if (sleeping_joiners.value.load(relaxed) != 0) wake_joiners_around(job);
}

uint32_t take_part(Strand& self, Job& job, abi::Totals* totals) { return run_chunks(self, job, 0, totals); }

bool help_with(Strand& self, Job& job) {
  abi::Totals* part = nullptr;
  uint32_t chunks = run_chunks(self, job, self.index * job.shares_per_thread % job.share_count, part);
  if (chunks == 0) return false;
  if (part != nullptr) add_part(job, *part);
  job.finished_chunks.add(chunks, release);  // release: the owner sees all that the chunks did
  if (job.owner == &self) return true;
  full_fence();  // as Sleeper asks
  job.owner->sleeper.wake(Sleeper::waiting);
  return true;
}

Job* find_job(Strand& self, uint64_t first_awaited) {
  // Starting with its neighbour spreads the threads over the victims.
  uint32_t count = workers_with_jobs();
  for (uint32_t step = 1, index = self.index; step <= count; ++step) {
    if (++index >= count) index = 0;
    Strand* victim = worker(index);
    if (victim == nullptr || victim == &self) continue;
    if (Job* job = oldest_offer(*victim, self, first_awaited)) return job;
  }
  Strand* extra = lookout();
  return extra == nullptr || extra == &self ? nullptr : oldest_offer(*extra, self, first_awaited);
}

bool help_and_judge(Strand& self, Job& job) {
  self.set_has_enough(false);
  Spin spin;
  bool was_worthwhile = help_with(self, job) && spin.elapsed() >= worthwhile_nanoseconds;
  if (was_worthwhile)
    self.restraint = least_restraint;
  else
    look_less_often(self);
  return was_worthwhile;
}

void await_helpers(Strand& self, Job& job, uint32_t chunks, uint64_t first_awaited) {
  auto is_done = [&] { return job.finished_chunks.load(acquire) == chunks; };  // acquire: pairs with help_with
  auto find = [&] { return self.shares_work() ? find_job(self, first_awaited) : nullptr; };
  for (Spin spin; !is_done();) {
    spin.pass(larger(self.restraint, worthwhile_nanoseconds / 2), is_done);
    if (is_done()) return;
    if (Job* found = find()) {
      if (help_and_judge(self, *found)) spin = Spin();
    } else if (spin.is_time_to_sleep()) {
      // Relaxed, all three: the fence in lie_down orders the first two, and a stale count only costs a look.
      self.awaited.store(first_awaited, relaxed);
      sleeping_joiners.value.add(1, relaxed);
      self.sleeper.sleep_unless([&] { return is_done() || find() != nullptr; });
      sleeping_joiners.value.add(-1, relaxed);
      spin = Spin();
    }
  }
}

}  // namespace c0n::runtime
