// The constants, struct layouts and symbols in which Linux and macOS differ.
#include "runtime/platform/system.h"

#include "runtime/arithmetic.h"

namespace c0n::runtime {
namespace os {

#ifdef __APPLE__

constexpr int map_anonymous = 0x1000, map_no_reserve = 0x40;
constexpr int on_signal_stack = 1, restart_calls = 2, with_info = 0x40, unblock = 2, disable_stack = 4;
constexpr int limit_address_space = 5, query_page_size = 29, query_physical_pages = 200, query_processors = 58;
constexpr int monotonic_clock = 8;  // CLOCK_UPTIME_RAW, since CLOCK_MONOTONIC counts whole microseconds here
constexpr size_t fault_address_offset = 24;

struct SignalSet {
  uint32_t words[1];
};
struct SignalAction {
  SignalHandler handler;
  SignalSet mask;
  int flags;
};
struct SignalStack {
  char* base;
  size_t size;
  int flags;
};

#else

constexpr int map_anonymous = 0x20, map_no_reserve = 0x4000;
constexpr int on_signal_stack = 0x8000000, restart_calls = 0x10000000, with_info = 4, unblock = 1, disable_stack = 2;
constexpr int limit_address_space = 9, query_page_size = 30, query_physical_pages = 85, query_processors = 84;
constexpr int monotonic_clock = 1;
constexpr size_t fault_address_offset = 16;
constexpr int advise_huge_pages = 14;

struct alignas(8) SignalSet {
  uint32_t words[32];
};
struct SignalAction {
  SignalHandler handler;
  SignalSet mask;
  int flags;
  void* restorer;
};
struct SignalStack {
  char* base;
  int flags;
  size_t size;
};

#endif

constexpr int read_and_write = 3, map_private = 2, limit_stack = 3;

struct Limit {
  uint64_t current;
  uint64_t maximum;
};
struct Time {
  int64_t seconds;
  int64_t nanoseconds;
};

extern "C" {
#pragma GCC visibility push(default)
void* mmap(void* address, size_t size, int protection, int flags, int descriptor, int64_t offset);
int munmap(void* address, size_t size);
int mprotect(void* address, size_t size, int protection);
int getrlimit(int resource, Limit* limit);
long sysconf(int query);
int clock_gettime(int clock, Time* time);
int sigaction(int signal, const SignalAction* action, SignalAction* old);
int sigaltstack(const SignalStack* stack, SignalStack* old);
int sigsuspend(const SignalSet* mask);
int pthread_sigmask(int how, const SignalSet* set, SignalSet* old);
// A key has 32 bits on Linux and 64 on macOS. Every target is little-endian, so a zeroed long holds either.
int pthread_key_create(unsigned long* key, void (*at_exit)(void*));
int pthread_setspecific(unsigned long key, const void* value);
void* pthread_getspecific(unsigned long key);
#ifdef __APPLE__
int* error_location() asm("___error");
extern CFile* input asm("___stdinp");
extern CFile* output asm("___stdoutp");
#else
int* error_location() asm("__errno_location");
extern CFile* input asm("stdin");
extern CFile* output asm("stdout");
int madvise(void* address, size_t size, int advice);
int sched_getaffinity(int process, size_t size, uint64_t* mask);
int sched_setaffinity(int process, size_t size, const uint64_t* mask);
int sched_getcpu();
int pthread_attr_setaffinity_np(PthreadObject* attributes, size_t size, const uint64_t* mask);
#endif
#pragma GCC visibility pop
}

static char* map(char* hint, size_t size) {
  void* address = mmap(hint, size, read_and_write, map_private | map_anonymous | map_no_reserve, -1, 0);
  return reinterpret_cast<intptr_t>(address) == -1 ? nullptr : static_cast<char*>(address);
}

static size_t resource_limit(int resource) {
  Limit limit;
  return getrlimit(resource, &limit) != 0 || limit.current >= INT64_MAX ? unlimited : limit.current;
}

static SignalSet set_of(Signal signal) { return {{1U << (static_cast<int>(signal) - 1)}}; }

// The first two numbers after a label, in a file in which Linux states a limit. They are 0 where there is none.
struct StatedNumbers {
  size_t numbers[2] = {};

