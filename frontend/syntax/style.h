// -w: warnings about how a file is laid out.
#pragma once

#include "frontend/tree/program.h"

namespace c0n::frontend {

// Warns of tabs, long lines, and statements that are indented against the structure. The file has parsed.
void check_style(Program& program, const Unit& unit);

}  // namespace c0n::frontend
