// The garbage-collected heap, as the rest of the runtime uses it.
//
// The collector is conservative and never moves an object. Any word that points into an object, with or without a tag,
// keeps it alive, if that word is in a register, on a stack, in a thread's Hooks, or in a live object with pointers.
#pragma once

#include "runtime/heap/size_classes.h"
#include "runtime/thread.h"

namespace c0n::runtime {

// Held to take memory from the space and to change the list of threads, and all through a collection.
extern SpinLock heap_lock;

extern "C" void* c0n_alloc_slow(uint32_t run_index);
void* allocate_large(size_t bytes, bool has_pointers, bool must_clear);

// Memory aligned to 8, and zeroed unless `must_clear` is false. When there is none left, the program fails.
[[gnu::always_inline]] inline void* allocate(size_t bytes, bool has_pointers, bool must_clear = true) {
  if (bytes > largest_small_object) return allocate_large(bytes, has_pointers, must_clear);
  uint32_t index = size_classes.run_for(bytes, has_pointers);
  abi::Run& run = current_thread().runs[index];
  char* object = run.cursor;
  size_t size = size_classes.of_run(index).size;
  if (size > static_cast<size_t>(run.limit - object)) return c0n_alloc_slow(index);
  run.cursor = object + size;
  asm volatile("" : "+r"(object) : : "memory");  // the object's own address must be what outlives the store
  return object;
}

template <class T>
T* allocate() {
  return static_cast<T*>(allocate(sizeof(T), true));
}

// Keeps an object alive until the same value is unpinned as often. Unpinning what is not pinned does nothing.
void pin(void* object);
void unpin(void* object);

}  // namespace c0n::runtime
