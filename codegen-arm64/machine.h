// What selection and emission agree on: the registers, the conventions, and the meaning of a machine instruction.
//
// A machine instruction stands for a few Steps, which selection spells out in full with stand-ins for the registers.
// They lie in a list of their own: `immediate` is the first and `variant` their count. `size` counts the results among
// the operands, and `opcode` is a Form that says what else emission has to do.
#pragma once

#include <vector>

#include "codegen-arm64/instruction.h"
#include "regalloc/machine.h"
#include "regalloc/select/convention.h"

namespace c0n::arm64 {

// Never allocated. A linker's stubs overwrite the first two, and Apple reserves x18.
constexpr Register scratch = x(16);
constexpr Register address_scratch = x(17);  // for offsets that are out of reach
constexpr Register thread_register = x(28);
constexpr Register frame_pointer = x(29);
constexpr Register link_register = x(30);
constexpr Register scratch_vector = v(31);

inline constexpr Register general_arguments[] = {x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)};
inline constexpr Register vector_arguments[] = {v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)};

// v8 to v15 are left alone: a callee keeps only their lower halves, and 23 others are enough.
constexpr regalloc::Convention make_convention(bool is_apple) {
  return {.registers = {.allocatable = RegisterSet::between(x(0), x(15)) | RegisterSet::between(x(19), x(27)) |
                                       RegisterSet::between(v(0), v(7)) | RegisterSet::between(v(16), v(30)),
                        .callee_saved = RegisterSet::between(x(19), x(27))},
          .general_arguments = general_arguments,
          .vector_arguments = vector_arguments,
          .general_result = x(0),
          .vector_result = v(0),
          .record = x(8),
          .packs_stack_arguments = is_apple,
          .variadic_on_stack = is_apple};
}
inline constexpr regalloc::Convention aapcs64 = make_convention(false);
inline constexpr regalloc::Convention apple_arm64 = make_convention(true);

// The stand-ins. The first two are bases within the frame, whose layout is not known until after allocation.
constexpr Register stack_objects{uint8_t(sp) + 1};
constexpr Register stack_parameters{uint8_t(sp) + 2};
constexpr uint8_t first_result = 96;
constexpr uint8_t first_use = 128;

enum class Form : uint8_t {
  plain = uint8_t(regalloc::CommonOpcode::count),
  // These end with a branch, whose Test is in the list of tests at `displacement`.
  branch,
  check,              // which fails unless the test holds; `shape` is 1 if its comparison has the IR's operands swapped
  check_if_negative,  // a check whose steps wait in a rare path, which is taken only if its first use is negative

  // These have one step, whose arguments are not quite those of its mnemonic.
  address,     // result, address
  accumulate,  // result, sum so far, the two factors
  blend,       // result, mask, if set, if clear
  allocate,    // result, the index of the run, the size
  clear,       // address, a number of bytes that is a multiple of 16
};

// Selection adds to these, and emission empties them.
struct Script {
  std::vector<Step> steps;
  std::vector<Test> tests;
};

}  // namespace c0n::arm64
