// The AArch64 back end, as the driver sees it. It asks for ARMv8.1, whose atomics are single instructions.
#pragma once

#include <optional>
#include <string>

#include "ir/target.h"
#include "regalloc/compile.h"
#include "support/sources.h"
#include "support/target.h"

namespace c0n::arm64 {

ir::Target describe_target();

// Finishes, compiles and then discards the bodies of Module::emission_order. The program holds views of the module's
// names and strings.
object::Program generate(ir::Pipeline& pipeline, Target target, const regalloc::Options& options);

// The program's bytes in assembler syntax, between the source lines they came from. Nothing if Capstone cannot be
// loaded.
std::optional<std::string> listing(const object::Program& program, const Sources& sources);

}  // namespace c0n::arm64
