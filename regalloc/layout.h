// Puts the allocated blocks in the order to emit them.
#pragma once

#include "regalloc/machine.h"

namespace c0n::regalloc {

// Sets Function::layout and each block's `destination`. Blocks that only jump on are left out, and unlikely and cold
// ones go last. Moves on a loop's backward edge go in front of its header, so that an iteration takes just one jump.
void lay_out_blocks(Function& function);

}  // namespace c0n::regalloc
