// The threads that the scheduler makes, and what they do while they have no work. They start on first use and never
// end.
#pragma once

#include "runtime/scheduler/entry_points.h"
#include "runtime/scheduler/strand.h"

namespace c0n::runtime {

constexpr uint32_t most_workers = 1024;
// A region inside spawned work needs its threads besides the workers.
constexpr uint32_t most_threads = 2 * most_workers;

// How many threads share the work from now on, which is fewer than workers() if the system allows no more.
uint32_t start_workers();
// Gives false if there cannot be that many, the main thread included.
bool start_threads(uint32_t count);
// Gives false if the system allows no more threads.
bool start_thread(Strand& strand, void* (*body)(void* strand));

// No worker from this index on has ever had a job.
uint32_t workers_with_jobs();
// Null until it runs.
Strand* worker(uint32_t index);

// These follow a full_fence(). The first gives whether it woke any.
bool wake_idle_workers();
void wake_worker(Strand& strand);

bool is_any_worker_idle();

}  // namespace c0n::runtime
