// DWARF 4, for debuggers and profilers. The whole program is one compilation unit, so the tables need few relocations.
#pragma once

#include <span>

#include "object/unit.h"
#include "support/sources.h"

namespace c0n::object::dwarf {

// What is to be described.
struct Subject {
  const Program& program;
  std::span<const uint32_t> starts;  // each function's offset in the text
  const Sources& sources;
  const DebugInfo& debug_info;
  Symbol text;  // a label at the start of the text
};

void add_call_frames(Unit& unit, const Subject& subject);
// .eh_frame_hdr, the sorted table through which perf and libgcc search the call frames. It lies right after them.
uint32_t index_size(std::string_view call_frames);
Bytes index_call_frames(std::string_view relocated);
void add_lines(Unit& unit, const Subject& subject);
void add_entries(Unit& unit, const Subject& subject);

// c0n's libraries have no files for a debugger to show. So it is told nothing of a function that is all theirs, and
// steps over it, and what is inlined from them counts as the line that called it.
bool is_described(const FunctionCode& function, const Subject& subject);
LineRow users_row(const FunctionCode& function, LineRow row, const Sources& sources);

// Where the function's first statement starts.
uint32_t prologue_size(const FunctionCode& function, const Program& program);

// The distance from sp at a function's first instruction to the canonical frame address.
constexpr uint32_t pushed_by_call(Target target) { return target == Target::x86_64_linux ? 8 : 0; }

}  // namespace c0n::object::dwarf
