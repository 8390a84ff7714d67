// `parallel for`: how a range is cut up, and what its owner does.
#include "runtime/heap/heap.h"
#include "runtime/scheduler/jobs.h"
#include "runtime/scheduler/workers.h"

namespace c0n::runtime {
namespace {

// Totals of doubles are kept apart in so many groups, which programs can observe. Two shares must hold them.
constexpr uint32_t most_groups = 64;
constexpr uint32_t few_groups = 16;
static_assert(most_groups <= 2 * Share::most_chunks);

// Large chunks are multiples of this, so that they start on a cache line and leave a vector loop no remainder.
constexpr uint32_t chunk_unit = 16;

struct Loop {
  int32_t low;
  int32_t high;
  abi::Totals* totals;
  abi::Split split;

  bool is_grouped() const { return split == abi::Split::in_fixed_groups || split == abi::Split::in_few_groups; }
  uint32_t iterations() const { return static_cast<uint32_t>(high) - static_cast<uint32_t>(low); }
};

// For a `count` of at least 1. It divides in 32 bits, which is quicker, and cannot overflow.
uint32_t parts_of(uint32_t count, uint32_t unit) { return (count - 1) / unit + 1; }

uint32_t round_chunk(uint32_t size) { return size < 2 * chunk_unit ? size : round_up(size, chunk_unit); }

uint32_t choose_chunk_size(const Loop& loop, uint32_t shares) {
  uint32_t groups = loop.split == abi::Split::in_few_groups ? few_groups : most_groups;
  return round_chunk(parts_of(loop.iterations(), loop.is_grouped() ? groups : shares * Share::most_chunks));
}

// A long loop is cut finer, so that less of it is left to one thread at the end.
uint32_t choose_shares_per_thread(const Loop& loop, uint32_t threads) {
  constexpr uint32_t most = 4;
  return !loop.is_grouped() && loop.iterations() >= most * threads * Share::most_chunks * chunk_unit ? most : 1;
}

void run_alone(Strand& self, const Work& work, const Loop& loop) {
  Entered entered(self, work);
  if (!loop.is_grouped()) {
    entered.run(loop.totals, loop.low, loop.high);
    return;
  }
  int64_t size = choose_chunk_size(loop, 1);
  abi::Totals* last = nullptr;
  for (int64_t low = loop.low; low < loop.high; low += size) {
    auto high = static_cast<int32_t>(low + size < loop.high ? low + size : loop.high);
    abi::Totals* part = entered.run(last == nullptr ? loop.totals : nullptr, static_cast<int32_t>(low), high);
    if (last != nullptr) last->next = part;
    last = part;
  }
}

Job& make_loop_job(Strand& self, const Work& work, const Loop& loop, uint32_t threads) {
  uint32_t shares_per_thread = choose_shares_per_thread(loop, threads);
  uint32_t chunk_size = choose_chunk_size(loop, threads * shares_per_thread);
  uint32_t chunk_count = parts_of(loop.iterations(), chunk_size);
  uint32_t share_size = parts_of(chunk_count, threads * shares_per_thread);
  Job& job = make_job(self, work, parts_of(chunk_count, share_size));
  job.low = loop.low;
  job.high = loop.high;
  job.chunk_size = chunk_size;
  job.chunk_count = chunk_count;
  job.share_size = share_size;
  job.shares_per_thread = shares_per_thread;
  if (loop.is_grouped()) {
    job.groups = static_cast<abi::Totals**>(allocate(chunk_count * sizeof(abi::Totals*), true));
    job.groups[0] = loop.totals;
  }
  return job;
}

void run_together(Strand& self, const Work& work, const Loop& loop, uint32_t threads) {
  Job& job = make_loop_job(self, work, loop, threads);
  const Helpers* helpers = work.scope.helpers;
  if (helpers == nullptr)
    offer(self, job);
  else
    for (size_t left = smaller(threads, job.share_count) - 1; left > 0; --left)
      helpers->invite->code(helpers->pool, &job);

  uint32_t left = job.chunk_count - take_part(self, job, loop.totals);
  if (left != 0) await_helpers(self, job, left, job.number);
  // Relaxed: only the owner writes `older`. Release: as when that job was offered.
  if (helpers == nullptr) self.newest.store(job.older.load(relaxed), release);
  stop_sharing_output(self);

  if (loop.is_grouped())
    link_parts(loop.totals, job.groups + 1, job.chunk_count - 1);
  else if (loop.totals != nullptr)
    loop.totals->next = job.parts.load(relaxed);  // relaxed: awaiting the helpers has acquired it
}

void run_by_forecast(Strand& self, const Work& work, Loop loop, uint32_t threads) {
  const void* code = *static_cast<void**>(work.closure);
  uint32_t iterations = loop.iterations();
  Spin clock;
  if (!self.forecasts.of(code).favours_running_alone(iterations)) {
    run_together(self, work, loop, threads);
    return self.forecasts.of(code).note_run_together(iterations, clock.elapsed());
  }
  // The forecast may be wrong, so the first few iterations decide for the rest.
  Loop first = loop;
  if (!loop.is_grouped()) {
    loop.low = first.high = loop.low + static_cast<int32_t>(round_chunk(parts_of(iterations, 8)));
    run_alone(self, work, first);
  }
  if (clock.elapsed() < Forecast::break_even_nanoseconds)
    run_alone(self, work, loop);
  else
    run_together(self, work, loop, threads);
  self.forecasts.of(code).note_run_alone(iterations, clock.elapsed());
}

uint32_t threads_for(const Strand& self, const Scope& scope) {
  if (!may_nest_job(self)) return 1;
  if (scope.helpers != nullptr) return smaller(scope.helpers->threads, most_workers);
  return self.shares_work() ? start_workers() : 1;
}

}  // namespace

extern "C" {

void c0n_parallel_for(const Enter* enter, void* closure, int32_t low, int32_t high, abi::Totals* totals,
                      abi::Split split, const Helpers* helpers) {
  if (low >= high) return;
  probe_stack();
  Strand& self = current_strand();
  Work work = describe_work(self, enter, closure);
  work.scope.is_in_loop = true;
  if (helpers != nullptr) work.scope.helpers = helpers;
  Loop loop{low, high, totals, split};
  uint32_t threads = split == abi::Split::never || loop.iterations() == 1 ? 1 : threads_for(self, work.scope);
  if (threads == 1)
    run_alone(self, work, loop);
  else
    run_by_forecast(self, work, loop, threads);
}

// A pool's thread comes here when it gets to the task, which may be long after the loop has ended.
void c0n_help_with(Job* job) {
  if (!job->is_on_offer()) return;
  Strand& self = current_strand();
  // Relaxed: any numbers will do, but different ones start the threads on different shares.
  static Atomic<uint32_t> outsiders;
  if (self.index == 0) self.index = outsiders.add(1, relaxed) + 1;
  help_with(self, *job);
}
}

}  // namespace c0n::runtime
