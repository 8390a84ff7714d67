// Hands the optimiser what the proof knows: an array that a body alone uses, and that is apart from all else the body
// touches, gets a memory class of its own there. That class says nothing outside the body, which is safe because only a
// body with an inner loop gets one. Such a body runs only inside a call of the scheduler, and nothing moves across
// that.
#pragma once

#include "ir/proof/entry_test.h"

namespace c0n::ir::proof {

// Where the facts depend on the entry test they cost a copy of the body, so they must be of some use.
void keep_useful_separations(const Module& module, Survey& survey, const Construct& construct, Plan& plan);

// The loop as it was stays, for the other outcomes of the test.
void separate(Module& module, const Construct& construct, const Plan& plan, Value outcome);

}  // namespace c0n::ir::proof
