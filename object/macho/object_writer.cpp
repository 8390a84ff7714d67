// Writes a relocatable Mach-O object, for Apple's linker.
#include "object/macho/format.h"
#include "object/macho/macho.h"

namespace c0n::object::macho {
namespace {

struct SectionForm {
  Section section;
  const char* segment;
  const char* name;
  uint32_t flags;
};

constexpr SectionForm section_forms[] = {
    {Section::text, "__TEXT", "__text", instructions},
    {Section::constants, "__TEXT", "__const", 0},
    {Section::data, "__DATA", "__data", 0},
    {Section::zeros, "__DATA", "__bss", zero_filled},
};

Table<Symbol, uint32_t> add_symbols(const Unit& unit, Symbols& symbols) {
  Table<Symbol, uint32_t> rows(unit.symbols.size());
  for (int wanted : {int{in_section}, in_section | external, int{external}}) {
    for (Symbol id : unit.symbols.ids()) {
      const UnitSymbol& symbol = unit.symbols[id];
      uint8_t section = 0;
      for (size_t index = 0; index < std::size(section_forms); ++index)
        if (section_forms[index].section == symbol.section) section = uint8_t(index + 1);
      uint8_t type = (section ? in_section : 0) | (symbol.is_global ? external : 0);
      if (type != wanted) continue;
      rows[id] = symbols.count();
      symbols.add(symbol.name, type, section, unit.address_of(symbol));
    }
  }
  return rows;
}

// Mach-O keeps a pointer's addend in the pointer, and an instruction's in a row of its own.
Bytes relocation_rows(SectionContents& section, const Table<Symbol, uint32_t>& symbol_rows) {
  Bytes rows;
  for (const Relocation& relocation : section.relocations) {
    const RelocationForm* form = relocation_forms;
    while (form->kind != relocation.kind) ++form;
    if (form->type == pointer)
      store(&section.bytes[relocation.offset], int64_t{relocation.addend});
    else if (relocation.addend != 0)
      append(rows,
             RelocationRow{relocation.offset, static_cast<uint32_t>(relocation.addend) & 0xffffff, 0, 2, 0, addend});
    append(rows, RelocationRow{relocation.offset, symbol_rows[relocation.symbol], form->is_relative,
                               form->type == pointer ? 3U : 2U, 1, form->type});
  }
  return rows;
}

}  // namespace

FileImage write_object(Unit& unit) {
  constexpr uint32_t commands_room = 1024;
  std::vector<SectionHeader> sections;
  uint32_t end = 0;
  for (const SectionForm& form : section_forms) {
    SectionContents& contents = unit[form.section];
    uint32_t address = align_up(end, contents.alignment);
    uint32_t offset = form.flags == zero_filled ? 0 : commands_room + address;
    auto alignment = static_cast<uint32_t>(std::countr_zero(contents.alignment));
    sections.push_back(
        {form.name, form.segment, address, contents.bytes.size(), offset, alignment, 0, 0, form.flags, {}});
    contents.address = address;
    end = address + size_of(contents.bytes);
  }

  Symbols symbols;
  Table<Symbol, uint32_t> symbol_rows = add_symbols(unit, symbols);
  FileImage file(commands_room);
  std::vector<Bytes> relocations;
  for (size_t index = 0; index < sections.size(); ++index) {
    SectionContents& contents = unit[section_forms[index].section];
    relocations.push_back(relocation_rows(contents, symbol_rows));
    if (sections[index].flags == zero_filled) continue;
    file.skip_to(sections[index].offset);
    file.add(std::move(contents.bytes));
  }
  uint32_t contents_size = file.size() - commands_room;
  for (size_t index = 0; index < sections.size(); ++index) {
    if (relocations[index].empty()) continue;
    sections[index].relocation_count = size_of(relocations[index]) / sizeof(RelocationRow);
    sections[index].relocations_offset = file.add_aligned(std::move(relocations[index]), 8);
  }

  Commands commands;
  constexpr uint32_t any = readable | writable | executable;
  commands.add(Command::segment,
               Segment{{}, 0, end, commands_room, contents_size, any, any, std::size(section_forms), 0},
               bytes_of(sections));
  commands.add_build_version();
  symbols.write(file, commands);
  file.overwrite_header(0, commands.with_header(object_file, 0));
  return file;
}

}  // namespace c0n::object::macho
