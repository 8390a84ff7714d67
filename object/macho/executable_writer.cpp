// Writes a signed Mach-O executable whose pointers dyld sets through chained fixups.
#include "object/macho/format.h"
#include "object/macho/macho.h"
#include "object/macho/signature.h"

namespace c0n::object::macho {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t image_base = uint64_t{1} << 32;  // all below is __PAGEZERO
constexpr uint32_t page = page_size(Target::arm64_macos);
constexpr uint8_t libsystem = 1;  // the ordinal of the only library

// The two forms of a pointer in a chain (DYLD_CHAINED_PTR_64). `next` counts 4-byte steps to the next on its page.
constexpr uint16_t pointer_format = 2;
constexpr int next_shift = 51;
constexpr uint64_t is_bind = uint64_t{1} << 63;
constexpr uint16_t page_without_fixups = 0xffff;

class ExecutableWriter {
public:
  explicit ExecutableWriter(Executable& executable) : in_(executable) {}

  FileImage write(std::string_view name) {
    Bytes fixups = chain_fixups();
    FileImage file = in_.take_contents();
    uint32_t linkedit = align_up(file.size(), page);
    file.skip_to(linkedit);

    // The tables come first, because the command of the segment that holds them states their size.
    Commands tables;
    add_table(file, tables, Command::chained_fixups, std::move(fixups));
    add_table(file, tables, Command::exports_trie, exports_trie());
    list_symbols().write(file, tables);
    file.skip_to(align_up(file.size(), 16));
    DataRange signature{file.size(), signature_size(file.size(), name)};

    Commands commands;
    add_segments(commands, linkedit, signature.offset + signature.size - linkedit);
    commands.add(tables);
    commands.add(Command::load_dyld, uint32_t{12}, "/usr/lib/dyld\0"sv);
    auto uuid_offset = static_cast<uint32_t>(commands.file_size() + sizeof(CommandHeader));
    commands.add(Command::uuid, std::array<uint8_t, 16>{});
    commands.add_build_version();
    commands.add(Command::main, std::array<uint64_t, 2>{in_.entry, 0});
    constexpr uint32_t name_offset = 24, version_1 = 1 << 16;
    commands.add(Command::load_library, std::array<uint32_t, 4>{name_offset, 0, version_1, version_1},
                 "/usr/lib/libSystem.B.dylib\0"sv);
    commands.add(Command::code_signature, signature);
    file.overwrite_header(
        0, commands.with_header(executable_file, no_undefined | dyld_link | two_level_names | position_independent));
    sign(file, name, in_[Part::runtime_data].offset, uuid_offset);
    return file;
  }

private:
  static void add_table(FileImage& file, Commands& commands, Command command, Bytes table) {
    uint32_t size = pad(table, 8);
    commands.add(command, DataRange{file.add_aligned(std::move(table), 8), size});
  }

  bool has_program_data() const { return in_[Part::data].size > 0; }

  SectionHeader section(Part part, const char* name, const char* segment, uint32_t flags = 0) const {
    const Placement& place = in_[part];
    auto alignment = static_cast<uint32_t>(std::countr_zero(place.alignment));
    return {name,
            segment,
            image_base + place.address,
            place.size,
            flags == zero_filled ? 0 : place.offset,
            alignment,
            0,
            0,
            flags,
            {}};
  }

  void add_segments(Commands& commands, uint32_t linkedit_offset, uint32_t linkedit_size) const {
    auto add = [&](const char* name, uint32_t address, uint32_t end, uint32_t offset, uint32_t file_size,
                   uint32_t protection, const std::vector<SectionHeader>& sections) {
      commands.add(Command::segment,
                   Segment{name, image_base + address, align_up(end, page) - address, offset, file_size, protection,
                           protection, static_cast<uint32_t>(sections.size()), 0},
                   bytes_of(sections));
    };
    const Placement& runtime = in_[Part::runtime_data];
    const Placement& data = in_[Part::data];
    commands.add(Command::segment, Segment{"__PAGEZERO", 0, image_base, 0, 0, 0, 0, 0, 0});
    add("__TEXT", 0, runtime.address, 0, runtime.offset, readable | executable,
        {section(Part::text, "__text", "__TEXT", instructions), section(Part::constants, "__const", "__TEXT"),
         section(Part::runtime_text, "__runtime", "__TEXT", instructions)});
    add("__DATA", runtime.address, data.address, runtime.offset, data.offset - runtime.offset, readable | writable,
        {section(Part::runtime_data, "__data", "__DATA"),
         section(Part::runtime_zeros, "__bss", "__DATA", zero_filled)});
    if (has_program_data())
      add("__DATA_PROGRAM", data.address, data.end(), data.offset, linkedit_offset - data.offset, readable | writable,
          {section(Part::data, "__data", "__DATA_PROGRAM")});
    uint32_t linkedit = align_up(data.end(), page);
    add("__LINKEDIT", linkedit, linkedit + linkedit_size, linkedit_offset, linkedit_size, readable, {});
  }

