// Paths and input files.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "support/diagnostics.h"

namespace c0n::driver {

inline std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// With its dot, or empty.
inline std::string_view extension_of(std::string_view path) {
  std::string_view name = file_name(path);
  size_t dot = name.rfind('.');
  return dot == name.npos ? "" : name.substr(dot);
}

inline std::string with_extension(std::string_view path, std::string_view extension) {
  return std::string(path.substr(0, path.size() - extension_of(path).size())).append(extension);
}

inline std::optional<std::string> read_input(const std::string& path, Diagnostics& diagnostics) {
  std::string bytes;
  int error = read_file(path, bytes);
  if (error == 0) return bytes;
  diagnostics.error(Span{}, fill("cannot read '{}': {}", {path, std::strerror(error)}));
  return std::nullopt;
}

}  // namespace c0n::driver
