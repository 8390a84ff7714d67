// Makes a program that runs its loops and spawns in order, and tells the runtime's race detector of each fork, join,
// lock and access on the way.
// Needs:  unoptimised SSA, after the proof.
// Leaves: no spawn or sync, and no loop that may be split. Regions stay as they are.
// Cost:   linear.
#pragma once

#include "ir/module.h"
#include "support/sources.h"

namespace c0n::ir {

void add_race_checks(Module& module, const Sources& sources);

}  // namespace c0n::ir
