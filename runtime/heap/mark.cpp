// Depth-first marking with an explicit stack. An object is marked when it is found, which touches only the tables. It
// then passes through a short queue before it is scanned, so that its memory has time to arrive.
#include "runtime/heap/mark.h"

#include "runtime/failure/report.h"
#include "runtime/heap/space.h"

namespace c0n::runtime {
namespace {

struct Words {
  const uintptr_t* begin;
  const uintptr_t* end;
};

// A long array is scanned in pieces, so that the stack holds the children of only one.
constexpr size_t longest_scan = 128;
constexpr size_t prefetch_distance = 8;

struct MarkStack {
  Words* bottom;
  size_t capacity;
} mark_stack;

[[gnu::noinline]] Words* grow_mark_stack(Words* top) {
  size_t count = top - mark_stack.bottom;
  size_t old_size = mark_stack.capacity * sizeof(Words);
  size_t size = larger(2 * old_size, mapping_unit);
  auto* bottom = reinterpret_cast<Words*>(map_memory(size));
  if (bottom == nullptr) fail_in_collector();
  if (old_size != 0) {
    memcpy(bottom, mark_stack.bottom, count * sizeof(Words));
    unmap_memory(reinterpret_cast<char*>(mark_stack.bottom), old_size);
  }
  mark_stack = {bottom, size / sizeof(Words)};
  return bottom + count;
}

// A copy of what marking needs of the space, which the compiler can keep in registers.
struct Marker {
  uintptr_t base = reinterpret_cast<uintptr_t>(space.base());
  size_t size = space.used_bytes();
  const uint32_t* page_table = space.page_table();
  Span* spans = space.spans();

  // Pushes what `words` newly marks, and gives the new top.
  [[gnu::always_inline]] Words* scan(Words words, Words* top) const {
    for (const uintptr_t* word = words.begin; word != words.end; ++word) {
      uintptr_t address = *word & abi::address_mask;
      if (address - base >= size) continue;
      Span& span = spans[page_table[(address - base) / page_size]];
      size_t offset = address - reinterpret_cast<uintptr_t>(span.start);
      if (offset >= span.extent) continue;
      size_t index = offset * span.reciprocal >> 32;
      uint64_t marks = span.marks[index / 64];
      uint64_t bit = uint64_t{1} << (index % 64);
      if ((marks & bit) != 0) continue;
      span.marks[index / 64] = marks | bit;
      if (!span.has_pointers) continue;
      char* object = span.start + index * span.object_size;
      *top++ = {reinterpret_cast<uintptr_t*>(object), reinterpret_cast<uintptr_t*>(object + span.object_size)};
    }
    return top;
  }
};

}  // namespace

void mark_from(const void* begin, const void* end) {
  Words roots = {reinterpret_cast<uintptr_t*>(round_up(reinterpret_cast<uintptr_t>(begin), 8)),
                 reinterpret_cast<uintptr_t*>(round_down(reinterpret_cast<uintptr_t>(end), 8))};
  if (roots.begin >= roots.end) return;
  const Marker marker;
  Words* top = mark_stack.capacity == 0 ? grow_mark_stack(nullptr) : mark_stack.bottom;
  *top++ = roots;

  Words queue[prefetch_distance];
  size_t entered = 0;
  size_t left = 0;
  for (;;) {
    while (top != mark_stack.bottom && entered - left < prefetch_distance) {
      Words next = *--top;
      __builtin_prefetch(next.begin);
      queue[entered++ % prefetch_distance] = next;
    }
    if (entered == left) return;
    Words words = queue[left++ % prefetch_distance];
    if (top + longest_scan + 1 > mark_stack.bottom + mark_stack.capacity) top = grow_mark_stack(top);
    if (static_cast<size_t>(words.end - words.begin) > longest_scan) {
      *top++ = {words.begin + longest_scan, words.end};
      words.end = words.begin + longest_scan;
    }
    top = marker.scan(words, top);
  }
}

}  // namespace c0n::runtime
