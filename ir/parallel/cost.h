// What a loop's body costs, where its code alone tells.
#pragma once

#include <optional>

#include "ir/module.h"

namespace c0n::ir {

// In instructions of unoptimised SSA, calls included, if that is at most `limit`. Nothing if it is more, or if the
// function may loop, call what is not known, or use the runtime for more than a small object.
std::optional<uint32_t> bounded_cost(const Module& module, FunctionId function, uint32_t limit);

}  // namespace c0n::ir
