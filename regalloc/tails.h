// Replaces jumps in loops by copies of the code that they lead to.
#pragma once

#include "regalloc/machine.h"

namespace c0n::regalloc {

// Follows lay_out_blocks. Each arm of a loop gets the test that ends an iteration, which saves it a taken jump, and
// each case of an interpreter gets the dispatch, so that the processor predicts the next case from the present one. A
// copy is a new block over the same instructions and moves. It lists no predecessors, and is listed as none.
void copy_tails(Function& function);

}  // namespace c0n::regalloc
