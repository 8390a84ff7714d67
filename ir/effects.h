// What running a piece of code may do besides computing its value and failing.
#pragma once

#include "ir/instruction.h"

namespace c0n::ir {

// Memory classes that share a bit count as one, which is merely cautious.
using ClassSet = uint64_t;

constexpr ClassSet all_classes = ~ClassSet(0);

constexpr ClassSet class_set(MemoryClass memory) {
  return memory == MemoryClass::immutable ? 0 : ClassSet(1) << (uint32_t(memory) % 64);
}

struct Effects {
  ClassSet reads = 0;
  ClassSet writes = 0;
  bool prints = false;
  bool uses_system = false;  // input, files, the clock, locks or threads

  static constexpr Effects anything() { return {all_classes, all_classes, true, true}; }

  void operator|=(const Effects& other) {
    reads |= other.reads;
    writes |= other.writes;
    prints |= other.prints;
    uses_system |= other.uses_system;
  }
  bool operator==(const Effects&) const = default;
  bool changes_nothing() const { return writes == 0 && !prints && !uses_system; }
};

}  // namespace c0n::ir
