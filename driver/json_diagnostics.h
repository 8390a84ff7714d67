// --diagnostics=json, whose format is in docs/editors.md.
#pragma once

#include <string>

#include "support/diagnostics.h"

namespace c0n::driver {

// One array, on one line.
std::string diagnostics_as_json(const Diagnostics& diagnostics, const Sources& sources);

}  // namespace c0n::driver
