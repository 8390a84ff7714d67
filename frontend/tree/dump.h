// --dump-ast
#pragma once

#include "frontend/tree/declaration.h"

namespace c0n::frontend {

// Appends a declaration as the parser made it to Program::ast: one node a line, children indented.
void dump(Program& program, const Declaration& declaration);

}  // namespace c0n::frontend
