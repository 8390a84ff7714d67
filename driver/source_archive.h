// cc0's .o0 and .o1 "object files", which courses hand out: a gzipped tar archive of one source file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/diagnostics.h"

namespace c0n::driver {

bool is_source_archive(std::string_view path);

// The source's text. Nothing is extracted to the disk, and the member's name is never used as a path.
std::optional<std::string> unpack_source(const std::string& path, Diagnostics& diagnostics);

// The same source always gives the same bytes.
std::string pack_source(std::string_view name, std::string_view text);

// The lines from each that says "Interface" up to the next that says "End".
std::string interface_of(std::string_view text);

}  // namespace c0n::driver
