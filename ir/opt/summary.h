// Fills in what callers learn about a function without looking at its body.
#pragma once

#include "ir/opt/context.h"

namespace c0n::ir {

// Starts a summary for each function, with the part that flows down from its callers.
void start_summaries(Program& program);

// Completes the summary of a function that has been prepared.
void summarise(Context& context);

// In instructions that cost something.
uint32_t code_size(const Function& function);

}  // namespace c0n::ir
