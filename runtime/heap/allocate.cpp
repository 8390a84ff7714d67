// The slow paths of allocation. A thread takes spans under the heap's lock, and then, with no lock, turns each stretch
// of unmarked objects into a run. A run is cleared just before it is used, so it is in the cache when it is.
#include "runtime/failure/report.h"
#include "runtime/heap/collect.h"
#include "runtime/heap/heap.h"
#include "runtime/heap/space.h"
#include "runtime/heap/world.h"
#include "runtime/settings.h"
#include "runtime/values.h"

namespace c0n::runtime {

SpinLock heap_lock;

namespace {

constexpr size_t longest_run = 16 * kibibyte;
constexpr size_t largest_batch = 16;

size_t stress_countdown;  // guarded by heap_lock
size_t next_colour;       // likewise

// The first object from `from` on that is alive, or that is not; `end` if there is none before that.
size_t find_object(const Span& span, size_t from, size_t end, bool is_alive) {
  if (span.is_new) return is_alive ? end : from;
  uint64_t flip = is_alive ? 0 : 0x0101010101010101;
  for (size_t index = from; index < end; index = round_down(index, 8) + 8) {
    uint64_t word = (span.mark_word(round_down(index, 8)) ^ flip) >> (index % 8 * 8);
    if (word != 0) return smaller(index + __builtin_ctzll(word) / 8, end);
  }
  return end;
}

// Starts a new run in the thread's own spans and takes its first object. Gives null if they are used up.
char* start_run(Thread& thread, uint32_t run) {
  Uninterrupted uninterrupted(thread);
  const SizeClass& size_class = size_classes.of_run(run);
  for (Sweep& sweep = thread.sweeps[run]; sweep.span != 0; sweep.next_object = 0) {
    Span& span = space.spans()[sweep.span];
    size_t first = find_object(span, sweep.next_object, size_class.count, false);
    if (first >= size_class.count) {
      sweep.span = span.next;
      continue;
    }
    size_t count = find_object(span, first, size_class.count, true) - first;
    if (count * size_class.size > longest_run) count = larger(span.index_of(span.start + longest_run), 1);
    if (settings.stress_interval != 0) count = 1;
    sweep.next_object = first + count;

    char* object = span.start + first * size_class.size;
    if (!span.is_zero) memset(object, 0, count * size_class.size);
    store_fence();  // a thread that is handed an object in a race must not see what was there before
    thread.runs[run] = {object + size_class.size, object + count * size_class.size};
    return object;
  }
  return nullptr;
}

uint32_t take_span(uint32_t run) {
  uint32_t index = heap.partly_free[run];
  if (index != 0) {
    heap.partly_free[run] = space.spans()[index].next;
    return index;
  }
  const SizeClass& size_class = size_classes.of_run(run);
  size_t dirty_bytes;
  index = space.new_span(size_class.pages, dirty_bytes);
  if (index == 0) return 0;
  Span& span = space.spans()[index];
  span.start += size_class.origin;
  span.extent = span.free_bytes = size_t{size_class.count} * size_class.size;
  span.object_size = size_class.size;
  span.reciprocal = UINT32_MAX / size_class.size + 1;
  span.has_pointers = run_has_pointers(run);
  span.is_new = true;
  span.is_zero = dirty_bytes == 0;
  span.run = run;
  return index;
}

// Where threads compete for the lock, a busy one takes more and more spans at a time.
bool take_spans(Sweep& sweep, uint32_t run) {
  sweep.batch = is_multithreaded ? smaller(sweep.batch + 1, largest_batch) : 1;
  uint32_t* link = &sweep.span;
  for (size_t taken = 0; taken < sweep.batch; ++taken) {
    *link = take_span(run);
    if (*link == 0) break;
    heap.handed_out += space.spans()[*link].free_bytes;
    link = &space.spans()[*link].next;
  }
  *link = 0;
  return sweep.span != 0;
}

// Calls `take` under the lock, collecting first if it is time to or if that is the only way. `bytes` is the request.
template <class Take>
void take_memory(size_t bytes, Take take) {
  probe_stack();
  {
    Locked locked(heap_lock);
    bool is_due = heap.handed_out != 0 && heap.handed_out + bytes > larger(heap.budget, least_budget);
    if (!is_due && take()) return;
    collect();
    // A program that has to collect again and again for crumbs has run out of memory too.
    bool is_worthwhile = is_due || heap.live_bytes < space.used_bytes() / 32 * 31 || bytes > largest_small_object;
    if (is_worthwhile && take()) return;
  }
  fail(Signal::segmentation, "out of memory: no room for ", bytes, " more bytes beside the ",
       heap.live_bytes / mebibyte, " MB that the program still uses");
}

[[gnu::noinline]] void stress_collector() {
  probe_stack();
  Locked locked(heap_lock);
  if (++stress_countdown < settings.stress_interval) return;
  stress_countdown = 0;
  collect();
}

[[noreturn, gnu::noinline]] void reject_array(int32_t count, uint64_t element_size) {
  if (count < 0) fail(Signal::segmentation, "an array cannot have the negative length ", count);
  fail(Signal::segmentation, "an array of ", count, " elements of size ", element_size, " is over the limit of ",
       settings.array_limit, " bytes, which C0_MAX_ARRAYSIZE can raise");
}

// The byte after the last element belongs to the object too: it is a string's NUL, and where a loop's pointer ends up.
[[gnu::always_inline]] inline char* allocate_sequence(size_t header, size_t bytes, int32_t length,
                                                      abi::Contents contents) {
  char* elements = static_cast<char*>(allocate(header + bytes + 1, contents == abi::Contents::pointers,
                                               contents != abi::Contents::unset)) +
                   header;
  *reinterpret_cast<int32_t*>(elements + abi::length_offset) = length;
  if (is_multithreaded) store_fence();  // a thread that is handed it in a race must see one length only
  return elements;
}

}  // namespace

void* c0n_alloc_slow(uint32_t run) {
  Thread& thread = current_thread();
  if (settings.stress_interval != 0) stress_collector();
  for (;;) {
    if (char* object = start_run(thread, run)) return object;
    take_memory(size_classes.of_run(run).size, [&] { return take_spans(thread.sweeps[run], run); });
  }
}

void* allocate_large(size_t bytes, bool has_pointers, bool must_clear) {
  if (settings.stress_interval != 0) stress_collector();
  size_t size = round_up(smaller(bytes, SIZE_MAX / 2), 8);
  size_t pages = divide_up(aligned_origin + size, page_size);
  char* object;
  size_t to_clear;
  take_memory(bytes, [&] {
    size_t dirty_bytes;
    uint32_t index = space.new_span(pages, dirty_bytes);
    if (index == 0) return false;
    // The slack in the last page shifts each object to different cache sets.
    size_t colours = (pages * page_size - aligned_origin - size) / array_alignment + 1;
    size_t origin = aligned_origin + next_colour++ * 5 % colours * array_alignment;
    Span& span = space.spans()[index];
    object = span.start += origin;
    asm volatile("" : "+r"(object));  // from here on only this value keeps it alive
    span.extent = span.object_size = size;
    span.has_pointers = has_pointers;
    span.reciprocal = 0;
    span.run = Span::large;
    heap.handed_out += pages * page_size;
    to_clear = smaller(larger(dirty_bytes, origin) - origin, size);
    return true;
  });
  if (must_clear) memset(object, 0, to_clear);
  store_fence();  // as for a run
  return object;
}

extern "C" void* c0n_alloc(uint64_t bytes, uint32_t has_pointers) { return allocate(bytes, has_pointers != 0); }

void* c0n_alloc_array(int32_t count, uint64_t element_size, abi::Contents contents) {
  size_t bytes;
  if (count < 0 || __builtin_mul_overflow(static_cast<size_t>(count), element_size, &bytes) ||
      bytes > larger(settings.array_limit, array_header) - array_header)
    reject_array(count, element_size);
  return allocate_sequence(array_header, bytes, count, contents);
}

char* allocate_string(size_t size) {
  if (size > INT32_MAX) fail(Signal::segmentation, "a string cannot have ", size, " characters");
  return allocate_sequence(sizeof(int32_t), size, static_cast<int32_t>(size), abi::Contents::plain);
}

void pin(void* object) {
  Pin* entry = allocate<Pin>();
  entry->object = object;
  Locked locked(heap_lock);
  entry->next = heap.pins;
  heap.pins = entry;
}

void unpin(void* object) {
  Locked locked(heap_lock);
  Pin** link = &heap.pins;
  while (*link != nullptr && (*link)->object != object) link = &(*link)->next;
  if (*link != nullptr) *link = (*link)->next;
}

}  // namespace c0n::runtime
