// A linked program in no particular format. It is position-independent, with three segments that start on pages:
//
//   read and execute   headers, text, constants, unwind, unwind_index, runtime_text
//   read and write     runtime_data, runtime_zeros
//   read and write     data
//
// The program lies around the runtime so that the runtime's own parts keep their distances, and need no relocation.
// Addresses count from the start of the image.
#pragma once

#include "object/library.h"
#include "object/unit.h"

namespace c0n::object {

enum class Part : uint8_t { text, constants, unwind, unwind_index, runtime_text, runtime_data, runtime_zeros, data };
constexpr uint32_t part_count = index_of(Part::data) + 1;

// The largest page that the target's systems use.
constexpr uint32_t page_size(Target target) {
  return target == Target::x86_64_linux ? 4096 : target == Target::arm64_macos ? 16384 : 65536;
}

// The room that the text leaves for either format's headers.
constexpr uint32_t headers_size = 1536;

struct Placement {
  uint32_t address = 0;
  uint32_t offset = 0;  // in the file
  uint32_t size = 0;
  uint32_t alignment = 1;
  Bytes bytes{};  // of neither runtime_text nor runtime_zeros

  uint32_t end() const { return address + size; }
};

struct PlacedSymbol {
  std::string_view name;
  uint32_t address = 0;
  uint32_t size = 0;
  Part part = Part::text;
};

// A word that the loader sets to an address in the image, or to an import.
struct Fixup {
  static constexpr uint32_t no_import = UINT32_MAX;
  uint32_t address = 0;
  uint32_t target = 0;
  uint32_t import = no_import;
};

struct Executable {
  Placement& operator[](Part part) { return parts[index_of(part)]; }
  const Placement& operator[](Part part) const { return parts[index_of(part)]; }

  // Moves every part into a file that has room for the headers.
  FileImage take_contents();

  Target target = Target::x86_64_linux;
  std::array<Placement, part_count> parts;
  std::string_view runtime_text;
  uint32_t entry = 0;
  uint32_t thread_size = 0;
  uint32_t thread_alignment = 0;
  std::vector<Fixup> fixups;  // by address
  std::vector<Import> imports;
  std::vector<std::string_view> libraries;
  std::vector<std::string_view> library_folders;
  std::vector<PlacedSymbol> functions;
  std::vector<std::pair<Section, Bytes>> debug_sections;
};

}  // namespace c0n::object
