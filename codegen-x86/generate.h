// The x86-64 back end, as the driver sees it.
#pragma once

#include <optional>
#include <string>

#include "ir/module.h"
#include "ir/target.h"
#include "object/code.h"
#include "support/sources.h"
#include "support/target.h"

namespace c0n::x86 {

struct Options {
  CpuLevel cpu = CpuLevel::v3;
  bool optimise = true;
  bool verify = false;  // check each allocation and each encoding; a fault is an internal error
};

ir::Target describe_target(CpuLevel cpu);

// Compiles Module::emission_order. The program holds views of the module's names and strings.
object::Program generate(const ir::Module& module, const Options& options);

// The program's bytes in Intel syntax, between the source lines they came from. Nothing if Zydis cannot be loaded.
std::optional<std::string> listing(const object::Program& program, const Sources& sources);

}  // namespace c0n::x86
