// The built-in linker, and the choice between the two file formats.
#pragma once

#include <optional>
#include <span>

#include "object/library.h"
#include "object/runtime_image.h"
#include "object/unit.h"
#include "support/diagnostics.h"

namespace c0n::object {

struct LinkInputs {
  RuntimeImage core_runtime;
  RuntimeImage full_runtime;  // with the optional pieces; used only if the program needs one
  std::span<const Library> libraries;
  std::string_view output_name;  // Mach-O signs it
};

// An import is looked for in the runtime, then in the libraries, then in the target's C library. One that none of
// them defines is an error at its declaration. The file borrows from the runtime image.
std::optional<FileImage> link_executable(Unit program, const LinkInputs& inputs, Diagnostics& diagnostics);

void report_undefined(const UnitSymbol& symbol, Target target, Diagnostics& diagnostics);
// For a function that clang is to link, with no libraries named.
void warn_if_undefined(std::string_view name, Location location, const RuntimeImage& runtime, Diagnostics& diagnostics);

FileImage write_object(Unit unit);

}  // namespace c0n::object