  explicit StatedNumbers([[maybe_unused]] const char* path, [[maybe_unused]] const char* label = "") {
#ifndef __APPLE__
    CFile* file = fopen(path, "r");
    if (file == nullptr) return;
    char text[2048];
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    char* next = strstr(text, label);
    if (next == nullptr) return;
    next += strlen(label);
    for (size_t& number : numbers) number = strtol(next, &next, 10);
#endif
  }
};

}  // namespace os

char* map_memory(size_t size) { return os::map(nullptr, size); }

bool map_memory_at(char* address, size_t size) {
  char* mapped = os::map(address, size);
  if (mapped != nullptr && mapped != address) unmap_memory(mapped, size);
  return mapped == address;
}

void unmap_memory(char* address, size_t size) { os::munmap(address, size); }

bool set_accessible(char* address, size_t size, bool accessible) {
  return os::mprotect(address, size, accessible ? os::read_and_write : 0) == 0;
}

void prefer_huge_pages([[maybe_unused]] char* address, [[maybe_unused]] size_t size) {
#ifndef __APPLE__
  os::madvise(address, size, os::advise_huge_pages);
#endif
}

size_t address_space_limit() { return os::resource_limit(os::limit_address_space); }
size_t stack_limit() { return os::resource_limit(os::limit_stack); }

size_t physical_memory() {
  long pages = os::sysconf(os::query_physical_pages);
  size_t machine = pages > 0 ? pages * os::sysconf(os::query_page_size) : unlimited;
  size_t container = larger(os::StatedNumbers("/sys/fs/cgroup/memory.max").numbers[0],
                            os::StatedNumbers("/sys/fs/cgroup/memory/memory.limit_in_bytes").numbers[0]);
  return container != 0 && container < machine ? container : machine;
}

size_t available_memory() {
  size_t memory = os::StatedNumbers("/proc/meminfo", "MemAvailable:").numbers[0];
  return memory == 0 ? unlimited : (memory + os::StatedNumbers("/proc/meminfo", "SwapFree:").numbers[0]) * kibibyte;
}

void handle_signal(Signal signal, SignalHandler handler) {
  os::SignalAction action{};
  action.handler = handler;
  action.mask = os::set_of(Signal::stop);
  action.flags = handler == nullptr ? 0 : os::on_signal_stack | os::restart_calls | os::with_info;
  os::sigaction(static_cast<int>(signal), &action, nullptr);
}

void unblock_signal(Signal signal) {
  os::SignalSet set = os::set_of(signal);
  os::pthread_sigmask(os::unblock, &set, nullptr);
}

void await_stop_signal() {
  os::SignalSet nothing{};
  os::sigsuspend(&nothing);
}

void die_by(Signal signal) {
  handle_signal(signal, nullptr);  // a null handler is SIG_DFL
  unblock_signal(signal);
  pthread_kill(pthread_self(), static_cast<int>(signal));
  _exit(128 + static_cast<int>(signal));  // the first process of a container is immune to its own signals
}

void set_signal_stack(char* base, size_t size) {
  os::SignalStack stack{};
  stack.base = base;
  stack.size = size;
  stack.flags = base == nullptr ? os::disable_stack : 0;
  os::sigaltstack(&stack, nullptr);
}

char* signal_stack_base() {
  os::SignalStack stack{};
  os::sigaltstack(nullptr, &stack);
  return (stack.flags & os::disable_stack) != 0 ? nullptr : stack.base;
}

uintptr_t fault_address(const SignalInfo* info) {
  return reinterpret_cast<const uintptr_t*>(info)[os::fault_address_offset / sizeof(uintptr_t)];
}

uint64_t* saved_registers(SignalContext* context) {
#if defined(__APPLE__)
  return reinterpret_cast<uint64_t**>(context)[6] + 2;  // uc_mcontext->__ss
#elif defined(__aarch64__)
  return reinterpret_cast<uint64_t*>(context) + 23;  // uc_mcontext.regs
#else
  return reinterpret_cast<uint64_t*>(context) + 5;  // uc_mcontext.gregs
#endif
}

void ThreadSlot::create(void (*at_exit)(void*)) {
  key_ = 0;
  os::pthread_key_create(&key_, at_exit);
}
void ThreadSlot::set(void* value) { os::pthread_setspecific(key_, value); }
void* ThreadSlot::get() { return os::pthread_getspecific(key_); }

#ifdef __APPLE__
void Placement::start_elsewhere(PthreadObject*) {}
void Placement::release() const {}
#else
// Gives the number of processors in the mask, or 0 if it cannot be read.
static int read_affinity(AffinityMask& mask) {
  for (uint64_t& word : mask) word = 0;
  os::sched_getaffinity(0, sizeof mask, mask);
  int count = 0;
  for (uint64_t word : mask) count += __builtin_popcountll(word);
  return count;
}

void Placement::start_elsewhere(PthreadObject* attributes) {
  auto here = static_cast<uint32_t>(os::sched_getcpu());
  // Setting what is already so shows whether a sandbox forbids it, which would make pthread_create fail.
  is_bound_ = here < 8 * sizeof allowed_ && read_affinity(allowed_) > 1 &&
              os::sched_setaffinity(0, sizeof allowed_, allowed_) == 0;
  if (!is_bound_) return;
  Placement others = *this;
  others.allowed_[here / 64] &= ~(uint64_t{1} << here % 64);
  os::pthread_attr_setaffinity_np(attributes, sizeof allowed_, others.allowed_);
}

void Placement::release() const {
  if (is_bound_) os::sched_setaffinity(0, sizeof allowed_, allowed_);
}
#endif

int processor_count() {
#ifndef __APPLE__
  AffinityMask mask;
  if (int count = read_affinity(mask)) return count;
#endif
  long online = os::sysconf(os::query_processors);
  return online > 0 ? static_cast<int>(online) : 1;
}

size_t processor_quota() {
  auto [time, period] = os::StatedNumbers("/sys/fs/cgroup/cpu.max").numbers;
  return time == 0 || period == 0 ? unlimited : (time + period - 1) / period;
}

int64_t monotonic_nanoseconds() {
  os::Time time;
  os::clock_gettime(os::monotonic_clock, &time);
  return time.seconds * 1'000'000'000 + time.nanoseconds;
}

int& last_error() { return *os::error_location(); }
CFile* standard_input() { return os::input; }
CFile* standard_output() { return os::output; }

}  // namespace c0n::runtime
