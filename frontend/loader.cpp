// A file is known by its lexically normalised path, as in cc0, so repeats and cycles of #use are skipped.
#include "frontend/loader.h"

#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "frontend/check/purity.h"
#include "frontend/syntax/parser.h"
#include "frontend/syntax/style.h"
#include "frontend/tree/suggestions.h"
#include "support/timing.h"

namespace c0n::frontend {
namespace {

constexpr uint32_t max_use_depth = 200;

struct Extension {
  const char* text;
  Standard standard;
  bool is_header;
};

constexpr Extension extensions[] = {
    {"", Standard::c0, false},      {".c0", Standard::c0, false}, {".c1", Standard::c1, false},
    {".c0n", Standard::c0n, false}, {".h0", Standard::c0, true},  {".h1", Standard::c1, true},
};

const Extension* extension_of(const std::string& path) {
  const std::string ending = std::filesystem::path(path).extension();
  for (const Extension& extension : extensions)
    if (strcasecmp(extension.text, ending.c_str()) == 0) return &extension;
  return nullptr;
}

}  // namespace

bool has_source_extension(const std::string& path) {
  const Extension* known = extension_of(path);
  return known && *known->text;
}

void Loader::load_all() {
  for (const std::string& name : program_.options.libraries)
    if (!load_library(name, {})) result_.native_libraries.push_back(name);
  for (const Input& input : program_.options.inputs) load_file(input.path, input.text, {.on_command_line = true}, {});
}

Report Loader::fail(Span use, std::string_view pattern, Arguments arguments) {
  program_.has_gaps = true;
  return program_.error(use, pattern, arguments);
}

bool Loader::load_library(std::string_view name, Span use) {
  const std::string key = '<' + std::string(name) + '>';
  if (loaded_.contains(key)) return true;
  loaded_.insert(key);
  if (load_embedded_library(name)) return true;
  const std::string header = find_on_path(name, {".h0", ".h1"});
  const std::string source = find_on_path(name, {".c0", ".c1", ".c0n"});
  if (header.empty() && !source.ends_with(".c0n")) {
    loaded_.erase(key);
    return false;
  }
  if (!header.empty()) load_file(header, {}, {.is_native = source.empty()}, use);
  if (source.empty())
    result_.native_libraries.emplace_back(name);
  else
    load_file(source, {}, {}, use);
  return true;
}

bool Loader::load_embedded_library(std::string_view name) {
  for (const Library& library : program_.options.embedded_libraries) {
    if (library.name != name) continue;
    if (name == "conio") checker_.add_formatter("printf", Builtin::printf);
    if (name == "string") checker_.add_formatter("format", Builtin::format);
    const File file = program_.sources.add_borrowed('<' + std::string(name) + '>', library.text);
    read_unit({.file = file, .standard = Standard::c0n, .realm = library_realm});
    return true;
  }
  return false;
}

std::string Loader::find_on_path(std::string_view name, std::initializer_list<const char*> endings) const {
  for (const std::string& folder : program_.options.library_paths) {
    for (const char* ending : endings) {
      std::string path = folder + '/' + std::string(name) + ending;
      if (access(path.c_str(), F_OK) == 0) return path;
    }
  }
  return {};
}

void Loader::report_unknown_library(std::string_view name, Span use) {
  const Report report = fail(use, "there is no library <{}>", {name});
  NearestWord nearest(name);
  std::string known;
  for (const Library& library : program_.options.embedded_libraries) {
    if (library.name.starts_with('_')) continue;
    nearest.consider(library.name);
    known += ' ' + std::string(library.name);
  }
  if (name.ends_with(".c0") || name.ends_with(".c1") || name.ends_with(".c0n"))
    report.hint("a file's name goes in quotes: '#use \"{}\"'", {name});
  else if (!nearest.suggest(report))
    report.hint("the libraries are:{}", {known});
}

void Loader::load_file(const std::string& path, const std::optional<std::string>& given_text, Unit unit, Span use) {
  const auto [normal_path, is_new] = loaded_.insert(std::filesystem::path(path).lexically_normal().string());
  if (!is_new) return;
  for (const Input& input : program_.options.unsaved)
    if (input.path == *normal_path) return read_source(input.path, input.text, unit, use);
  read_source(path, given_text, unit, use);
}

void Loader::read_source(const std::string& path, const std::optional<std::string>& given_text, Unit unit, Span use) {
  std::string text = given_text.value_or("");
  int problem = given_text ? 0 : read_file(path, text);
  if (program_.sources.total_bytes() + text.size() > max_source_bytes) problem = EFBIG;
  if (problem == EFBIG)
    fail(use, "'{}' is too large; the limit is {} MiB for all source files together", {path, max_source_bytes >> 20});
  else if (problem != 0)
    fail(use, "cannot read '{}': {}", {path, std::strerror(problem)});
  if (problem != 0 || !choose_standard(path, unit, use) || !is_plain_text(path, text, use)) return;
  unit.file = program_.sources.add(path, std::move(text));
  read_unit(unit);
  if (program_.options.warnings.style && unit.on_command_line && !program_.diagnostics.has_errors())
    check_style(program_, unit);
}

bool Loader::choose_standard(const std::string& path, Unit& unit, Span use) {
  const Extension* known = extension_of(path);
  if (known || program_.options.standard) {
    unit.standard = program_.options.standard ? *program_.options.standard : known->standard;
    unit.is_header = known && known->is_header;
    return true;
  }
  const std::string ending = std::filesystem::path(path).extension();
  fail(use, "cannot tell the language of '{}' from its name", {path})
      .hint(ending == ".o0" || ending == ".o1"
                ? "an archive takes no '#use'; name it on the command line, before the files that need it"
                : "end the name in .c0, .c1 or .c0n, or choose with --standard");
  return false;
}

// Comments and strings may hold any byte, so only the start of a file can show that it is no source text.
bool Loader::is_plain_text(const std::string& path, std::string_view text, Span use) {
  const std::string_view start = text.substr(0, 16);
  const bool has_wide_mark = start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
  const bool has_wide_letters = start.size() >= 4 && (start[0] == 0) != (start[1] == 0) &&
                                (start[0] == 0) == (start[2] == 0) && (start[1] == 0) == (start[3] == 0);
  const bool has_nul = start.contains('\0') && !start.starts_with("//") && !start.starts_with("/*");
  if (has_wide_mark || has_wide_letters)
    fail(use, "'{}' is saved as UTF-16 or UTF-32", {path}).hint("save it as UTF-8");
  else if (has_nul)
    fail(use, "'{}' is a binary file, not source text", {path});
  else if (start.starts_with("{\\rtf"))
    fail(use, "'{}' is saved as rich text", {path}).hint("save it as plain text");
  else if (!text.contains('\n') && text.substr(0, text.size() - 1).contains('\r') &&
           (text.contains("//") || text.contains('#')))
    fail(use, "the lines of '{}' end in a carriage return alone", {path}).hint("save it with LF or CRLF line endings");
  else
    return true;
  return false;
}

void Loader::read_unit(const Unit& unit) {
  const UnitId id = program_.units.add(unit);
  Parser parser(program_, {id}, program_.sources.start(unit.file));
  while (program_.diagnostics.error_count() <= Diagnostics::max_kept || program_.options.checks_past_errors) {
    const size_t earlier_diagnostics = program_.diagnostics.all().size();
    Declaration declaration = parser.parse_head();
    if (declaration.kind == DeclarationKind::end_of_file) return;
    program_.declaration_starts.push_back(declaration.start);
    if (declaration.kind == DeclarationKind::use_library || declaration.kind == DeclarationKind::use_file) {
      follow_use(declaration, unit);
    } else {
      checker_.add(declaration, parser, id);
      program_.diagnostics.sort_since(earlier_diagnostics);
    }
  }
  program_.has_gaps = true;
}

void Loader::follow_use(const Declaration& declaration, const Unit& from) {
  if (depth_ == max_use_depth) {
    fail(declaration.span, "'#use' is nested too deeply; the limit is {} files", {max_use_depth});
    return;
  }
  ++depth_;
  if (declaration.kind == DeclarationKind::use_file) {
    const std::filesystem::path folder = std::filesystem::path(program_.sources.path(from.file)).parent_path();
    load_file((folder / declaration.used).string(), {}, {}, declaration.span);
  } else if ((declaration.used.starts_with('_') && from.realm == program_realm) ||
             !load_library(declaration.used, declaration.span)) {
    report_unknown_library(declaration.used, declaration.span);
  }
  --depth_;
}

void read_program(Program& program, Result& result) {
  const Stage stage("parse-and-check");
  Checker checker(program);
  Loader(program, checker, result).load_all();
  checker.finish();
  if (program.options.check_purity && !program.diagnostics.has_errors()) check_purity(program);
}

}  // namespace c0n::frontend
