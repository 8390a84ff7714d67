// Checks the invariants of the IR:
// - each block is a well-linked list: openers, then other instructions, then exactly one terminator;
// - predecessors and successors mirror each other, hold no block twice, and suit the terminator;
// - the graph is reducible, and nothing leads to the entry block;
// - a phi has one operand per predecessor;
// - in reachable code, each definition dominates its uses;
// - operands have the types that their op, or their callee, asks for;
// - once the function has a layout, no `high` op and no critical edge is left.
#pragma once

#include <optional>
#include <string>

#include "ir/module.h"

namespace c0n::ir {

// Describes the first fault, if there is one.
std::optional<std::string> verify(const Module& module, const Function& function);

}  // namespace c0n::ir
