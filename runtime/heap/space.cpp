#include "runtime/heap/space.h"

#include "runtime/platform/system.h"

namespace c0n::runtime {

Space space;

namespace {

// Neither half of these looks like a common int, so pairs of ints are seldom taken for pointers. The second suits
// systems with few address bits.
constexpr uintptr_t heap_addresses[] = {0x2B6D'9D00'0000, 0x2B'9D00'0000};
constexpr size_t largest_heap = size_t{1} << 40;
constexpr size_t page_table_distance = size_t{2} << 30;
constexpr size_t span_table_distance = size_t{64} << 30;

// Clearing a huge page takes longer than a small program runs, so the heap starts with ordinary ones.
constexpr size_t first_piece = mebibyte;
// No system that can run a program has less, so the real limit is looked up only past this.
constexpr size_t surely_available = 16 * mebibyte;

size_t heap_size_for(size_t bytes) {
  return first_piece + round_up(larger(bytes, first_piece) - first_piece, huge_page_size);
}

}  // namespace

bool Region::place(uintptr_t address, size_t size) {
  base_ = reinterpret_cast<char*>(address);
  return grow_to(size);
}

bool Region::grow_to(size_t size) {
  size = round_up(size, mapping_unit);
  if (size <= size_) return true;
  if (!map_memory_at(base_ + size_, size - size_)) return false;
  size_ = size;
  return true;
}

void Region::shrink_to(size_t size) {
  if (size >= size_) return;
  unmap_memory(base_ + size, size_ - size);
  size_ = size;
}

bool Space::start() {
  for (uintptr_t address : heap_addresses) {
    if (pages_.place(address - first_piece, first_piece) && page_table_.place(address - page_table_distance, 1) &&
        spans_.place(address - span_table_distance, 1)) {
      span_count_ = 1;
      return true;
    }
    pages_.shrink_to(0);
    page_table_.shrink_to(0);
  }
  return false;
}

// The system would kill the program without a word; stopping short of that allows a message.
bool Space::approve(size_t size) {
  constexpr size_t margin = 64 * mebibyte;
  size_t limit = smaller(physical_memory() / 8 * 7, largest_heap);
  size_t room = larger(smaller(available_memory(), largest_heap), margin) - margin;
  approved_size_ = smaller(limit, pages_.size() + room / 2);  // others may take the other half meanwhile
  return size <= smaller(limit, pages_.size() + room);
}

bool Space::grow(size_t pages) {
  size_t old_size = pages_.size();
  size_t needed = heap_size_for(pages * page_size);
  if (needed <= old_size) return true;
  if (needed > larger(surely_available, approved_size_) && !approve(needed)) return false;
  if (!page_table_.grow_to(needed / page_size * sizeof(uint32_t)) || !pages_.grow_to(needed)) return false;
  prefer_huge_pages(base() + old_size, needed - old_size);
  return true;
}

// Next fit, with a separate place to go on from for each magnitude of request. What it finds may reach past the top.
size_t Space::find_pages(size_t count) {
  uint32_t& from = search_from_[63 - __builtin_clzll(count)];
  size_t first = from;
  for (size_t page = first; page < first + count && page < used_pages_;) {
    uint32_t owner = page_table()[page];
    if (owner == 0)
      ++page;
    else
      first = page = spans()[owner].first_page + spans()[owner].page_count;
  }
  from = first;
  return first;
}

uint32_t Space::new_row() {
  uint32_t index = unused_rows_;
  if (index == 0) return spans_.grow_to((span_count_ + 1) * sizeof(Span)) ? span_count_++ : 0;
  unused_rows_ = spans()[index].next;
  return index;
}

uint32_t Space::new_span(size_t pages, size_t& dirty_bytes) {
  if (pages > largest_heap / page_size || (span_count_ == 0 && !start())) return 0;
  size_t first = find_pages(pages);
  size_t end = first + pages;
  if (!grow(end + 1)) return 0;  // the spare page is for reading past the end of a string
  uint32_t index = new_row();
  if (index == 0) return 0;

  Span& span = spans()[index];
  span.start = base() + first * page_size;
  span.first_page = first;
  span.page_count = pages;
  for (size_t page = first; page < end; ++page) page_table()[page] = index;
  dirty_bytes = (smaller(end, used_pages_) - first) * page_size;
  used_pages_ = larger(used_pages_, end);
  return index;
}

void Space::free_span(uint32_t index) {
  Span& span = spans()[index];
  memset(page_table() + span.first_page, 0, span.page_count * sizeof(uint32_t));
  span.extent = 0;
}

void Space::rewind(size_t spare_bytes) {
  memset(search_from_, 0, sizeof search_from_);
  while (span_count_ > 1 && spans()[span_count_ - 1].extent == 0) --span_count_;
  unused_rows_ = 0;
  size_t top = 0;
  for (uint32_t index = span_count_; index-- > 1;) {
    Span& span = spans()[index];
    if (span.extent != 0) {
      top = larger(top, span.first_page + span.page_count);
    } else {
      span.next = unused_rows_;
      unused_rows_ = index;
    }
  }
  size_t kept = heap_size_for(top * page_size + spare_bytes);
  if (kept >= used_bytes()) return;
  pages_.shrink_to(kept);
  used_pages_ = kept / page_size;
}

}  // namespace c0n::runtime
