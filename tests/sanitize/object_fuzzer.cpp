// The readers of ELF and Mach-O files take any bytes, and the names that they give lie within those bytes.
#include <cstdlib>

#include "object/elf/elf.h"
#include "object/macho/macho.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace c0n;
  using namespace c0n::object;
  const std::string_view file(data, size);
  const auto check_name = [&](std::string_view name) {
    if (!name.empty() && (name.begin() < file.begin() || name.end() > file.end())) std::abort();
  };
  for (const Target target : {Target::x86_64_linux, Target::aarch64_linux, Target::arm64_macos}) {
    Unit unit(target);
    if ((target == Target::arm64_macos ? macho::read_object(file, unit) : elf::read_object(file, unit)).empty())
      for (const UnitSymbol& symbol : unit.symbols) check_name(symbol.name);
    if (const std::optional<Library> library = elf::read_library(file, target))
      for (const Export& symbol : library->exports) check_name(symbol.name), check_name(symbol.version);
  }
  return 0;
}
