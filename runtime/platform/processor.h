// What differs between x86-64 and AArch64: registers as a signal handler sees them, and a few instructions.
#pragma once

#include "runtime/platform/system.h"

namespace c0n::runtime {

// Bytes under sp that a function may use without moving sp. Linux on AArch64 has none, and loses nothing by this.
constexpr size_t red_zone = 128;
// Data that different threads write is kept this far apart. Apple's lines have this size, and x86 fetches lines in
// pairs.
constexpr size_t cache_line = 128;

#ifdef __x86_64__

// In the kernel's order: r8-r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip.
struct Registers {
  uint64_t words[17];

  uint64_t numbered(unsigned encoding) const {
    static constexpr uint8_t places[] = {13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7};
    return words[places[encoding % 16]];
  }
  uint64_t sp() const { return words[15]; }
  uint64_t pc() const { return words[16]; }
  uint64_t link() const { return 0; }

  // Makes the interrupted thread go on as if it had called `function`, with its stack under `top`.
  void redirect(void (*function)(void*), void* argument, uint64_t top) {
    words[8] = reinterpret_cast<uint64_t>(argument);
    words[15] = (top & ~uint64_t{15}) - 8;
    words[16] = reinterpret_cast<uint64_t>(function);
  }
};

inline char* stack_pointer() {
  char* sp;
  asm volatile("mov %%rsp, %0" : "=r"(sp));
  return sp;
}

[[noreturn]] inline void switch_stack(char* top, void (*function)()) {
  asm volatile("mov %0, %%rsp; xor %%ebp, %%ebp; call *%1; ud2" : : "c"(top), "a"(function) : "memory");
  __builtin_unreachable();
}

// Makes the calling function save in its frame every register that its callers may still need.
[[gnu::always_inline]] inline void spill_registers() { asm volatile("" : : : "rbx", "r12", "r13", "r14", "r15"); }

inline void relax_processor() { asm volatile("pause"); }

// A clock that is quick to read, for judging short spans. Its rate is right to within a factor of two.
inline uint64_t rough_nanoseconds() { return __builtin_ia32_rdtsc() / 3; }
inline uintptr_t without_signature(uintptr_t return_address) { return return_address; }

// Orders earlier stores before later ones, for other threads too.
inline void store_fence() { asm volatile("" : : : "memory"); }

#else

// x0-x30, sp, pc.
struct Registers {
  uint64_t words[33];

  uint64_t numbered(unsigned encoding) const { return words[encoding % 32]; }
  uint64_t sp() const { return words[31]; }
  uint64_t pc() const { return words[32]; }
  uint64_t link() const { return words[30]; }

  void redirect(void (*function)(void*), void* argument, uint64_t top) {
    words[0] = reinterpret_cast<uint64_t>(argument);
    words[31] = top & ~uint64_t{15};
    words[32] = reinterpret_cast<uint64_t>(function);
  }
};

inline char* stack_pointer() {
  char* sp;
  asm volatile("mov %0, sp" : "=r"(sp));
  return sp;
}

[[noreturn]] inline void switch_stack(char* top, void (*function)()) {
  register auto target asm("x1") = function;
  asm volatile("mov sp, %0\n mov x29, xzr\n blr %1\n brk #0" : : "r"(top), "r"(target) : "memory");
  __builtin_unreachable();
}

[[gnu::always_inline]] inline void spill_registers() {
  asm volatile(""
               :
               :
               : "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "d8", "d9", "d10", "d11", "d12", "d13",
                 "d14", "d15");
}

inline void relax_processor() { asm volatile("isb"); }  // `yield` takes no time on most cores
inline void store_fence() { asm volatile("dmb ishst" : : : "memory"); }

inline uint64_t rough_nanoseconds() {
  uint64_t ticks, per_second;
  asm volatile("mrs %0, cntvct_el0\n mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(per_second));
  return ticks * ((1'000'000'000 + per_second - 1) / per_second);
}

// libSystem, and glibc where it is built so, signs the return addresses that it saves. The instruction is xpaclri,
// which a processor that cannot sign skips.
inline uintptr_t without_signature(uintptr_t return_address) {
  asm("mov x30, %0\n hint #7\n mov %0, x30" : "+r"(return_address) : : "x30");
  return return_address;
}

#endif

inline Registers& registers_of(SignalContext* context) {
  return *reinterpret_cast<Registers*>(saved_registers(context));
}

// Overflows the stack now, if it would otherwise happen further down, in libc or with a lock held.
inline void probe_stack() { static_cast<void>(*static_cast<volatile char*>(stack_pointer() - 32 * kibibyte)); }

// The highest N for which this processor runs x86-64-vN code.
uint32_t supported_cpu_level();

}  // namespace c0n::runtime
