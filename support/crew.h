// Runs numbered jobs on as many threads as the work is worth. Jobs start in the order of their numbers, so one may
// wait for any earlier one. Results do not depend on the thread count as long as each job reads only what it has waited
// for and writes only its own.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace c0n {

class Crew {
public:
  // `size` measures all the work, in IR instructions to optimise and emit. C0N_COMPILE_THREADS overrides the thread
  // count.
  Crew(uint32_t job_count, uint64_t size);

  uint32_t thread_count() const { return thread_count_; }

  // Calls work(job, thread) for each job, and returns when all are done. `thread` is below thread_count(), and 0
  // for the caller.
  template <class Work>
  void run(Work work) {
    run(&work, [](void* erased, uint32_t job, uint32_t thread) { (*static_cast<Work*>(erased))(job, thread); });
  }

  // From within a job.
  void wait_for(uint32_t earlier_job) const;

private:
  using Invoker = void (*)(void* work, uint32_t job, uint32_t thread);

  void run(void* work, Invoker invoke);
  void take_jobs(uint32_t thread);

  uint32_t job_count_;
  uint32_t thread_count_;
  void* work_ = nullptr;
  Invoker invoke_ = nullptr;
  std::atomic<uint32_t> next_job_ = 0;
  std::atomic<uint32_t> next_thread_ = 1;
  std::unique_ptr<std::atomic<bool>[]> done_;
};

}  // namespace c0n
