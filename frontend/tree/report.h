// Wording a diagnostic from a pattern and the names, types and numbers that it mentions. Call sites stay small, which
// matters because most of them sit in recursive functions on the hot path.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "frontend/tree/ids.h"
#include "frontend/tree/token.h"
#include "support/diagnostics.h"

namespace c0n::frontend {

class Program;

class Argument {
public:
  Argument(std::string_view text) : text_(text.data()), number_(text.size()) {}
  Argument(const std::string& text) : Argument(std::string_view(text)) {}
  Argument(const char* text) : Argument(std::string_view(text)) {}
  Argument(Token token) : Argument(spelling(token)) {}
  Argument(Name name) : number_(index_of(name)), kind_(Kind::name) {}
  Argument(Type type) : number_(index_of(type)), kind_(Kind::type) {}
  Argument(uint32_t number) : number_(number), kind_(Kind::number) {}

  bool is_error_type() const { return kind_ == Kind::type && Type(number_) == Type::error; }
  std::string text(const Program& program) const;

private:
  enum class Kind : uint8_t { text, name, type, number };

  const char* text_ = nullptr;
  uint32_t number_;
  Kind kind_ = Kind::text;
};

using Arguments = std::initializer_list<Argument>;

// Replaces each "{}" in the pattern with the next argument.
std::string word(const Program& program, std::string_view pattern, Arguments arguments);

// The diagnostic just made, for adding to it. An empty Report ignores additions.
class Report {
public:
  Report() = default;
  Report(const Program& program, Diagnostic& diagnostic) : program_(&program), diagnostic_(&diagnostic) {}

  explicit operator bool() const { return diagnostic_ != nullptr; }
  Span span() const { return diagnostic_->span; }
  // A note about no place is left out.
  [[gnu::cold]] Report note(Span span, std::string_view pattern, Arguments arguments = {}) const;
  [[gnu::cold]] Report hint(std::string_view pattern, Arguments arguments = {}) const;

private:
  const Program* program_ = nullptr;
  Diagnostic* diagnostic_ = nullptr;
};

}  // namespace c0n::frontend
