// Reads the printer's text. Names of values and blocks are free, and `;` starts a comment.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/module.h"

namespace c0n::ir {

struct ParseError {
  uint32_t offset;  // into the text
  std::string message;
};

// Fills an empty module and verifies it. The function named main, if any, becomes Module::main.
std::optional<ParseError> parse(std::string_view text, Module& module);

}  // namespace c0n::ir
