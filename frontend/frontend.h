// The front end's one entry point: source files in, unoptimised SSA out.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.h"
#include "support/sources.h"

namespace c0n::ir {
struct Module;
}

namespace c0n::frontend {

// The front end recurses over the nesting of the program, which it limits. A program at that limit needs this much
// stack; an ordinary one touches a few pages.
constexpr size_t stack_bytes = size_t{256} << 20;

enum class Standard : uint8_t { c0, c1, c0n };

struct Input {
  std::string path;                 // its extension gives the standard, and `#use "..."` is relative to its folder
  std::optional<std::string> text;  // read from the path if absent
};

// A library that comes with the compiler, written in c0n. A NUL follows the text.
struct Library {
  std::string_view name;
  std::string_view text;
};

struct Warnings {
  bool style = false;  // -w
  bool unreachable_code = false;
  bool unused_variable = false;
  bool unused_expression = false;
};

struct Options {
  std::vector<Input> inputs;
  std::vector<std::string> libraries;      // -l
  std::vector<std::string> library_paths;  // -L
  std::span<const Library> embedded_libraries;
  std::optional<Standard> standard;  // overrides the extensions
  Warnings warnings;
  bool check_contracts = false;  // -d
  bool check_purity = true;
  bool safety_checks = true;    // off under `-r unsafe`
  bool show_variables = false;  // to a debugger; only for code that will not be optimised
  bool only_typecheck = false;
  bool dump_ast = false;

  // For an editor.
  std::vector<Input> unsaved;       // texts that stand in for the files at these normalised paths
  bool is_partial = false;          // `main` and other functions may be defined in files that are not given
  bool checks_past_errors = false;  // gives types to all that it can, at the price of false errors
};

struct Result {
  bool succeeded = false;
  // What the program asked for that is not c0n source, for the linker to find: each -l that names no C0 library, and
  // each library that has only a header.
  std::vector<std::string> native_libraries;
  std::string ast;  // under dump_ast
};

// Fills the module with `main` and all that it reaches, unless there are errors. Under only_typecheck it does so only
// for the proof of parallel loops.
Result compile(const Options& options, Sources& sources, Diagnostics& diagnostics, ir::Module& module);

bool has_source_extension(const std::string& path);

}  // namespace c0n::frontend
