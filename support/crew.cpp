#include "support/crew.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "support/small_vector.h"
#include "support/thread.h"

namespace c0n {
namespace {

// Starting a thread and warming its caches costs about as much as optimising this many instructions.
constexpr uint64_t size_per_thread = 500;
constexpr uint64_t most_threads = 16;

uint64_t threads_for(uint64_t size) {
  if (const char* chosen = std::getenv("C0N_COMPILE_THREADS")) return std::strtoull(chosen, nullptr, 10);
  return size < 2 * size_per_thread ? 1 : std::min<uint64_t>(size / size_per_thread, processor_count());
}

}  // namespace

Crew::Crew(uint32_t job_count, uint64_t size)
    : job_count_(job_count),
      thread_count_(uint32_t(std::clamp<uint64_t>(std::min<uint64_t>(threads_for(size), job_count), 1, most_threads))),
      done_(new std::atomic<bool>[job_count] {}) {}

void Crew::run(void* work, Invoker invoke) {
  work_ = work;
  invoke_ = invoke;
  auto help = [](void* crew) -> void* {
    auto& self = *static_cast<Crew*>(crew);
    self.take_jobs(self.next_thread_.fetch_add(1, std::memory_order_relaxed));
    return nullptr;
  };
  // A thread that the system refuses only leaves more jobs to the others.
  SmallVector<pthread_t, most_threads> helpers;
  for (uint32_t count = 1; count < thread_count_; ++count)
    if (std::optional<pthread_t> helper = start_beside(help, this)) helpers.push_back(*helper);
  take_jobs(0);
  for (pthread_t helper : helpers) pthread_join(helper, nullptr);
}

void Crew::take_jobs(uint32_t thread) {
  for (uint32_t job; (job = next_job_.fetch_add(1, std::memory_order_relaxed)) < job_count_;) {
    invoke_(work_, job, thread);
    done_[job].store(true, std::memory_order_release);
  }
}

void Crew::wait_for(uint32_t earlier_job) const {
  while (!done_[earlier_job].load(std::memory_order_acquire)) sched_yield();
}

}  // namespace c0n
