// The constants and struct layouts of macOS on arm64. Apple's names are in the comments, since glibc's macros have
// them.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace darwin {

// ---- Signals

constexpr int signal_count = 32;                                                 // NSIG
constexpr int bus_error = 10;                                                    // SIGBUS
constexpr int on_stack = 0x1, restart = 0x2, no_defer = 0x10, with_info = 0x40;  // SA_*
constexpr int block = 1, unblock = 2, set_mask = 3;                              // SIG_*
constexpr int stack_in_use = 1, stack_disabled = 4;                              // SS_*
constexpr size_t least_signal_stack = 32768;                                     // MINSIGSTKSZ

using SignalSet = uint32_t;

struct SignalStack {  // stack_t
  void* base;
  size_t size;
  int flags;
};

struct SignalInfo {  // siginfo_t
  int signal, error, code, process, user, status;
  void* address;
  uint64_t rest[9];
};

struct MachineContext {  // __darwin_mcontext64
  uint64_t fault_address;
  uint32_t syndrome, exception;
  uint64_t x[31], sp, pc;
  uint32_t flags, padding;
  __uint128_t v[32];
  uint32_t float_status, float_control;
};

struct Context {  // ucontext_t
  int is_on_stack;
  SignalSet mask;
  SignalStack stack;
  Context* link;
  size_t machine_size;
  MachineContext* machine;
};

struct SignalAction {  // struct sigaction
  void (*handler)(int, SignalInfo*, Context*);
  SignalSet mask;
  int flags;
};

// ---- Threads

constexpr size_t attributes_size = 64, mutex_size = 64, condition_size = 48;
constexpr int joinable = 1, detached = 2;  // PTHREAD_CREATE_*
constexpr size_t default_stack_size = size_t{512} << 10;

// ---- Memory, limits and clocks

constexpr int map_private = 0x2, map_fixed = 0x10, map_no_reserve = 0x40, map_anonymous = 0x1000;  // MAP_*
constexpr int limit_stack = 3, limit_address_space = 5;                                            // RLIMIT_*
constexpr uint64_t no_limit = INT64_MAX;                                                           // RLIM_INFINITY
constexpr int query_page_size = 29, query_processors = 58, query_physical_pages = 200;             // _SC_*
constexpr int real_time = 0, monotonic = 6, uptime_raw = 8;                                        // CLOCK_*

}  // namespace darwin
