// Finds the processor's level from glibc's copy of the CPUID results. In a virtual machine each CPUID instruction
// traps, and takes longer than all the rest of start-up.
#include "runtime/platform/processor.h"

namespace c0n::runtime {

#ifdef __x86_64__

struct CpuidLeaf {
  uint32_t present[4];
  uint32_t usable[4];  // eax, ebx, ecx, edx
};

extern "C" [[gnu::visibility("default")]] const CpuidLeaf* __x86_get_cpuid_feature_leaf(unsigned leaf);

template <int... bits>
static bool has_bits(uint32_t word) {
  return (((word >> bits) & 1) && ...);
}

uint32_t supported_cpu_level() {
  uint32_t basic = __x86_get_cpuid_feature_leaf(0)->usable[2];       // leaf 1
  uint32_t structured = __x86_get_cpuid_feature_leaf(1)->usable[1];  // leaf 7
  uint32_t extended = __x86_get_cpuid_feature_leaf(2)->usable[2];    // leaf 0x80000001
  if (!has_bits<0, 9, 19, 20, 23>(basic)) return 1;                  // SSE3, SSSE3, SSE4.1, SSE4.2, POPCNT
  // FMA, MOVBE, AVX, F16C; BMI1, AVX2, BMI2; LZCNT
  if (!has_bits<12, 22, 28, 29>(basic) || !has_bits<3, 5, 8>(structured) || !has_bits<5>(extended)) return 2;
  return has_bits<16, 17, 28, 30, 31>(structured) ? 4 : 3;  // AVX-512 F, DQ, CD, BW, VL
}

#else

uint32_t supported_cpu_level() { return UINT32_MAX; }

#endif

}  // namespace c0n::runtime
