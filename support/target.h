// The machines that c0n compiles for.
#pragma once

#include <cstdint>
#include <string_view>

namespace c0n {

enum class Target : uint8_t { x86_64_linux, aarch64_linux, arm64_macos };
inline constexpr std::string_view target_names[] = {"x86_64-linux", "aarch64-linux", "arm64-macos"};

constexpr std::string_view name_of(Target target) { return target_names[static_cast<int>(target)]; }

// The levels of the x86-64 psABI, by their numbers: v2 has SSE4.2, v3 AVX2 and BMI2, v4 AVX-512.
enum class CpuLevel : uint8_t { v2 = 2, v3 = 3, v4 = 4 };

struct Cpu {
  CpuLevel level = CpuLevel::v2;
  // Intel's Skylake family does not cache the decoding of 32 bytes whose end a jump touches or crosses.
  bool has_jump_erratum = false;
};

// Some have AVX-512, but it lowers their clock, which costs most programs more than it gains them.
constexpr Cpu skylake = {CpuLevel::v3, true};

}  // namespace c0n
