// Writes the vector loops of a plan in front of its loop, with the tests that lead into them.
#pragma once

#include "ir/opt/vector/plan.h"

namespace c0n::ir {

void emit_vector_loop(const LoopView& view, const VectorPlan& plan);

}  // namespace c0n::ir
