// Proves an allocation right by running it on symbols. It shares no analysis with the allocator.
//
// It tracks which values each register and slot is sure to hold, through moves, clobbers, phis and the end of the
// frame, until nothing changes. Then:
//   - each use finds its value in its place, and a fixed operand has its register;
//   - no result shares a register with a lasting operand, and at most one operand is folded;
//   - slots and callee-saved registers are touched, and calls made, only while the frame exists.
#pragma once

#include <string>

#include "regalloc/machine.h"

namespace c0n::regalloc {

// `selected` is the operand pool as it was before allocation. Gives the first fault, or an empty string.
std::string check_allocation(const Function& function, std::span<const Operand> selected,
                             const RegisterFile& registers);

}  // namespace c0n::regalloc
