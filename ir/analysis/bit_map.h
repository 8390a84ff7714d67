// An i32 whose every bit is an exclusive or of bits of some unknown i32s, and perhaps of 1. Shifts, masks and the
// steps of a checksum keep a value in that form.
#pragma once

#include <array>
#include <optional>

#include "ir/instruction.h"

namespace c0n::ir {

struct BitMap {
  static constexpr uint32_t most_unknowns = 2;

  uint32_t constant = 0;
  // For each bit of each unknown, the bits that it flips.
  std::array<uint32_t, 32 * most_unknowns> flips{};

  static BitMap of_unknown(uint32_t number);
  bool is_constant() const;
  // The bits that may be set.
  uint32_t support() const;
};

// Of an instruction on scalar i32s whose operands have these maps. Nothing if its result need not have one.
std::optional<BitMap> map_bits(const Instruction& instruction, const BitMap& a, const BitMap& b, const BitMap& c);

}  // namespace c0n::ir
