#include "driver/native_code.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "driver/files.h"
#include "driver/host.h"
#include "driver/output.h"
#include "object/elf/elf.h"
#include "object/link.h"

namespace c0n::driver {
namespace {

// c0n carries the list of what these define.
constexpr std::string_view parts_of_libc[] = {"c", "m", "pthread", "dl", "rt"};

std::vector<std::string> system_folders(Target target) {
  std::string triple = std::string(name_of(target)) + "-gnu";
  if (target != host_target) return {"/usr/lib/" + triple, "/usr/" + triple + "/lib"};
  return {"/usr/local/lib", "/usr/lib/" + triple, "/usr/lib64", "/usr/lib"};
}

std::string absolute_folder_of(const std::string& path) {
  char folder[PATH_MAX];
  std::string relative = path.substr(0, path.rfind('/') + 1) + ".";
  return realpath(relative.c_str(), folder) ? folder : relative;
}

}  // namespace

bool is_native_file(std::string_view path) {
  std::string_view name = file_name(path);
  size_t version = name.rfind(".so.");
  if (version != name.npos && name.find_first_not_of("0123456789.", version + 3) == name.npos) return true;
  return name.ends_with(".o") || name.ends_with(".a") || name.ends_with(".so");
}

void NativeCode::add_file(const std::string& path) { add(path, false); }

void NativeCode::add_library(const std::string& name) {
  if (std::find(std::begin(parts_of_libc), std::end(parts_of_libc), name) != std::end(parts_of_libc)) return;
  std::vector<std::string> folders = options_.frontend.library_paths;
  size_t user_folders = folders.size();
  for (std::string& folder : system_folders(options_.target)) folders.push_back(std::move(folder));
  for (size_t index = 0; index < folders.size(); ++index) {
    for (const char* extension : {".so", ".a"}) {
      std::string path = folders[index] + "/lib" + name + extension;
      if (access(path.c_str(), F_OK) == 0) return add(path, index >= user_folders);
    }
  }
  diagnostics_.error(Span{}, fill("cannot find the library '{}'", {name}))
      .hint(fill("c0n looked for a C0 library of that name, and for lib{}.so and lib{}.a; -L adds a folder",
                 {name, name}));
}

void NativeCode::add(const std::string& path, bool is_the_systems) {
  if (options_.target == Target::arm64_macos) {
    diagnostics_.error(Span{}, fill("cannot link '{}' into a program for arm64-macos", {path}))
        .hint("write objects with --emit=obj and --emit=runtime, and link them on the Mac");
    return;
  }
  paths_.push_back(path);
  if (path.ends_with(".o") || path.ends_with(".a")) {
    if (access(path.c_str(), R_OK) != 0) read_input(path, diagnostics_);  // which says why not
    return;
  }
  std::optional<std::string> bytes = read_input(path, diagnostics_);
  if (!bytes || !bytes->starts_with(ELFMAG)) return;  // a linker script, which the system's linker reads
  std::optional<object::Library> library =
      object::elf::read_library(contents_.emplace_front(std::move(*bytes)), options_.target);
  if (!library) {
    diagnostics_.error(Span{},
                       fill("'{}' is damaged, or is not a shared library for {}", {path, name_of(options_.target)}));
    return;
  }
  if (library->name.empty()) library->name = file_name(path);
  if (!is_the_systems) library->folder = absolute_folder_of(path);
  libraries_.push_back(std::move(*library));
}

std::vector<std::string> NativeCode::linker_command(TemporaryFolder& folder) const {
  std::string compiler = options_.target == host_target ? "cc" : std::string(name_of(options_.target)) + "-gnu-gcc";
  std::vector<std::string> command = {compiler, "-o", folder.file("program"), folder.file("program.o"),
                                      folder.file("runtime.o")};
  // cc would take a name that starts with '-' for an option, and one that starts with '@' for a file of options.
  for (const std::string& path : paths_) command.push_back(path[0] == '-' || path[0] == '@' ? "./" + path : path);
  for (const object::Library& library : libraries_)
    if (!library.folder.empty()) command.insert(command.end(), {"-Xlinker", "-rpath", "-Xlinker", library.folder});
  command.emplace_back("-lm");
  return command;
}

// An extern that the linker misses is reported at its declaration. Anything else is passed on in the linker's words.
void NativeCode::report_link_failure(std::string_view log, const std::vector<object::UnitSymbol>& imports) {
  for (const object::UnitSymbol& symbol : imports)
    if (log.contains(fill("undefined reference to `{}'", {symbol.name})))
      object::report_undefined(symbol, options_.target, diagnostics_);
  if (diagnostics_.has_errors()) return;
  print_error(log);
  diagnostics_.error(Span{}, "the system's linker failed");
}

std::optional<std::string> NativeCode::link_with_system_linker(object::Unit program, std::string_view runtime_object) {
  std::vector<object::UnitSymbol> imports;
  for (const object::UnitSymbol& symbol : program.symbols)
    if (symbol.section == object::Section::undefined) imports.push_back(symbol);

  TemporaryFolder folder;
  std::string problem = folder.problem;
  if (problem.empty())
    problem = write_file(folder.file("program.o"), object::write_object(std::move(program)).pieces());
  if (problem.empty()) problem = write_file(folder.file("runtime.o"), {&runtime_object, 1});
  if (!problem.empty()) {
    diagnostics_.error(Span{}, problem);
    return std::nullopt;
  }

  std::vector<std::string> command = linker_command(folder);
  ProcessResult result = run_process(command, {.errors = folder.file("log")});
  if (result.succeeded) return read_input(folder.file("program"), diagnostics_);
  if (result.start_error != 0)
    diagnostics_.error(Span{}, fill("cannot run '{}': {}", {command[0], std::strerror(result.start_error)}))
        .hint("linking a .o or .a file needs a C compiler; a .so file does not");
  else
    report_link_failure(read_input(folder.file("log"), diagnostics_).value_or(""), imports);
  return std::nullopt;
}

}  // namespace c0n::driver
