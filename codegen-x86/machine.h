// What selection and emission agree on: the registers, the convention, and the meaning of a machine instruction.
//
// An instruction's `variant` is a Mnemonic, and its `opcode` is a Form that says how to wrap it. Its arguments, in
// Intel order, are its operands, then the address that `shape` describes, then the immediate if it has one. The base
// and the index are the last operands. The first argument has `size` bytes and the others `source_size`.
#pragma once

#include "regalloc/machine.h"
#include "regalloc/select/convention.h"
#include "support/target.h"

namespace c0n::x86 {

using regalloc::Register;
using regalloc::RegisterSet;

constexpr Register rax{0}, rcx{1}, rdx{2}, rbx{3}, rsp{4}, rbp{5}, rsi{6}, rdi{7};
constexpr Register r8{8}, r9{9}, r10{10}, r11{11}, r12{12}, r15{15};
constexpr Register xmm(uint32_t number) { return regalloc::vector_register(number); }
// For moves between slots, and within the sequences that some forms stand for.
constexpr Register scratch_vector = xmm(15);

inline constexpr Register general_arguments[] = {rdi, rsi, rdx, rcx, r8, r9};
inline constexpr Register vector_arguments[] = {xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)};
constexpr regalloc::Convention convention_with(RegisterSet vectors) {
  return {
      .registers = {.allocatable = (RegisterSet::between(rax, r15) - rsp) | (vectors - scratch_vector),
                    .callee_saved = RegisterSet::between(r12, r15) | rbx | rbp},
      .general_arguments = general_arguments,
      .vector_arguments = vector_arguments,
      .general_result = rax,
      .vector_result = xmm(0),
      .record = r10,
  };
}
inline constexpr regalloc::Convention system_v = convention_with(RegisterSet::between(xmm(0), xmm(15)));
inline constexpr regalloc::Convention system_v_with_avx512 = convention_with(RegisterSet::between(xmm(0), xmm(31)));
constexpr const regalloc::Convention& convention_for(CpuLevel cpu) {
  return cpu >= CpuLevel::v4 ? system_v_with_avx512 : system_v;
}

// AVX-512's mask registers are handed out by selection, within one block: no move touches them. The first three are a
// stack on which formulas are evaluated, and the others hold masks that have several uses.
constexpr uint8_t first_mask = 1;
constexpr uint8_t first_held_mask = 4;
constexpr uint8_t mask_count = 8;

enum class Mnemonic : uint16_t {
#define X86(name, id) name,
#define SSE(name, id, vex_id) name,
#define AVX(name, id, vex_id, evex_id) name,
#include "codegen-x86/mnemonics.def"
#undef X86
#undef SSE
#undef AVX
};

// Numbered as in the encoding, so that flipping the lowest bit negates one. The last two take the parity flag into
// account, for the equality of doubles.
enum class Flags : uint8_t {
  o,
  no,
  b,
  ae,
  e,
  ne,
  be,
  a,
  s,
  ns,
  p,
  np,
  l,
  ge,
  le,
  g,
  ordered_equal,
  unordered_or_unequal
};

constexpr Flags negated(Flags flags) { return Flags(uint8_t(flags) ^ 1); }

enum class Form : uint8_t {
  plain = uint8_t(regalloc::CommonOpcode::count),  // the mnemonic with all its arguments
  store,                                           // the same, but the address is the first argument
  tied,           // result, first, rest: the mnemonic changes the result in place, once it holds a copy of the first
  commutative,    // the same, for a mnemonic whose two inputs may change places
  either_order,   // `plain` with two inputs that may change places, so that either may be folded
  shift,          // the same as `tied`, with the count in cl
  merging,        // result, source, rest: a scalar double operation that would keep the result's upper half
  clearing,       // the same, where the source is of another kind and so the result is cleared first
  divide,         // results, dividend, divisor
  wide_multiply,  // the upper half, first, second
  truncate,       // result, double: saturates

  // These end with the two arguments of a comparison, which the mnemonic makes and `condition` tests.
  branch,
  check,
  set,     // result
  select,  // result, if true, if false
  count,   // result, addend: adds 1 if the test holds, which is one that the carry flag can make

  // These name a mask register in `condition`.
  to_mask,        // `plain`, with the mask as one more first argument
  from_mask,      // `plain`, with the mask as one more last argument
  combine_masks,  // no operands: the mask is made from those in `scale` and, unless that is 0, `immediate`
  masked,         // `plain`, in the lanes that the mask selects
  zero_masked,    // the same, and the other lanes become zero
  masked_store,   // `store`, in the lanes that the mask selects
  gather,         // result, base, vector of indices, with `scale` and `displacement`; uses up the stack of masks

  table_jump,        // scratch, table, start of the function, index
  allocate,          // result, scratch; `immediate` is the index of the run and `displacement` the size
  clear_object,      // the address; `immediate` is the number of words
  atomic,            // result, operand, the address: the mnemonic exchanges the result with memory
  compare_exchange,  // result, expected, new, the address
};

// The bits of Instruction::shape.
enum Shape : uint8_t {
  has_immediate = 1 << 0,
  has_index = 1 << 1,
  // At most one of these gives the address a base.
  from_register = 1 << 2,
  from_nothing = 2 << 2,
  from_outgoing = 3 << 2,
  from_objects = 4 << 2,
  from_incoming = 5 << 2,
  from_thread = 6 << 2,
  base_mask = 7 << 2,
  is_swapped = 1 << 5,  // a comparison has its arguments the other way round than the IR
};

}  // namespace c0n::x86
