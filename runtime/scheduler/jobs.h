// The life of a job: its owner makes it, offers it, takes part and joins it, while other threads find it and help.
#pragma once

#include "runtime/scheduler/strand.h"

namespace c0n::runtime {

// Beyond this, constructs are plain calls, which bounds every walk through the jobs around a position.
constexpr uint32_t deepest_job = 4096;
constexpr uint32_t largest_appetite = 16;
// Less work than this costs more to claim, or to move to another processor, than it is worth.
constexpr uint64_t worthwhile_nanoseconds = 1000;

inline bool may_nest_job(const Strand& self) {
  return self.claim.job == nullptr || self.claim.job->depth < deepest_job;
}

Job& make_job(Strand& self, const Work& work, uint32_t share_count);
// Puts the job on the owner's list, and wakes threads to take it.
void offer(Strand& self, Job& job);

// Runs chunks until none is left to claim, adding to `totals` if there are any. Gives how many it ran.
uint32_t take_part(Strand& self, Job& job, abi::Totals* totals);
// The same for any thread, which then tells the owner. False if it came too late.
bool help_with(Strand& self, Job& job);

// Some job on offer, the oldest of its owner's. With `first_awaited`, only one that is part of the thread's own jobs
// from that number on: anything else might come later in the program, and fail or never end on top of the waiting code.
Job* find_job(Strand& self, uint64_t first_awaited = 0);
// Helps with a job that it found, and looks less often if that was not worth the trouble. True if it was.
bool help_and_judge(Strand& self, Job& job);

// Returns when others have finished `chunks` of the job, and helps them meanwhile.
void await_helpers(Strand& self, Job& job, uint32_t chunks, uint64_t first_awaited);

}  // namespace c0n::runtime
