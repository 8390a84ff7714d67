// operator new for the whole compiler. A compile makes and drops small vectors by the thousand, so each thread keeps
// the small blocks that it frees in lists by size, and cuts new ones from a run. malloc serves the runs and the rest.
#include <cstdint>
#include <cstdlib>
#include <new>

#include "driver/internal_error.h"

namespace {

// A block starts with a word that holds its size class, or 0 if it is malloc's. What follows must be aligned.
constexpr size_t grain = __STDCPP_DEFAULT_NEW_ALIGNMENT__;
constexpr size_t header = sizeof(size_t);
constexpr size_t class_count = 48;
constexpr size_t largest_small = (class_count - 1) * grain - header;
constexpr size_t run_bytes = 16 << 10;

struct FreeBlock {
  FreeBlock* next;
};

struct Cache {
  FreeBlock* free_blocks[class_count];
  char* run;
  size_t run_left;
};

constinit thread_local Cache cache{};

size_t& class_of(void* block) { return static_cast<size_t*>(block)[-1]; }

// Leaves room for a header in front.
[[gnu::noinline]] char* from_malloc(size_t size) {
  char* memory = size < PTRDIFF_MAX - grain ? static_cast<char*>(std::malloc(size + grain)) : nullptr;
  if (!memory) c0n::driver::report_out_of_memory();
  class_of(memory + grain) = 0;
  return memory + grain;
}

}  // namespace

void* operator new(size_t size) {
  if (size > largest_small) return from_malloc(size);
  const size_t size_class = (size + header + grain - 1) / grain;
  if (FreeBlock* block = cache.free_blocks[size_class]) {
    cache.free_blocks[size_class] = block->next;
    return block;
  }
  const size_t bytes = size_class * grain;
  if (cache.run_left < bytes) {
    cache.run = from_malloc(run_bytes);
    cache.run_left = run_bytes;
  }
  char* block = cache.run;
  cache.run += bytes;
  cache.run_left -= bytes;
  class_of(block) = size_class;
  return block;
}

void operator delete(void* block) noexcept {
  if (!block) return;
  const size_t size_class = class_of(block);
  if (size_class == 0) return std::free(static_cast<char*>(block) - grain);
  cache.free_blocks[size_class] = new (block) FreeBlock{cache.free_blocks[size_class]};
}

void operator delete(void* block, size_t) noexcept { operator delete(block); }
