// The heap's address space: one range of pages, cut into spans. A span holds one large object, or small ones of one
// size, so any address leads to its object by two table look-ups and a multiplication.
//
// Nothing is reserved ahead. The range and its tables lie far from all other mappings and grow in place, so that under
// `ulimit -v` the program is charged only for what it uses. All of this is guarded by heap_lock.
#pragma once

#include "runtime/heap/size_classes.h"

namespace c0n::runtime {

struct Span {
  static constexpr uint8_t large = UINT8_MAX;

  char* start;          // of the first object
  size_t extent;        // from there to the end of the last; 0 if this row is unused
  size_t object_size;   //
  uint32_t reciprocal;  // of object_size, times 2^32; 0 in a large span
  bool has_pointers;
  bool is_new;   // made since the last collection, so its marks mean nothing
  bool is_zero;  // its free objects need no clearing
  uint8_t run;   // or `large`
  uint32_t first_page;
  uint32_t page_count;
  uint32_t next;  // in whichever list holds it; 0 ends a list
  uint32_t free_bytes;
  // 1 for each object that the last collection found alive. The others are handed out in order, once, until the next.
  // Only the words that hold some object's mark are kept up to date.
  alignas(8) uint8_t marks[most_objects_in_span];

  size_t index_of(const char* address) const { return (address - start) * uint64_t{reciprocal} >> 32; }
  size_t object_count() const { return run == large ? 1 : size_classes.of_run(run).count; }
  uint64_t mark_word(size_t first) const { return *reinterpret_cast<const uint64_t*>(marks + first); }
  void clear_marks() { __builtin_memset(marks, 0, round_up(object_count(), 8)); }
};

// A mapping that grows and shrinks at its end.
class Region {
public:
  bool place(uintptr_t address, size_t size);
  bool grow_to(size_t size);
  void shrink_to(size_t size);
  char* base() const { return base_; }
  size_t size() const { return size_; }

private:
  char* base_;
  size_t size_;
};

class Space {
public:
  // A row with only its pages and `start` filled in, or 0 if memory has run out. `dirty_bytes` tells how much of its
  // start has been used before; the rest is zero.
  uint32_t new_span(size_t pages, size_t& dirty_bytes);
  void free_span(uint32_t index);
  // Must follow the freeing of spans. Searches start from the bottom again, where memory is likeliest to be in cache.
  // Free pages at the top beyond `spare_bytes` go back to the system.
  void rewind(size_t spare_bytes);

  char* base() const { return pages_.base(); }
  size_t used_bytes() const { return size_t{used_pages_} * page_size; }
  // Row 0 is an empty span, to which all free pages lead.
  Span* spans() const { return reinterpret_cast<Span*>(spans_.base()); }
  uint32_t span_count() const { return span_count_; }
  uint32_t* page_table() const { return reinterpret_cast<uint32_t*>(page_table_.base()); }
  Span& span_at(const char* address) const { return spans()[page_table()[(address - base()) / page_size]]; }

private:
  bool start();
  bool approve(size_t size);
  bool grow(size_t pages);
  size_t find_pages(size_t count);
  uint32_t new_row();

  Region pages_;
  Region page_table_;
  Region spans_;
  uint32_t used_pages_;  // those above have never been touched
  uint32_t span_count_;
  uint32_t unused_rows_;
  uint32_t search_from_[64];  // by the bit width of the number of pages wanted
  size_t approved_size_;      // up to which the heap may grow before the system is asked again
};

extern Space space;

}  // namespace c0n::runtime
