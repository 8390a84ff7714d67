// A relocatable object in no particular format: what an object file holds, and what the linker takes.
// The compiled program becomes one, and so does the runtime when c0n is built.
#pragma once

#include <array>
#include <optional>

#include "object/bytes.h"
#include "object/code.h"
#include "support/target.h"

namespace c0n::object {

enum class Section : uint8_t {
  text,
  constants,
  unwind,
  data,
  zeros,
  thread_zeros,
  debug_abbrev,
  debug_info,
  debug_line,
  debug_ranges,
  runtime,  // holds nothing: the linker moves the imports that the runtime defines here
  undefined,
};

// The sections that an object file can hold.
inline IdRange<Section> file_sections() { return IdRange<Section>(index_of(Section::runtime)); }
constexpr bool is_zero_filled(Section section) { return section == Section::zeros || section == Section::thread_zeros; }
constexpr bool is_debug(Section section) { return section >= Section::debug_abbrev && section < Section::runtime; }

struct SectionContents {
  Bytes bytes;
  std::vector<Relocation> relocations;
  uint32_t alignment = 1;
  int64_t address = 0;  // set by the linker

  // Pads the section for what comes next, and gives the offset of that.
  uint32_t align(uint32_t wanted, char fill = 0) {
    if (wanted > alignment) alignment = wanted;
    return pad(bytes, wanted, fill);
  }
  // Appends a field that the linker fills in.
  void add_field(RelocationKind kind, Symbol symbol, uint32_t addend = 0) {
    relocations.push_back({size_of(bytes), kind, symbol, static_cast<int32_t>(addend)});
    bytes.append(kind == RelocationKind::address ? 8 : 4, '\0');
  }
};

struct UnitSymbol {
  std::string_view name{};  // as C spells it; empty for a mere label
  Section section = Section::undefined;
  bool is_global = false;
  bool is_function = false;
  uint32_t offset = 0;
  uint32_t size = 0;
  Location location = Location::none;
};

struct Unit {
  explicit Unit(Target for_target) : target(for_target) {}

  SectionContents& operator[](Section section) { return sections[index_of(section)]; }
  const SectionContents& operator[](Section section) const { return sections[index_of(section)]; }

  Symbol add_label(Section section, uint32_t offset) { return symbols.add({.section = section, .offset = offset}); }
  // Appends a section of an object file, zero-filled to `size`, and gives its start. Section::undefined drops it.
  // Only a damaged file makes a section so large, or so aligned, that this gives nothing.
  std::optional<UnitSymbol> add_input(Section section, std::string_view bytes, size_t size, uint64_t alignment) {
    constexpr size_t max_size = 4 << 20, max_alignment = 64 << 10;
    if (section == Section::undefined) return UnitSymbol{};
    if (size > max_size || (*this)[section].bytes.size() > max_size) return std::nullopt;
    if (alignment > max_alignment || !std::has_single_bit(alignment)) return std::nullopt;
    uint32_t offset = (*this)[section].align(alignment);
    (*this)[section].bytes.append(bytes).resize(offset + size);
    return UnitSymbol{.section = section, .offset = offset};
  }
  int64_t address_of(const UnitSymbol& symbol) const { return (*this)[symbol.section].address + symbol.offset; }

  Target target;
  std::array<SectionContents, index_of(Section::undefined) + 1> sections;
  Table<Symbol, UnitSymbol> symbols;
};

}  // namespace c0n::object
