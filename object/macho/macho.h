// Mach-O for arm64 macOS.
#pragma once

#include "object/executable.h"

namespace c0n::object::macho {

// Both move the bytes out of their argument. The signature identifies the program by `name`.
FileImage write_object(Unit& unit);
FileImage write_executable(Executable& executable, std::string_view name);

// Adds a relocatable object's sections and symbols to the unit. Gives what is wrong with it, or nothing.
// Names point into the file.
std::string read_object(std::string_view file, Unit& unit);

}  // namespace c0n::object::macho
