// Each marker has a stack of addresses to follow, and takes them a batch at a time: first all are traced to their
// objects, which are prefetched, and then those are marked and scanned. That way neither the look-ups nor the cache
// misses wait for each other.
//
// Roots and long objects wait in a shared pool, from which they are scanned in pieces. A marker also moves its oldest
// addresses there when another has run dry. A mark is a whole byte, so setting it needs no atomic operation; at worst
// two markers scan one object.
#include "runtime/heap/mark.h"

#include "runtime/failure/report.h"
#include "runtime/heap/space.h"

namespace c0n::runtime {
namespace {

struct Words {
  const uintptr_t* begin;
  const uintptr_t* end;

  size_t count() const { return end - begin; }
};

constexpr size_t batch_size = 16;
constexpr size_t longest_scan = 256;
constexpr size_t most_markers = 16;

template <class Entry>
struct MarkStack {
  Entry* bottom;
  Entry* top;
  Entry* end;

  size_t size() const { return top - bottom; }
  void push(Entry entry) { *top++ = entry; }
  Entry pop() { return *--top; }

  // By value, so that a stack can live in registers.
  [[gnu::always_inline]] void make_room(size_t count) {
    if (static_cast<size_t>(end - top) < count) *this = grown(bottom, top, end);
  }

  [[gnu::noinline]] static MarkStack grown(Entry* bottom, Entry* top, Entry* end) {
    size_t old_bytes = (end - bottom) * sizeof(Entry);
    size_t bytes = larger(2 * old_bytes, mapping_unit);
    auto* moved = reinterpret_cast<Entry*>(map_memory(bytes));
    if (moved == nullptr) fail_in_collector();
    if (old_bytes != 0) {
      memcpy(moved, bottom, (top - bottom) * sizeof(Entry));
      unmap_memory(reinterpret_cast<char*>(bottom), old_bytes);
    }
    return {moved, moved + (top - bottom), moved + bytes / sizeof(Entry)};
  }
};

// The lock orders all of this. The atomics are also read without it, relaxed, but only to decide whether to take it.
struct alignas(cache_line) MarkPool {
  SpinLock lock;
  MarkStack<Words> ranges;
  MarkStack<size_t> offsets;  // addresses, counted from the heap's base
  Atomic<size_t> busy_markers;
  Atomic<bool> has_work;
  alignas(cache_line) Atomic<bool> is_work_wanted;
  Atomic<size_t> open_seats;
  MarkStack<size_t> seats[most_markers];  // each marker's own stack, kept from one collection to the next
} mark_pool;

[[gnu::noinline]] void share_range(Words words) {
  Locked locked(mark_pool.lock);
  mark_pool.ranges.make_room(1);
  mark_pool.ranges.push(words);
  mark_pool.has_work.store(true, relaxed);
}

class Marker {
public:
  explicit Marker(MarkStack<size_t> stack) : stack_(stack) {}

  // Gives the stack back, empty.
  [[gnu::always_inline]] MarkStack<size_t> work() {
    for (bool is_busy = false;;) {
      Words words = {};
      stack_.make_room(longest_scan);
      is_busy = take_work(is_busy, words);
      if (!is_busy && !await_work()) return stack_;
      scan(words);
      while (stack_.size() != 0) follow_batch();
    }
  }

private:
  struct Found {
    uint8_t* mark;
    Words words;
  };

  [[gnu::always_inline]] bool take_work(bool was_busy, Words& words) {
    Locked locked(mark_pool.lock);
    bool has_work = mark_pool.has_work.load(relaxed);
    if (mark_pool.offsets.size() != 0) {
      for (size_t count = smaller(divide_up(mark_pool.offsets.size(), 2), longest_scan); count != 0; --count)
        stack_.push(mark_pool.offsets.pop());
    } else if (has_work) {
      words = mark_pool.ranges.pop();
      if (words.count() > longest_scan) mark_pool.ranges.push({words.begin + longest_scan, words.end});
      words.end = words.begin + smaller(words.count(), longest_scan);
    }
    mark_pool.has_work.store(mark_pool.offsets.size() + mark_pool.ranges.size() != 0, relaxed);
    mark_pool.busy_markers.store(mark_pool.busy_markers.load(relaxed) + has_work - was_busy, relaxed);
    return has_work;
  }

  // False when marking is over.
  static bool await_work() {
    for (Backoff backoff; !mark_pool.has_work.load(relaxed) && mark_pool.busy_markers.load(relaxed) != 0;) {
      if (!mark_pool.is_work_wanted.load(relaxed)) mark_pool.is_work_wanted.store(true, relaxed);
      backoff.wait();
    }
    Locked locked(mark_pool.lock);
    return mark_pool.has_work.load(relaxed) || mark_pool.busy_markers.load(relaxed) != 0;
  }

