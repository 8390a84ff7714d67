// Writes a unit as a relocatable ELF object, for the system's linkers.
#include "object/elf/elf.h"
#include "object/elf/format.h"

namespace c0n::object::elf {
namespace {

using SectionNumbers = std::array<uint16_t, index_of(Section::undefined) + 1>;

Table<Symbol, uint8_t> symbol_types(const Unit& unit) {
  Table<Symbol, uint8_t> types;
  for (const UnitSymbol& symbol : unit.symbols)
    types.add(symbol.section == Section::thread_zeros ? STT_TLS : symbol.is_function ? STT_FUNC : STT_NOTYPE);
  // Linkers insist that an undefined thread-local symbol says what it is.
  for (const Relocation& relocation : unit[Section::text].relocations)
    if (relocation.kind == RelocationKind::x86_thread_offset) types[relocation.symbol] = STT_TLS;
  return types;
}

// Each symbol's row in the file, where locals must precede globals.
struct SymbolOrder {
  explicit SymbolOrder(const Unit& unit) {
    for (const UnitSymbol& symbol : unit.symbols) local_count += !symbol.is_global;
    uint32_t next[] = {1, local_count};
    for (const UnitSymbol& symbol : unit.symbols) rows.add(next[symbol.is_global]++);
  }

  Table<Symbol, uint32_t> rows;
  uint32_t local_count = 1;
};

uint16_t add_symbols(Writer& writer, const Unit& unit, const SymbolOrder& order, const SectionNumbers& numbers) {
  Table<Symbol, uint8_t> types = symbol_types(unit);
  Bytes rows((unit.symbols.size() + 1) * sizeof(Elf64_Sym), '\0');
  Bytes names(1, '\0');
  for (Symbol id : unit.symbols.ids()) {
    const UnitSymbol& symbol = unit.symbols[id];
    auto info = static_cast<uint8_t>(ELF64_ST_INFO(symbol.is_global ? STB_GLOBAL : STB_LOCAL, types[id]));
    Elf64_Sym row{symbol.name.empty() ? 0 : append_string(names, symbol.name),
                  info,
                  STV_DEFAULT,
                  numbers[index_of(symbol.section)],
                  symbol.offset,
                  symbol.size};
    store(&rows[order.rows[id] * sizeof row], row);
  }
  return writer.add_symbols(std::move(rows), std::move(names), order.local_count);
}

Bytes relocation_rows(Target target, const SectionContents& section, const SymbolOrder& order) {
  Bytes rows;
  for (const Relocation& relocation : section.relocations) {
    uint32_t type = relocation_type(target, relocation.kind, &section.bytes[relocation.offset]);
    append(rows, Elf64_Rela{relocation.offset, ELF64_R_INFO(order.rows[relocation.symbol], type), relocation.addend});
  }
  return rows;
}

}  // namespace

FileImage write_object(Unit& unit) {
  Writer writer((FileImage(sizeof(Elf64_Ehdr))));
  SymbolOrder order(unit);
  SectionNumbers numbers{};
  std::vector<uint16_t> relocation_sections;
  for (Section section : file_sections()) {
    SectionContents& contents = unit[section];
    if (contents.bytes.empty() && section != Section::data) continue;
    Bytes relocations = relocation_rows(unit.target, contents, order);
    numbers[index_of(section)] = writer.add(kind_of(section), std::move(contents.bytes), contents.alignment);
    if (relocations.empty()) continue;
    std::string name = std::string(".rela").append(kind_of(section).name);
    uint16_t number = writer.add({name, SHT_RELA, SHF_INFO_LINK, sizeof(Elf64_Rela)}, std::move(relocations), 8);
    writer[number].sh_info = numbers[index_of(section)];
    relocation_sections.push_back(number);
  }
  writer.add({".note.GNU-stack", SHT_PROGBITS, 0}, {}, 1);  // or the stack would be made executable
  uint16_t symbols = add_symbols(writer, unit, order, numbers);
  for (uint16_t number : relocation_sections) writer[number].sh_link = symbols;
  return writer.finish(unit.target, ET_REL);
}

}  // namespace c0n::object::elf
