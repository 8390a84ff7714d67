// Hints for unknown names. All of this runs only after an error, and only for errors that will be shown.
#include "frontend/tree/suggestions.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace c0n::frontend {
namespace {

constexpr size_t longest_word = 64;

struct Habit {
  std::string_view name;
  std::string_view hint;
};

constexpr Habit habits[] = {
    {"float", "there is no 'float'; .c0n files have 'double'"},
    {"unsigned", "every integer is signed; write 'int'"},
    {"short", "write 'int', which has 32 bits"},
    {"size_t", "sizes and indices are of type 'int'"},
    {"boolean", "write 'bool'"},
    {"static", "there is no 'static'; leave it out"},
    {"null", "the null pointer is written 'NULL'"},
    {"nullptr", "the null pointer is written 'NULL'"},
    {"None", "the null pointer is written 'NULL'"},
    {"malloc", "use 'alloc(T)' for one value, or 'alloc_array(T, n)' for an array"},
    {"calloc", "use 'alloc_array(T, n)', which also gives zeros"},
    {"free", "memory is garbage collected, so there is nothing to free"},
    {"strlen", "use 'string_length' from <string>"},
    {"strcmp", "use 'string_equal' or 'string_compare' from <string>"},
    {"scanf", "use 'readline' from <conio>, then <parse>"},
    {"exit", "return from 'main', or stop with 'error(\"message\")'"},
    {"INT_MAX", "use 'int_max()' from <util>"},
    {"INT_MIN", "use 'int_min()' from <util>"},
    {"result", "a function's result is written '\\result', in its @ensures"},
    {"length", "an array's length is written '\\length(A)'"},
    {"len", "an array's length is written '\\length(A)'"},
};

// Counts insertions, deletions, replacements and swaps of neighbours. Case makes no difference.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::array<std::array<uint8_t, longest_word + 1>, longest_word + 1> cost;
  for (size_t i = 0; i <= a.size(); ++i) cost[i][0] = i;
  for (size_t j = 0; j <= b.size(); ++j) cost[0][j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    for (size_t j = 1; j <= b.size(); ++j) {
      int best = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) best = std::min(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  }
  return cost[a.size()][b.size()];
}

// Finds a declaration in text that has not been parsed: an unindented line on which the name follows a type or `fn`
// and is followed by `(` or `<`, or ends a typedef.
size_t find_declaration(std::string_view text, std::string_view name) {
  constexpr size_t longest_head = 200;
  for (size_t at = text.find(name, 1); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const std::string_view before = text.substr(at - std::min(at, longest_head), std::min(at, longest_head));
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const char after = text.data()[at + name.size()];
    if (line.empty() || !is_word_byte(line.front()) || is_word_byte(line.back()) ||
        line.find_first_of("({=") != std::string_view::npos)
      continue;
    if (line.starts_with("typedef ") ? after == ';' : after == '(' || after == '<') return at;
  }
  return std::string_view::npos;
}

std::string_view library_declaring(const Program& program, std::string_view name) {
  if (name == "printf") return "conio";
  if (name == "format") return "string";
  if (name.starts_with('_')) return {};
  for (const Library& library : program.options.embedded_libraries)
    if (!library.name.starts_with('_') && find_declaration(library.text, name) != std::string_view::npos)
      return library.name;
  return {};
}

bool explain_later_declaration(const Program& program, std::string_view name, Report report) {
  const Location use = report.span().end;
  const File file = program.sources.file_of(use);
  const size_t offset =
      find_declaration(program.sources.text(file).substr(index_of(use) - index_of(program.sources.start(file))), name);
  if (offset == std::string_view::npos) return false;
  report.note({use + offset, use + (offset + name.size())}, "it is declared later, here")
      .hint("a name must be declared before it is used; move it up, or declare a function ahead with ';' for its body");
  return true;
}

bool fits(const Program& program, View view, Name name, Wanted wanted) {
  const Token keyword = Names::keyword(name);
  const GlobalKind kind = program.find_global(name, view).kind;
  switch (wanted) {
    case Wanted::type:
      return kind == GlobalKind::type || kind == GlobalKind::generic_struct ||
             (keyword >= Token::int_ && keyword <= Token::typedef_) || keyword == Token::return_;
    case Wanted::function:
      return kind == GlobalKind::function || kind == GlobalKind::builtin || keyword == Token::alloc ||
             keyword == Token::alloc_array || keyword == Token::assert_;
    default:
      return kind == GlobalKind::constant || program.names.binding(name).local != VariableId::none ||
             keyword == Token::true_ || keyword == Token::false_ || keyword == Token::null;
  }
}

}  // namespace

NearestWord::NearestWord(std::string_view word) : word_(word), best_distance_(word.size() / 3 + 1) {}

void NearestWord::consider(std::string_view candidate) {
  if (candidate.empty() || candidate == word_ || std::max(candidate.size(), word_.size()) > longest_word) return;
  const size_t distance = edit_distance(word_, candidate);
  if (distance >= best_distance_) return;
  best_ = candidate;
  best_distance_ = distance;
}

bool NearestWord::suggest(Report report) const {
  if (!best_.empty()) report.hint("did you mean '{}'?", {best_});
  return !best_.empty();
}

void explain_standard(Standard needed, Report report) {
  const char* level = needed == Standard::c1 ? "c1" : "c0n";
  report.hint("rename the file to end in .{}, or compile with --standard={}", {level, level});
}

void explain_unknown_name(const Program& program, View view, Name name, Wanted wanted, Report report) {
  if (!report || program.diagnostics.error_count() > Diagnostics::max_kept) return;
  const std::string_view text = program.names.text(name);
  if (Names::keyword(name) != Token::name) {
    report.hint("'{}' is a feature of c0n", {name});
    return explain_standard(Standard::c0n, report);
  }
  if (wanted != Wanted::value && explain_later_declaration(program, text, report)) return;
  if (const std::string_view library = library_declaring(program, text); !library.empty()) {
    report.hint("'{}' is in a library; add '#use <{}>' at the top of the file", {name, library});
    return;
  }
  if (wanted == Wanted::type && program.names.binding(name).tag[program[view.unit].realm] != StructId::none) {
    report.hint("write 'struct {}', or give it a name with 'typedef'", {name});
    return;
  }
  for (const Habit& habit : habits) {
    if (habit.name != text) continue;
    report.hint(habit.hint);
    return;
  }
  NearestWord nearest(text);
  for (const Name candidate : program.names.all())
    if (fits(program, view, candidate, wanted)) nearest.consider(program.names.text(candidate));
  nearest.suggest(report);
}

}  // namespace c0n::frontend