  // The oldest addresses tend to lead to the most. Gives the new top.
  [[gnu::noinline]] static size_t* share_offsets(size_t* bottom, size_t* top) {
    size_t count = smaller((top - bottom) / 2, longest_scan);
    Locked locked(mark_pool.lock);
    mark_pool.offsets.make_room(count);
    for (size_t index = 0; index < count; ++index) {
      mark_pool.offsets.push(bottom[index]);
      bottom[index] = *--top;
    }
    mark_pool.has_work.store(true, relaxed);
    mark_pool.is_work_wanted.store(false, relaxed);
    return top;
  }

  [[gnu::always_inline]] void scan(Words words) {
    for (const uintptr_t* word = words.begin; word != words.end; ++word) {
      size_t offset = (*word & abi::address_mask) - base_;
      if (offset < size_) stack_.push(offset);
    }
  }

  [[gnu::always_inline]] bool find_object(size_t offset, Found& found) const {
    Span& span = spans_[page_table_[offset / page_size]];
    size_t distance = base_ + offset - reinterpret_cast<uintptr_t>(span.start);
    if (distance >= span.extent) return false;
    size_t index = distance * span.reciprocal >> 32;
    char* object = span.start + index * span.object_size;
    // Most addresses are those of a first byte. Given a branch to predict, the processor scans without waiting to see.
    char* address = reinterpret_cast<char*>(base_ + offset);
    if (object == address) [[likely]] {
      asm volatile("" : "+r"(address));
      object = address;
    }
    found.mark = &span.marks[index];
    found.words.begin = found.words.end = reinterpret_cast<uintptr_t*>(object);
    if (!span.has_pointers) return true;
    found.words.end = reinterpret_cast<uintptr_t*>(object + span.object_size);
    __builtin_prefetch(object);
    return true;
  }

  [[gnu::always_inline]] void visit(const Found& found) {
    // Relaxed: the pool's lock hands the marks to the collecting thread.
    if (__atomic_load_n(found.mark, relaxed) != 0) return;
    __atomic_store_n(found.mark, 1, relaxed);
    if (found.words.count() > longest_scan)
      share_range(found.words);
    else
      scan(found.words);
  }

  [[gnu::always_inline]] void follow_batch() {
    stack_.make_room(batch_size * longest_scan);
    if (stack_.size() == 1) {  // a list gives nothing to overlap
      Found found;
      if (find_object(stack_.pop(), found)) visit(found);
      return;
    }
    if (stack_.size() > batch_size && mark_pool.is_work_wanted.load(relaxed))
      stack_.top = share_offsets(stack_.bottom, stack_.top);
    Found batch[batch_size];
    size_t count = 0;
    while (stack_.size() != 0 && count < batch_size)
      if (find_object(stack_.pop(), batch[count])) ++count;
    for (size_t index = 0; index < count; ++index) visit(batch[index]);
  }

  // Copies, which the compiler can keep in registers.
  const uintptr_t base_ = reinterpret_cast<uintptr_t>(space.base());
  const size_t size_ = space.used_bytes();
  const uint32_t* const page_table_ = space.page_table();
  Span* const spans_ = space.spans();
  MarkStack<size_t> stack_;
};

[[gnu::noinline]] void mark_in_seat(size_t seat) { mark_pool.seats[seat] = Marker(mark_pool.seats[seat]).work(); }

}  // namespace

void add_roots(const void* begin, const void* end) {
  Words roots = {reinterpret_cast<uintptr_t*>(round_up(reinterpret_cast<uintptr_t>(begin), 8)),
                 reinterpret_cast<uintptr_t*>(round_down(reinterpret_cast<uintptr_t>(end), 8))};
  if (roots.begin < roots.end) share_range(roots);
}

size_t invite_markers(size_t count) {
  count = smaller(count, most_markers - 1);
  mark_pool.open_seats.store(count, release);  // release: publish the space and its cleared marks
  return count;
}

void mark_from_roots() {
  mark_in_seat(0);
  mark_pool.open_seats.store(0, relaxed);  // relaxed: whoever comes late finds no work
}

void help_to_mark() {
  size_t seat = mark_pool.open_seats.load(relaxed);  // relaxed: the swap checks it
  if (seat != 0 && mark_pool.open_seats.replace(seat, seat - 1, acquire))
    mark_in_seat(seat);  // acquire: see the invitation
}

}  // namespace c0n::runtime
