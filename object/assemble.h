// Joins a back end's functions and data into one relocatable unit.
#pragma once

#include "object/unit.h"
#include "support/sources.h"

namespace c0n::object {

struct AssemblyOptions {
  Target target;
  CpuLevel cpu;  // checked when the program starts
  const DebugInfo& debug_info;
};

// The unit's only global definitions are the three of runtime/abi.h, so no name in the program can clash with C's.
Unit assemble(const Program& program, const Sources& sources, const AssemblyOptions& options);

}  // namespace c0n::object
