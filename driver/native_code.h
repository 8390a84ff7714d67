// The C code that a program links with. The built-in linker binds to shared libraries. Objects and static libraries
// need the system's linker, the only other program that a compile ever starts.
#pragma once

#include <forward_list>
#include <optional>

#include "driver/options.h"
#include "driver/output.h"
#include "object/library.h"
#include "object/unit.h"

namespace c0n::driver {

// A .o, .a or .so, with or without a version.
bool is_native_file(std::string_view path);

class NativeCode {
public:
  NativeCode(const Options& options, Diagnostics& diagnostics) : options_(options), diagnostics_(diagnostics) {}

  // These report what they cannot find or read.
  void add_file(const std::string& path);
  void add_library(const std::string& name);

  const std::vector<std::string>& paths() const { return paths_; }
  const std::vector<object::Library>& shared_libraries() const { return libraries_; }
  bool needs_system_linker() const { return paths_.size() > libraries_.size(); }

  // Gives the executable's bytes.
  std::optional<std::string> link_with_system_linker(object::Unit program, std::string_view runtime_object);

private:
  void add(const std::string& path, bool is_the_systems);
  std::vector<std::string> linker_command(TemporaryFolder& folder) const;
  void report_link_failure(std::string_view log, const std::vector<object::UnitSymbol>& imports);

  const Options& options_;
  Diagnostics& diagnostics_;
  std::vector<std::string> paths_;
  std::forward_list<std::string> contents_;  // that the libraries' names point into
  std::vector<object::Library> libraries_;
};

}  // namespace c0n::driver
