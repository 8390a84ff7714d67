// The life of a thread: its stacks, its entry on the collector's list, and the wrappers around pthreads.
#include "runtime/thread.h"

#include "runtime/arithmetic.h"
#include "runtime/failure/report.h"
#include "runtime/heap/heap.h"
#include "runtime/heap/world.h"

namespace c0n::runtime {

#ifdef __x86_64__
__thread Thread c0n_thread;
#endif
Thread* main_thread;
Thread* all_threads;
bool is_multithreaded;
bool has_own_threads;

namespace {

constexpr int no_memory = 12;  // ENOMEM

// Only AArch64 keeps the Thread here, where a signal handler can find it from the signal stack.
struct ThreadMemory {
  char signal_stack[signal_stack_size];
  Thread thread;
};
constexpr size_t thread_memory_size = round_up(sizeof(ThreadMemory), mapping_unit);

struct Launch {
  void* (*start)(void*);
  void* argument;
  ThreadMemory* memory;
  size_t stack_size;
  Placement placement{};
};

ThreadSlot thread_slot;

// Stacks take address space, not memory. Where that is capped, each gets one `share` of it.
size_t choose_stack_size(size_t share) {
  constexpr size_t usual = 256 * mebibyte;
  constexpr size_t least = 8 * mebibyte;
  size_t asked = stack_limit();
  size_t size = asked == unlimited ? usual : larger(asked, usual);
  return round_down(larger(smaller(size, address_space_limit() / share), least), mebibyte);
}

Thread& set_up_thread(ThreadMemory* memory, char* stack_bottom, char* stack_top) {
  set_current_thread(&memory->thread);
  Thread& thread = current_thread();
  thread.stack_top = stack_top;
  thread.stack_bottom = stack_bottom;
  thread.signal_stack = memory->signal_stack;
  set_signal_stack(thread.signal_stack, signal_stack_size);
  return thread;
}

// libc keeps some of the top of a stack for itself, and says how much only through a call that allocates. So the
// guard is extended to an address that is known.
char* settle_stack_bottom(char* top, size_t size) {
  constexpr size_t margin = 2 * mapping_unit;
  char* estimate = reinterpret_cast<char*>(round_up(reinterpret_cast<uintptr_t>(top) - size, mapping_unit));
  set_accessible(estimate, margin, false);
  return estimate + margin;
}

void leave_thread_list(Thread& thread) {
  Locked locked(heap_lock);
  Thread** link = &all_threads;
  while (*link != &thread) link = &(*link)->next;
  *link = thread.next;
}

// Also what pthread_exit leads to.
void retire_thread(void* pointer) {
  Thread& thread = *static_cast<Thread*>(pointer);
  leave_thread_list(thread);
  if (&thread == main_thread) return;
  set_signal_stack(nullptr, signal_stack_size);
  unmap_memory(thread.signal_stack, thread_memory_size);
}

// Programs with one thread never pay for this.
void prepare_for_threads() {
  main_thread->handle = pthread_self();
  thread_slot.create(retire_thread);
  thread_slot.set(main_thread);
  prepare_to_stop_threads();
  is_multithreaded = true;
}

[[gnu::noinline]] void* run_launch(Launch* launch) {
  Launch copy = *launch;
  unpin(launch);
  void* result = copy.start(copy.argument);
  if (result != nullptr) pin(result);
  return result;
}

void* thread_main(void* pointer) {
  auto* launch = static_cast<Launch*>(pointer);
  launch->placement.release();
  Thread* callers_register = &current_thread();  // on AArch64, libc expects x28 back
  char* top = static_cast<char*>(__builtin_frame_address(0));
  Thread& thread = set_up_thread(launch->memory, settle_stack_bottom(top, launch->stack_size), top);
  thread.handle = pthread_self();
  thread_slot.set(&thread);
  {
    Locked locked(heap_lock);
    thread.next = all_threads;
    all_threads = &thread;
  }
  void* result = run_launch(launch);
  thread_slot.set(nullptr);
  retire_thread(&thread);
  set_current_thread(callers_register);
  return result;
}

}  // namespace

Thread* interrupted_thread() {
#ifdef __x86_64__
  return c0n_thread.stack_top == nullptr ? nullptr : &c0n_thread;
#else
  auto* memory = reinterpret_cast<ThreadMemory*>(signal_stack_base());
  return memory == nullptr ? nullptr : &memory->thread;
#endif
}

void become_main_thread(void (*function)()) {
  size_t size = choose_stack_size(16);
  char* guard = map_memory(stack_guard_size + size + thread_memory_size);
  if (guard == nullptr) give_up("there is no memory for the program's stack");
  char* bottom = guard + stack_guard_size;
  char* top = bottom + size;
  set_accessible(guard, stack_guard_size, false);
  prefer_huge_pages(bottom, size - mebibyte);  // only deep recursion gets that far
  main_thread = all_threads = &set_up_thread(reinterpret_cast<ThreadMemory*>(top), bottom, top);
  switch_stack(top, function);
}

extern "C" Thread* c0n_current_thread() {
  if (!is_multithreaded) return main_thread;
  auto* thread = static_cast<Thread*>(thread_slot.get());
  if (thread == nullptr) give_up("C called back on a thread that the program did not make");
  return thread;
}

int create_thread(ThreadHandle* handle, const PthreadObject* attributes, void* (*start)(void*), void* argument) {
  probe_stack();
  if (!is_multithreaded) prepare_for_threads();
  auto* launch = allocate<Launch>();
  *launch = {start, argument, reinterpret_cast<ThreadMemory*>(map_memory(thread_memory_size)), choose_stack_size(128)};
  if (launch->memory == nullptr) return no_memory;

  PthreadObject own;
  pthread_attr_init(&own);
  pthread_attr_setstacksize(&own, launch->stack_size);
  pthread_attr_setguardsize(&own, stack_guard_size);
  int detach_state;
  if (attributes != nullptr && pthread_attr_getdetachstate(attributes, &detach_state) == 0)
    pthread_attr_setdetachstate(&own, detach_state);

  launch->placement.start_elsewhere(&own);

  pin(launch);
  int status = pthread_create(handle, &own, thread_main, launch);
  pthread_attr_destroy(&own);
  if (status != 0) {
    unmap_memory(launch->memory->signal_stack, thread_memory_size);
    unpin(launch);
  }
  return status;
}

int c0n_pthread_create(ThreadHandle* handle, const PthreadObject* attributes, void* (*start)(void*), void* argument) {
  if (!has_own_threads) has_own_threads = true;
  return create_thread(handle, attributes, start, argument);
}

int c0n_pthread_join(ThreadHandle handle, void** result) {
  void* value = nullptr;
  int status;
  while_blocked([&] { status = pthread_join(handle, &value); });
  if (status != 0) return status;
  if (result != nullptr) *result = value;
  if (value != nullptr) unpin(value);
  return 0;
}

}  // namespace c0n::runtime
