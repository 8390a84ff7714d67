#include "support/thread.h"

#include <sched.h>

#include <memory>

namespace c0n {
namespace {

struct Launch {
  void* (*work)(void*);
  void* argument;
  cpu_set_t allowed;
};

// Empty if the system has more processors than the set holds.
cpu_set_t allowed_processors() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

void* run_unbound(void* erased) {
  const std::unique_ptr<Launch> launch(static_cast<Launch*>(erased));
  sched_setaffinity(0, sizeof launch->allowed, &launch->allowed);
  return launch->work(launch->argument);
}

}  // namespace

int processor_count() {
  const cpu_set_t allowed = allowed_processors();
  return CPU_COUNT(&allowed);
}

std::optional<pthread_t> start_beside(void* (*work)(void*), void* argument) {
  auto* launch = new Launch{work, argument, allowed_processors()};
  cpu_set_t others = launch->allowed;
  CPU_CLR(sched_getcpu(), &others);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // Setting what is already so shows whether a sandbox forbids it, which would make pthread_create fail.
  if (CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof launch->allowed, &launch->allowed) == 0)
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  pthread_t thread;
  const int error = pthread_create(&thread, &attributes, run_unbound, launch);
  pthread_attr_destroy(&attributes);
  if (error == 0) return thread;
  delete launch;
  return std::nullopt;
}

}  // namespace c0n
