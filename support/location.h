#pragma once

#include <cstdint>

namespace c0n {

// A byte of the program's text. All files of a compile share one range of offsets, which Sources maps back.
enum class Location : uint32_t { none = 0 };

}  // namespace c0n