  // Threads the chains through a part's pointers, and gives the segment's record of where they start.
  Bytes chain_part(Placement& part) const {
    std::vector<uint16_t> starts(align_up(part.size, page) / page, page_without_fixups);
    uint32_t previous = 0;
    for (const Fixup& fixup : in_.fixups) {
      if (fixup.address < part.address || fixup.address >= part.end()) continue;
      uint32_t offset = fixup.address - part.address;
      store(&part.bytes[offset], fixup.import == Fixup::no_import ? image_base + fixup.target : is_bind | fixup.import);
      if (starts[offset / page] == page_without_fixups)
        starts[offset / page] = offset % page;
      else
        store(&part.bytes[previous],
              load<uint64_t>(&part.bytes[previous]) | uint64_t{(offset - previous) / 4} << next_shift);
      previous = offset;
    }
    constexpr uint32_t fields_size = 22;
    Bytes record;  // dyld_chained_starts_in_segment
    append(record, align_up(fields_size + 2 * starts.size(), 8));
    append(record, std::array<uint16_t, 2>{page, pointer_format});
    append(record, uint64_t{part.address});
    append(record, uint32_t{0});
    append(record, static_cast<uint16_t>(starts.size()));
    pad(record.append(bytes_of(starts)), 8);
    return record;
  }

  Bytes chain_fixups() {
    constexpr uint32_t starts_offset = 32, first_data_segment = 2, import_format = 1;
    uint32_t data_segments = has_program_data() ? 2 : 1;
    uint32_t segment_count = first_data_segment + data_segments + 1;
    Bytes out(starts_offset, '\0');
    append(out, segment_count);
    out.append(segment_count * sizeof(uint32_t), '\0');
    for (uint32_t index = 0; index < data_segments; ++index) {
      uint32_t record = pad(out, 8) - starts_offset;
      store(&out[starts_offset + sizeof(uint32_t) * (1 + first_data_segment + index)], record);
      out += chain_part(in_[index == 0 ? Part::runtime_data : Part::data]);
    }

    uint32_t imports_offset = size_of(out);
    Bytes names;
    for (const Import& import : in_.imports) {
      append(out, libsystem | size_of(names) << 9);
      append_string(names += '_', import.name);
    }
    // dyld_chained_fixups_header
    store(out.data(), std::array<uint32_t, 7>{0, starts_offset, imports_offset, size_of(out),
                                              static_cast<uint32_t>(in_.imports.size()), import_format, 0});
    return out + names;
  }

  // A root with one edge, to a leaf at offset 23 that says "address 0".
  static Bytes exports_trie() { return Bytes("\0\1__mh_execute_header\0\x17\2\0\0\0"sv); }

  Symbols list_symbols() const {
    constexpr uint8_t text_section = 1, runtime_section = 3;
    constexpr uint16_t referenced_dynamically = 0x10;
    Symbols symbols;
    for (const PlacedSymbol& function : in_.functions)
      symbols.add(function.name, in_section, function.part == Part::text ? text_section : runtime_section,
                  image_base + function.address);
    symbols.add("_mh_execute_header", in_section | external, text_section, image_base, referenced_dynamically);
    for (const Import& import : in_.imports) symbols.add(import.name, external, 0, 0, libsystem << 8);
    return symbols;
  }

  Executable& in_;
};

}  // namespace

FileImage write_executable(Executable& executable, std::string_view name) {
  return ExecutableWriter(executable).write(name);
}

}  // namespace c0n::object::macho
