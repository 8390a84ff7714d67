// Errors and warnings as data: a message about a span, the other places involved, and hints. Stages only collect
// them; the driver decides how they are shown.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/sources.h"

namespace c0n {

enum class Severity : uint8_t { error, warning };

struct Note {
  Span span;
  std::string message;
};

struct Diagnostic {
  Severity severity = Severity::error;
  Span span;  // may be empty, or have no place at all
  std::string message;
  std::vector<Note> notes;
  std::vector<std::string> hints;

  Diagnostic& note(Span where, std::string_view text);
  Diagnostic& hint(std::string_view text);
};

// Replaces each "{}" in the pattern with the next argument.
std::string fill(std::string_view pattern, std::initializer_list<std::string_view> arguments);

class Diagnostics {
public:
  // Errors past this many are counted and dropped, and so are warnings.
  static constexpr uint32_t max_kept = 20;

  // The reference is good until the next diagnostic is added.
  Diagnostic& error(Span span, std::string_view message) { return add(Severity::error, span, message); }
  Diagnostic& warning(Span span, std::string_view message) { return add(Severity::warning, span, message); }
  // For stages that know only where a construct starts: the word there is underlined.
  Diagnostic& error(Location at, std::string_view message) { return error(Span{at, at}, message); }
  Diagnostic& warning(Location at, std::string_view message) { return warning(Span{at, at}, message); }

  uint32_t error_count() const { return error_count_; }
  bool has_errors() const { return error_count_ > 0; }
  const std::vector<Diagnostic>& all() const { return kept_; }
  // Those added since all() had `count`, for adding notes to them.
  std::span<Diagnostic> since(size_t count) { return std::span(kept_).subspan(count); }

  // Puts them in the order of the text.
  void sort_since(size_t count);

  // Every diagnostic as `file:line:column: error: message`, with its source line underlined.
  std::string render(const Sources& sources, bool colour) const;

private:
  Diagnostic& add(Severity severity, Span span, std::string_view message);

  std::vector<Diagnostic> kept_;
  Diagnostic dropped_;
  uint32_t error_count_ = 0;
  uint32_t warning_count_ = 0;
};

}  // namespace c0n
