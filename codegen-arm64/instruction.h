// One AArch64 instruction, spelled as an assembler would read it, and the immediates that fit in one.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "regalloc/registers.h"

namespace c0n::arm64 {

using regalloc::Register;
using regalloc::RegisterSet;

constexpr Register x(uint32_t number) { return regalloc::general_register(number); }
constexpr Register v(uint32_t number) { return regalloc::vector_register(number); }
// The two share an encoding, whose meaning depends on the instruction.
constexpr Register zero_register = x(31);
constexpr Register sp{regalloc::register_count};

enum class Mnemonic : uint8_t {
#define GENERAL(name, id) name,
#define VECTOR GENERAL
#define EITHER GENERAL
#include "codegen-arm64/mnemonics.def"
#undef GENERAL
#undef VECTOR
#undef EITHER
};

constexpr bool is_store(Mnemonic mnemonic) { return mnemonic >= Mnemonic::str && mnemonic <= Mnemonic::strb; }
constexpr bool is_load_or_store(Mnemonic mnemonic) { return mnemonic >= Mnemonic::str && mnemonic <= Mnemonic::casal; }

// Numbered as in the encoding, so that flipping the lowest bit negates one.
enum class Flags : uint8_t { eq, ne, hs, lo, mi, pl, vs, vc, hi, ls, ge, lt, gt, le };

constexpr Flags negated(Flags flags) { return Flags(uint8_t(flags) ^ 1); }

// What is done to a register on its way into an instruction or an address. `sxtw` also shifts left.
enum class Shift : uint8_t { lsl, lsr, asr, ror, sxtw };

struct Argument {
  enum Kind : uint8_t {
    none,
    in_register,
    first_lane,  // of a vector register
    immediate,
    real,   // `number` holds the bits of a double
    shift,  // of the argument before it, by `number`
    condition,
    // The addresses.
    at_offset,
    at_index,  // the index is shifted by `number`
    pre_indexed,
    post_indexed,
  };

  Kind kind = none;
  uint8_t size = 0;       // of a register, or of all that is at an address
  uint8_t lane_size = 0;  // 0 for a scalar
  Shift how = Shift::lsl;
  Register reg = Register::none;  // or the base
  Register index = Register::none;
  int64_t number = 0;

  bool is_vector_register() const { return kind == in_register && regalloc::bank_of(reg) == regalloc::Bank::vector; }
  bool operator==(const Argument&) const = default;
};

constexpr Argument in(Register reg, uint32_t size = 8, uint32_t lane_size = 0) {
  return {.kind = Argument::in_register, .size = uint8_t(size), .lane_size = uint8_t(lane_size), .reg = reg};
}
constexpr Argument immediate(int64_t number) { return {.kind = Argument::immediate, .number = number}; }
constexpr Argument shifted(Shift how, int64_t count) { return {.kind = Argument::shift, .how = how, .number = count}; }
constexpr Argument when(Flags flags) { return {.kind = Argument::condition, .number = int64_t(flags)}; }
constexpr Argument memory(Register base, int64_t offset, uint32_t size = 8, Argument::Kind kind = Argument::at_offset) {
  return {.kind = kind, .size = uint8_t(size), .reg = base, .number = offset};
}

struct Step {
  Mnemonic mnemonic;
  std::array<Argument, 4> arguments;

  bool operator==(const Step&) const = default;
};

// In assembler syntax.
std::string spelled(const Step& step);

// When a branch is taken.
struct Test {
  enum Kind : uint8_t {
    always,
    call,  // always, and it sets the link register
    by_flags,
    by_value,  // cbz or cbnz: `flags` is eq if the register must be zero, and otherwise ne
    by_bit,    // tbz or tbnz: the same for one of its bits
  };

  Kind kind = always;
  Flags flags = Flags::eq;
  Register reg = Register::none;
  uint8_t size = 8;
  uint8_t bit = 0;
};

constexpr Test negated(Test test) {
  test.flags = negated(test.flags);
  return test;
}

constexpr int64_t stores_in_inner_domain = 0b1010;  // the `ishst` of a dmb

// For add, sub, cmp and cmn: 12 bits, which may be shifted left by 12.
constexpr bool is_arithmetic_immediate(int64_t number) { return (number & ~0xFFF) == 0 || (number & ~0xFFF000) == 0; }
// For and, orr, eor and tst on a register of this size: a repeated, rotated run of ones.
bool is_logical_immediate(int64_t number, uint32_t size);
// How many of the 16-bit pieces of a register are not zero. movz sets one, and each movk another.
constexpr int pieces_of(int64_t number, uint32_t size) {
  int count = 0;
  for (uint32_t bit = 0; bit < 8 * size; bit += 16) count += uint16_t(number >> bit) != 0;
  return count;
}
// For fmov.
bool is_real_immediate(int64_t bits);

}  // namespace c0n::arm64
