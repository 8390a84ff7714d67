// One collection: stop the world, mark from the roots, free the empty spans, list those with room, and decide when to
// collect next. Dead objects are not touched; the allocator finds them by their missing marks.
#include "runtime/heap/collect.h"

#include "runtime/heap/heap.h"
#include "runtime/heap/mark.h"
#include "runtime/heap/space.h"
#include "runtime/heap/world.h"
#include "runtime/settings.h"

namespace c0n::runtime {

HeapState heap;

namespace {

constexpr int poison_byte = 0xDB;
constexpr size_t least_heap_to_share = 256 * kibibyte;  // between markers

struct Census {
  size_t traced_bytes = 0;  // stacks, and live objects with pointers
  size_t plain_bytes = 0;   // live objects without
  size_t span_bytes = 0;    // the pages that live objects occupy
};

// Gives the size of the stack.
size_t add_thread_roots(Thread& thread) {
  const Handshake& handshake = thread.handshake;
  char* sp;
  if (&thread == &current_thread()) {
    sp = stack_pointer();
  } else if (handshake.state.load(relaxed) == Handshake::held) {  // relaxed: this thread wrote it
    sp = handshake.blocked_sp;
  } else {
    // The kernel saved all registers, vector ones too, on the signal stack. And sp may have just entered the guard.
    add_roots(handshake.handler_sp, thread.signal_stack + signal_stack_size);
    sp = readable_stack(thread, handshake.stopped_sp - red_zone);
  }
  add_roots(sp, thread.stack_top);
  add_roots(static_cast<abi::ThreadState*>(&thread)->runs + run_count, &thread.hooks + 1);
  return thread.stack_top - sp;
}

// The thread may be in the middle of allocating from a run, so what is left of each stays its own.
void keep_runs(Thread& thread) {
  for (uint32_t index = 0; index < run_count; ++index) {
    thread.sweeps[index] = {0, 0, static_cast<uint16_t>(thread.sweeps[index].batch / 2)};
    const abi::Run& run = thread.runs[index];
    if (run.cursor == run.limit) continue;
    Span& span = space.span_at(run.cursor);
    size_t first = span.index_of(run.cursor);
    memset(span.marks + first, 1, span.index_of(run.limit) - first);
  }
}

void poison_dead_objects(const Span& span) {
  for (size_t index = 0; index < span.object_count(); ++index)
    if (span.marks[index] == 0) memset(span.start + index * span.object_size, poison_byte, span.object_size);
}

size_t count_marks(const Span& span) {
  uint64_t sums = 0;  // one in each byte
  for (size_t first = 0, end = span.object_count(); first < end; first += 8) sums += span.mark_word(first);
  uint64_t pairs = (sums & 0x00FF00FF00FF00FF) + (sums >> 8 & 0x00FF00FF00FF00FF);
  return pairs * 0x0001000100010001 >> 48;
}

void sort_spans(Census& census) {
  memset(heap.partly_free, 0, sizeof heap.partly_free);
  heap.live_bytes = 0;
  for (uint32_t index = space.span_count(); index-- > 1;) {
    Span& span = space.spans()[index];
    if (span.extent == 0) continue;
    if (settings.stress_interval != 0) poison_dead_objects(span);
    size_t marked = count_marks(span);
    if (marked == 0) {
      space.free_span(index);
      continue;
    }
    size_t live = marked * span.object_size;
    (span.has_pointers ? census.traced_bytes : census.plain_bytes) += live;
    census.span_bytes += span.page_count * page_size;
    heap.live_bytes += live;
    span.is_new = span.is_zero = false;
    // A few scattered holes would cost more in slow paths than they save.
    if (span.extent - live < span.extent / 8) continue;
    span.free_bytes = span.extent - live;
    span.next = heap.partly_free[span.run];
    heap.partly_free[span.run] = index;
  }
}

// Collecting early keeps the memory in use small enough for the cache, and collecting late spreads the cost of marking
// over more allocation. So the budget is a multiple of the marking work, and a smaller multiple as the heap grows.
size_t choose_budget(const Census& census, size_t interrupted_threads) {
  size_t work = census.traced_bytes + space.span_count() * size_t{64};
  size_t budget = smaller(32 * work, 8 * mebibyte);
  budget = larger(budget, smaller(3 * work, 256 * mebibyte));
  budget = larger(budget, work) + census.plain_bytes / 2;
  // Memory that the program has touched before costs nothing more to use.
  budget = larger(budget, smaller(space.used_bytes() - census.span_bytes, 8 * work));
  return larger(budget, smaller(interrupted_threads * 8, 128) * mebibyte);  // stopping a thread costs too
}

[[gnu::noinline]] void collect_with_registers_spilled() {
  size_t interrupted_threads = stop_other_threads();
  for (uint32_t index = 1; index < space.span_count(); ++index)
    if (space.spans()[index].extent != 0) space.spans()[index].clear_marks();

  Census census;
  add_roots(&heap.pins, &heap.pins + 1);
  for (Thread* thread = all_threads; thread != nullptr; thread = thread->next)
    census.traced_bytes += add_thread_roots(*thread);
  if (interrupted_threads != 0 && heap.live_bytes >= least_heap_to_share)
    wake_stopped_threads(invite_markers(smaller(interrupted_threads, processor_count() - 1)));
  mark_from_roots();
  for (Thread* thread = all_threads; thread != nullptr; thread = thread->next) keep_runs(*thread);
  sort_spans(census);

  heap.handed_out = 0;
  heap.budget = choose_budget(census, interrupted_threads);
  space.rewind(2 * heap.budget + 256 * mebibyte);
  resume_other_threads();
}

}  // namespace

[[gnu::noinline]] void collect() {
  spill_registers();
  collect_with_registers_spilled();
  spill_registers();  // keeps the frame that holds them until here
}

}  // namespace c0n::runtime
