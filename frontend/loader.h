// Finds the program's files and libraries, and feeds each once, in order, through the parser to the checker.
#pragma once

#include <string>
#include <unordered_set>

#include "frontend/check/checker.h"

namespace c0n::frontend {

class Loader {
public:
  Loader(Program& program, Checker& checker, Result& result) : program_(program), checker_(checker), result_(result) {}

  // The -l libraries, then the inputs.
  void load_all();

private:
  // `use` is the place of the directive that asks, if one does.
  bool load_library(std::string_view name, Span use);
  bool load_embedded_library(std::string_view name);
  std::string find_on_path(std::string_view name, std::initializer_list<const char*> extensions) const;
  void report_unknown_library(std::string_view name, Span use);
  void load_file(const std::string& path, const std::optional<std::string>& text, Unit unit, Span use);
  void read_source(const std::string& path, const std::optional<std::string>& text, Unit unit, Span use);
  bool choose_standard(const std::string& path, Unit& unit, Span use);
  bool is_plain_text(const std::string& path, std::string_view text, Span use);
  void read_unit(const Unit& unit);
  void follow_use(const Declaration& declaration, const Unit& from);
  Report fail(Span use, std::string_view pattern, Arguments arguments);

  Program& program_;
  Checker& checker_;
  Result& result_;
  std::unordered_set<std::string> loaded_;  // normalised paths, and libraries as "<name>"
  uint32_t depth_ = 0;
};

// Loads and checks everything, which leaves the program ready for lowering unless it has errors.
void read_program(Program& program, Result& result);

}  // namespace c0n::frontend
