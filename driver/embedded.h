// The libraries and runtimes that c0n carries inside itself, so that it needs no other file.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "frontend/frontend.h"
#include "support/target.h"

namespace c0n::driver {

std::vector<frontend::Library> embedded_libraries();

struct EmbeddedRuntime {
  std::string_view core_image;
  std::string_view full_image;
  std::string_view object;
};

// Nothing if c0n was built without that target.
std::optional<EmbeddedRuntime> embedded_runtime(Target target);

}  // namespace c0n::driver
