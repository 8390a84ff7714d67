// All that the optimiser knows of a processor.
#pragma once

#include <cstdint>

namespace c0n::ir {

struct Target {
  uint32_t vector_bytes = 0;  // of the widest vector worth using; 0 for none
  uint32_t vector_registers = 0;
  uint32_t general_registers = 0;  // that the allocator may hand out
  bool divide_traps = false;       // on a zero divisor and on overflow, so that no check is needed
  bool fast_divide = false;        // so that preparing a reciprocal for an invariant divisor does not pay
  bool masked_access = false;      // it has cheap masked accesses, and the ops that ops.def marks `wide`
  bool multiplies_long_lanes = false;
  bool index_with_offset = true;  // one access can add both to its base
};

}  // namespace c0n::ir
