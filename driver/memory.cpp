#include "driver/memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "driver/internal_error.h"
#include "frontend/frontend.h"
#include "support/thread.h"

namespace c0n::driver {
namespace {

constexpr uintptr_t page = 4096;

// The part of the heap that has huge pages, less what a thread has been sent to fault in.
uintptr_t untouched_begin = 0, untouched_end = 0;
constexpr int always_used = 256 << 10, small_compile = 1 << 20;

stack_t large_stack{};

void advise(uintptr_t begin, uintptr_t end, int advice) {
  madvise(reinterpret_cast<void*>(begin & -page), (end & -page) - (begin & -page), advice);
}

stack_t map_stack(size_t size) {
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_GROWSDOWN;
  return {mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0), 0, size};
}

[[noreturn]] void switch_to(const stack_t& stack, void (*function)()) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = stack;
  context.uc_link = nullptr;
  makecontext(&context, function, 0);
  setcontext(&context);
  std::abort();
}

}  // namespace

// Grows malloc's heap once, and keeps it, for all threads. What every compile uses is mapped in one call, and what only
// a large one reaches gets huge pages. Under a limit on memory this fails, and the heap grows as usual.
void prepare_heap() {
  constexpr int reserved = 512 << 20, largest_setting = 32 << 20;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_MMAP_THRESHOLD, largest_setting);
  mallopt(M_TOP_PAD, reserved);
  void* volatile block = std::malloc(always_used);
  mallopt(M_TOP_PAD, small_compile);
  if (!block) return;
  auto start = reinterpret_cast<uintptr_t>(block);
  advise(start, start + always_used, MADV_POPULATE_WRITE);
  untouched_begin = start + small_compile;
  untouched_end = start + reserved;
  advise(untouched_begin, untouched_end, MADV_HUGEPAGE);
  std::free(block);
}

void expect_source(const char* path) {
  constexpr off_t large_source = 128 << 10, heap_per_source_byte = 18;
  struct stat status{};
  if (stat(path, &status) != 0 || status.st_size < large_source || status.st_size > max_source_bytes) return;
  using Range = std::pair<uintptr_t, uintptr_t>;
  const uintptr_t begin = untouched_begin;
  untouched_begin = std::min<uintptr_t>(begin + status.st_size * heap_per_source_byte, untouched_end);
  const auto touch = [](void* range) -> void* {
    advise(static_cast<Range*>(range)->first, static_cast<Range*>(range)->second, MADV_POPULATE_WRITE);
    return nullptr;
  };
  if (std::optional<pthread_t> thread = start_beside(touch, new Range(begin, untouched_begin))) pthread_detach(*thread);
  advise(begin - (small_compile - always_used), begin, MADV_POPULATE_WRITE);  // what this thread will want first
}

void run_on_large_stack(void (*function)()) {
  large_stack = map_stack(frontend::stack_bytes);
  // Under a limit on memory a smaller one has to do; only absurdly nested programs need it all.
  if (large_stack.ss_sp == MAP_FAILED) large_stack = map_stack(8 << 20);
  if (large_stack.ss_sp == MAP_FAILED) report_out_of_memory();
  switch_to(large_stack, function);
}

void release_deep_stack() {
  constexpr size_t kept = 256 << 10;
  if (large_stack.ss_size < kept) return;
  const auto bottom = reinterpret_cast<uintptr_t>(large_stack.ss_sp);
  advise(bottom, bottom + large_stack.ss_size - kept, MADV_DONTNEED);
}

}  // namespace c0n::driver
