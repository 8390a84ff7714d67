// What gdb, perf and valgrind read: call frame information, and DWARF 4 with line tables and functions.
#pragma once

#include <span>

#include "object/unit.h"
#include "support/sources.h"

namespace c0n::object {

// `starts` holds each function's offset in the unit's text.
void add_dwarf(Unit& unit, const Program& program, std::span<const uint32_t> starts, const Sources& sources);

}  // namespace c0n::object
