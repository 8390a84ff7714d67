// operator new for the whole compiler. A compile makes and drops vectors by the thousand, so each thread keeps the
// blocks that it frees in lists by size, and cuts small new ones from a run. So threads seldom meet at the lock of
// malloc, which serves the runs and the rest.
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "driver/internal_error.h"

namespace {

// A block starts with a word that holds its size class, or 0 if it is malloc's. What follows must be aligned.
constexpr size_t grain = __STDCPP_DEFAULT_NEW_ALIGNMENT__;
constexpr size_t header = sizeof(size_t);
constexpr size_t run_bytes = 16 << 10;
constexpr size_t largest_cut = 1 << 10;
constexpr size_t largest_kept = 4 << 10;  // larger ones are better merged by malloc, or the heap grows

struct SizeClass {
  size_t number;
  size_t bytes;
};

// Sizes are rounded up to their three leading bits, or to a grain.
constexpr SizeClass size_class_for(size_t size) {
  const size_t last_grain = (size + header - 1) / grain;
  const size_t dropped = std::bit_width(last_grain | 4) - 3;
  const size_t leading = (last_grain >> dropped) + 1;
  return {4 * dropped + leading, (leading << dropped) * grain};
}

struct FreeBlock {
  FreeBlock* next;
};

struct Cache {
  FreeBlock* free_blocks[size_class_for(largest_kept).number + 1];
  char* run;
  size_t run_left;
};

constinit thread_local Cache cache{};

size_t& class_of(void* block) { return static_cast<size_t*>(block)[-1]; }

// Leaves room for a header in front.
[[gnu::noinline]] char* from_malloc(size_t size, size_t size_class = 0) {
  char* memory = size < PTRDIFF_MAX - grain ? static_cast<char*>(std::malloc(size + grain)) : nullptr;
  if (!memory) c0n::driver::report_out_of_memory();
  class_of(memory + grain) = size_class;
  return memory + grain;
}

}  // namespace

void* operator new(size_t size) {
  if (size > largest_kept) return from_malloc(size);
  const auto [size_class, bytes] = size_class_for(size);
  if (FreeBlock* block = cache.free_blocks[size_class]) {
    cache.free_blocks[size_class] = block->next;
    return block;
  }
  if (bytes > largest_cut) return from_malloc(bytes, size_class);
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
