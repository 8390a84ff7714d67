// The passes, one to a file. Each says whether it may have changed the function.
#pragma once

#include "ir/opt/context.h"

namespace c0n::ir {

bool simplify(Context& context);
bool simplify_branches(Context& context);
bool remove_dead_code(Context& context);

bool inline_calls(Context& context);
bool inline_recursion(Context& context);
uint32_t code_size(const Function& function);

RuntimeFunctions declare_runtime_functions(Module& module);
bool lower(Context& context);
bool lay_out(Context& context);

}  // namespace c0n::ir
