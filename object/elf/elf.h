// ELF for x86-64 and AArch64 Linux.
#pragma once

#include <optional>

#include "object/executable.h"

namespace c0n::object::elf {

// Both move the bytes out of their argument.
FileImage write_object(Unit& unit);
FileImage write_executable(Executable& executable);

// Adds a relocatable object's sections and symbols to the unit. Gives what is wrong with it, or nothing.
// Names point into the file, here and below.
std::string read_object(std::string_view file, Unit& unit);

// Fails unless the file is a sound shared library for the target. The name is empty if the file states none.
std::optional<Library> read_library(std::string_view file, Target target);

}  // namespace c0n::object::elf
