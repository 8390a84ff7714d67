// Answers an editor's questions about a program: what a word means, and which words could stand in its place.
//
// The checker keeps no record for this. The answers come from the spans in the finished tree, so a compile pays
// nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/frontend.h"

namespace c0n::frontend {

struct Meaning {
  enum class Kind : uint8_t { variable, constant, function, type, field, keyword };

  Kind kind;
  std::string name;
  std::string summary{};  // its declaration, in the spelling of the file that asks
  Span declared{};
};

struct Answer {
  Span word;
  std::optional<Meaning> meaning;
  std::string_view contracts;  // of a function, as they are written
  std::vector<Meaning> candidates;
};

// About the word that touches a byte of the last input. The program may have errors, also in that very statement.
Answer query(Options options, uint32_t offset, Sources& sources);

}  // namespace c0n::frontend
