// Joins a back end's functions and data into one relocatable unit.
#pragma once

#include "object/unit.h"
#include "support/sources.h"

namespace c0n::object {

struct AssemblyOptions {
  Target target = Target::x86_64_linux;
  CpuLevel cpu = CpuLevel::v2;  // checked when the program starts
  bool debug = false;           // DWARF line and unwind tables, in ELF
};

// The unit's only global definitions are the three of runtime/abi.h, so no name in the program can clash with C's.
Unit assemble(const Program& program, const Sources& sources, const AssemblyOptions& options);

}  // namespace c0n::object
