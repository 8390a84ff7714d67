// What the allocator and the collector share. All of it is guarded by heap_lock.
#pragma once

#include "runtime/heap/size_classes.h"

namespace c0n::runtime {

struct Pin {
  void* object;
  Pin* next;
};

struct HeapState {
  uint32_t partly_free[run_count];  // lists of spans that the last collection left with room
  size_t handed_out;                // bytes since that collection
  size_t budget;                    // how many may be handed out before the next
  size_t live_bytes;                // as of that collection
  Pin* pins;
};

extern HeapState heap;

constexpr size_t least_budget = 1024 * 1024;

void collect();

}  // namespace c0n::runtime
