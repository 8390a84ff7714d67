// The protocol's ways of naming a file and a place in it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/sources.h"

namespace c0n::lsp {

// Both count from 0, and a character is a unit of UTF-16.
struct Position {
  uint32_t line = 0;
  uint32_t character = 0;
};

// A position past the end of its line, or of the text, stands for that end.
uint32_t offset_of(std::string_view text, Position position);
Position position_of(const Sources& sources, Location location);

// A URI that names no file, such as that of a new buffer, is its own path.
std::string path_of(std::string_view uri);
std::string uri_of(std::string_view path);

}  // namespace c0n::lsp
