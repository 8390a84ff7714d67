// What the writer of an unknown name may have meant.
#pragma once

#include <string_view>
#include <vector>

#include "frontend/tree/program.h"

namespace c0n::frontend {

// Finds the candidate nearest in spelling to a word, if any is near enough.
class NearestWord {
public:
  explicit NearestWord(std::string_view word);
  void consider(std::string_view candidate);
  // Whether there was one to suggest.
  bool suggest(Report report) const;

private:
  std::string_view word_;
  std::string_view best_;
  size_t best_distance_;
};

enum class Wanted : uint8_t { type, value, function };

// Adds the most likely fix for an unknown name: a missing #use, a habit from C, a later standard, or a misspelling.
[[gnu::cold]] void explain_unknown_name(const Program& program, View view, Name name, Wanted wanted, Report report);

// Adds the two ways to get a later standard.
[[gnu::cold]] void explain_standard(Standard needed, Report report);

}  // namespace c0n::frontend
