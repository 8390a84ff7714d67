#include <catch2/catch.hpp>

#include "object/macho/format.h"
#include "object/macho/macho.h"

namespace c0n::object::macho {

TEST_CASE("a Mach-O command of no size is not read over and over") {
  Header header{};
  header.magic = magic_64;
  header.cpu = cpu_arm64;
  header.file_type = object_file;
  header.command_count = UINT32_MAX;
  std::string file(sizeof header + sizeof(CommandHeader), '\0');
  store(file.data(), header);
  Unit unit(Target::arm64_macos);
  CHECK(read_object(file, unit) == "it is damaged");
}

}  // namespace c0n::object::macho
