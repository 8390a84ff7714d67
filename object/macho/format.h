// The records and constants of Mach-O that c0n uses. Apple's names for them are in the comments.
#pragma once

#include <array>

#include "object/bytes.h"
#include "object/code.h"

namespace c0n::object::macho {

constexpr uint32_t magic_64 = 0xfeedfacf;
constexpr uint32_t cpu_arm64 = 0x0100000c;

enum FileType : uint32_t { object_file = 1, executable_file = 2 };
enum FileFlag : uint32_t {
  no_undefined = 0x1,
  dyld_link = 0x4,
  two_level_names = 0x80,
  position_independent = 0x200000
};

struct Header {  // mach_header_64
  uint32_t magic, cpu, cpu_subtype, file_type, command_count, commands_size, flags, reserved;
};

enum class Command : uint32_t {  // LC_*
  symbols = 0x2,
  symbol_ranges = 0xb,
  load_library = 0xc,
  load_dyld = 0xe,
  segment = 0x19,
  uuid = 0x1b,
  code_signature = 0x1d,
  build_version = 0x32,
  main = 0x80000028,
  exports_trie = 0x80000033,
  chained_fixups = 0x80000034,
};

// Each command opens with this; the records below are what follows it.
struct CommandHeader {
  Command command;
  uint32_t size;
};

struct Name {
  char text[16] = {};

  Name() = default;
  Name(const char* name) { std::string_view(name).copy(text, sizeof text); }
  std::string_view view() const { return {text, strnlen(text, sizeof text)}; }
};

enum Protection : uint32_t { readable = 1, writable = 2, executable = 4 };

struct Segment {  // segment_command_64
  Name name;
  uint64_t address, size, offset, file_size;
  uint32_t most_protection, protection, section_count, flags;
};

enum SectionFlag : uint32_t { zero_filled = 0x1, section_type_mask = 0xff, instructions = 0x80000400 };

struct SectionHeader {  // section_64
  Name name, segment;
  uint64_t address, size;
  uint32_t offset, alignment_log2, relocations_offset, relocation_count, flags, reserved[3];
};

struct SymbolTable {  // symtab_command
  uint32_t offset, count, names_offset, names_size;
};

struct SymbolRanges {  // dysymtab_command
  uint32_t first_local, local_count, first_defined, defined_count, first_undefined, undefined_count, unused[12];
};

struct DataRange {  // linkedit_data_command
  uint32_t offset, size;
};

enum SymbolType : uint8_t { external = 0x01, in_section = 0x0e };

struct SymbolRow {  // nlist_64
  uint32_t name;
  uint8_t type, section;  // sections count from 1
  uint16_t description;
  uint64_t value;
};

enum RelocationType : uint32_t {  // ARM64_RELOC_*
  pointer = 0,
  branch26 = 2,
  page21,
  page_offset12,
  got_page21,
  got_page_offset12,
  addend = 10,  // applies to the next row
};

struct RelocationRow {  // relocation_info
  uint32_t offset;
  uint32_t symbol : 24;
  uint32_t is_relative : 1;
  uint32_t size_log2 : 2;
  uint32_t names_symbol : 1;
  uint32_t type : 4;
};

// The load commands of a file, and the header in front of them.
class Commands {
public:
  template <class Body>
  void add(Command command, const Body& body, std::string_view tail = {}) {
    auto size = align_up(sizeof(CommandHeader) + sizeof body + tail.size(), 8);
    append(bytes_, CommandHeader{command, size});
    append(bytes_, body);
    pad(bytes_.append(tail), 8);
    ++count_;
  }

  void add(const Commands& more) {
    bytes_ += more.bytes_;
    count_ += more.count_;
  }
  uint32_t file_size() const { return sizeof(Header) + size_of(bytes_); }

  // dyld switches checks on by the SDK version. 12.0 is the first release that prefers chained fixups.
  void add_build_version() {
    constexpr uint32_t macos = 1, release = 12 << 16;
    add(Command::build_version, std::array<uint32_t, 4>{macos, release, release, 0});
  }

  Bytes with_header(FileType type, uint32_t flags) const {
    Bytes bytes;
    append(bytes, Header{magic_64, cpu_arm64, 0, type, count_, size_of(bytes_), flags, 0});
    return bytes + bytes_;
  }

private:
  Bytes bytes_;
  uint32_t count_ = 0;
};

// Rows must be added in the order of their kinds: local, defined, undefined.
class Symbols {
public:
  // C's names gain an underscore. One that starts with `l` instead is a label, which linkers drop.
  void add(std::string_view name, uint8_t type, uint8_t section, uint64_t value, uint16_t description = 0) {
    append(rows_, SymbolRow{size_of(names_), type, section, description, value});
    names_ += name.empty() ? "l" + std::to_string(count()) : "_";
    append_string(names_, name);
    ++(type == external ? undefined_ : type & external ? defined_ : local_);
  }
  uint32_t count() const { return local_ + defined_ + undefined_; }

  void write(FileImage& file, Commands& commands) {
    uint32_t names_size = pad(names_, 8);
    uint32_t rows = file.add_aligned(std::move(rows_), 8);
    commands.add(Command::symbols, SymbolTable{rows, count(), file.add_aligned(std::move(names_), 8), names_size});
    commands.add(Command::symbol_ranges, SymbolRanges{0, local_, local_, defined_, local_ + defined_, undefined_, {}});
  }

private:
  Bytes rows_;
  Bytes names_{' ', '\0'};
  uint32_t local_ = 0, defined_ = 0, undefined_ = 0;
};

struct RelocationForm {
  RelocationKind kind;
  RelocationType type;
  bool is_relative;
};

constexpr RelocationForm relocation_forms[] = {
    {RelocationKind::address, pointer, false},         {RelocationKind::arm_call, branch26, true},
    {RelocationKind::arm_page, page21, true},          {RelocationKind::arm_page_offset, page_offset12, false},
    {RelocationKind::arm_slot_page, got_page21, true}, {RelocationKind::arm_slot_offset, got_page_offset12, false},
};

}  // namespace c0n::object::macho
