// What the runtime needs of the operating system, in terms that are the same on Linux and macOS.
#pragma once

#include "runtime/platform/libc.h"

namespace c0n::runtime {

constexpr size_t kibibyte = 1024;
constexpr size_t mebibyte = 1024 * kibibyte;

// ---- Memory

// Mappings start and end on multiples of this, the largest page size of any target.
constexpr size_t mapping_unit = 64 * kibibyte;
constexpr size_t huge_page_size = 2 * mebibyte;

// Zeroed memory, or null.
char* map_memory(size_t size);
// Fails, and disturbs nothing, if part of the range is in use.
bool map_memory_at(char* address, size_t size);
void unmap_memory(char* address, size_t size);
bool set_accessible(char* address, size_t size, bool accessible);
void prefer_huge_pages(char* address, size_t size);

constexpr size_t unlimited = SIZE_MAX;
size_t address_space_limit();
size_t stack_limit();
// The machine's memory, or the container's share of it.
size_t physical_memory();
// What other programs leave of it just now, swap included.
size_t available_memory();

// ---- Signals

enum class Signal : int {
  illegal_instruction = 4,
  abort = 6,
  arithmetic = 8,
  segmentation = 11,
#ifdef __APPLE__
  bus = 10,
  stop = 16,  // SIGURG: nothing else uses it, and debuggers let it pass
#else
  bus = 7,
  stop = 23,
#endif
};

struct SignalInfo;
struct SignalContext;
using SignalHandler = void (*)(Signal, SignalInfo*, SignalContext*);

// The handler runs on the thread's signal stack, with Signal::stop blocked.
void handle_signal(Signal signal, SignalHandler handler);
void unblock_signal(Signal signal);
// Inside a handler: sleeps until another Signal::stop has been handled.
void await_stop_signal();
[[noreturn]] void die_by(Signal signal);

// A null `base` takes the calling thread's signal stack away.
void set_signal_stack(char* base, size_t size);
char* signal_stack_base();

uintptr_t fault_address(const SignalInfo* info);
// The interrupted code's registers; platform/processor.h knows their order.
uint64_t* saved_registers(SignalContext* context);

// ---- Threads

// One pointer for each thread, with a function to call on it when the thread ends.
class ThreadSlot {
public:
  void create(void (*at_exit)(void*));
  void set(void* value);
  void* get();

private:
  unsigned long key_;
};

using AffinityMask = uint64_t[16];

// Starts a thread on another processor than its parent's. Left to itself, Linux may have the two take turns on one for
// ten milliseconds.
class Placement {
public:
  void start_elsewhere(PthreadObject* attributes);
  // From the new thread, which may then run anywhere again.
  void release() const;

private:
  [[maybe_unused]] AffinityMask allowed_;
  [[maybe_unused]] bool is_bound_;
};

// How many processors the program may use.
int processor_count();
// How many its container has the time to keep busy. This may allocate.
size_t processor_quota();
int64_t monotonic_nanoseconds();

// ---- Streams

int& last_error();
CFile* standard_input();
CFile* standard_output();

// The part of a stream's buffer that is still to be read, or to be filled. Using it takes no lock.
struct BufferRest {
  char* next;
  char* end;

  ptrdiff_t size() const { return end - next; }
};

// These are null where the layout is not known. In glibc it is fixed, since getc_unlocked and putc_unlocked are inline.
#ifdef __APPLE__
inline BufferRest* unread_input(CFile*) { return nullptr; }
inline BufferRest* room_for_output(CFile*) { return nullptr; }
#else
inline BufferRest* unread_input(CFile* file) {
  return reinterpret_cast<BufferRest*>(reinterpret_cast<char**>(file) + 1);
}
inline BufferRest* room_for_output(CFile* file) {
  return reinterpret_cast<BufferRest*>(reinterpret_cast<char**>(file) + 5);
}
#endif

}  // namespace c0n::runtime
