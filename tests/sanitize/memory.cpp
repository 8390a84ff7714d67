// Stands in for driver/memory.cpp in the sanitized c0n, since the sanitizers must own the heap and know of every stack.
#include "driver/memory.h"

#include <pthread.h>

#include <cstdlib>

#include "frontend/frontend.h"

namespace c0n::driver {

void prepare_heap() {}
void expect_source(const char*) {}
void release_deep_stack() {}

void run_on_large_stack(void (*function)()) {
  constexpr size_t red_zone_factor = 8;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, red_zone_factor * frontend::stack_bytes);
  const auto run = [](void* argument) -> void* {
    (*static_cast<void (**)()>(argument))();
    return nullptr;
  };
  pthread_t thread;
  if (pthread_create(&thread, &attributes, run, static_cast<void*>(&function)) == 0) pthread_join(thread, nullptr);
  std::abort();
}

}  // namespace c0n::driver

// A finding must not pass for a rejected program, whose status is 1.
extern "C" const char* __asan_default_options() { return "exitcode=99"; }
extern "C" const char* __ubsan_default_options() { return "exitcode=99:print_stacktrace=1"; }
