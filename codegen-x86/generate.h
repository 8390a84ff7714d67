// The x86-64 back end, as the driver sees it.
#pragma once

#include <optional>
#include <string>

#include "ir/target.h"
#include "regalloc/compile.h"
#include "support/sources.h"
#include "support/target.h"

namespace c0n::x86 {

ir::Target describe_target(CpuLevel cpu);

// Finishes, compiles and then discards the bodies of Module::emission_order. The program holds views of the module's
// names and strings.
object::Program generate(ir::Pipeline& pipeline, Cpu cpu, const regalloc::Options& options);

// The program's bytes in Intel syntax, between the source lines they came from. Nothing if Zydis cannot be loaded.
std::optional<std::string> listing(const object::Program& program, const Sources& sources);

}  // namespace c0n::x86
