// Proves that each `parallel for` does what the plain loop would, or refuses it. docs/proof.md has the argument.
// Needs:  the front end's SSA, untouched.
// Leaves: an entry test in front of each loop whose safety depends on what only run time knows.
// Cost:   for each loop, and each caller that passes it functions: linear in the code that its body reaches, and
//         quadratic in the different ways in which that code uses one class of memory, up to a limit.
#pragma once

#include "ir/module.h"
#include "ir/pipeline.h"
#include "support/diagnostics.h"

namespace c0n::ir {

// None of these changes a verdict.
struct ProofOptions {
  bool optimise = true;   // tell the optimiser which arrays are apart
  bool explain = false;   // give a remark for each loop
  bool says_why = false;  // a test that does not pass says so at run time
  bool checks_races = false;
};

std::vector<Remark> prove_parallel_loops(Module& module, const ProofOptions& options, Diagnostics& diagnostics);

}  // namespace c0n::ir
