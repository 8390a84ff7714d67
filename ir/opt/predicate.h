#pragma once

#include "ir/opt/context.h"

namespace c0n::ir {

// Whether the function chooses between two calls of itself that merge_descents will make one.
bool has_descent(Context& context);

}  // namespace c0n::ir
