// Reads the runtime's objects, when c0n is built, and shared libraries. Both go by the section headers.
#include <algorithm>
#include <unordered_map>

#include "object/elf/elf.h"
#include "object/elf/format.h"

namespace c0n::object::elf {
namespace {

class Reader : public ByteReader {
public:
  explicit Reader(std::string_view file) : ByteReader(file), header_(at<Elf64_Ehdr>(0)) {
    sections_ = rows<Elf64_Shdr>(header_.e_shoff, header_.e_shnum);
  }

  bool is(uint16_t type, Target target) const {
    return std::memcmp(header_.e_ident, ELFMAG, SELFMAG) == 0 && header_.e_ident[EI_CLASS] == ELFCLASS64 &&
           header_.e_type == type && header_.e_machine == machine_of(target) && !damaged();
  }
  const std::vector<Elf64_Shdr>& sections() const { return sections_; }

  // Gives an empty section if there is none.
  Elf64_Shdr find(uint32_t type) const {
    for (const Elf64_Shdr& section : sections_)
      if (section.sh_type == type) return section;
    return {};
  }
  template <class Row>
  std::vector<Row> rows_of(const Elf64_Shdr& section) {
    return rows<Row>(section.sh_offset, static_cast<uint32_t>(section.sh_size / sizeof(Row)));
  }
  std::string_view string_in(uint32_t table, uint64_t offset) {
    return string(table < sections_.size() ? sections_[table].sh_offset + offset : UINT64_MAX);
  }
  std::string_view name_of(const Elf64_Shdr& section) { return string_in(header_.e_shstrndx, section.sh_name); }

private:
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
};

// Section::undefined stands for one that is left out.
std::optional<Section> classify(const Elf64_Shdr& section, std::string_view name) {
  if (!(section.sh_flags & SHF_ALLOC) || name == ".eh_frame") return Section::undefined;
  if (section.sh_type == SHT_NOBITS) return section.sh_flags & SHF_TLS ? Section::thread_zeros : Section::zeros;
  if (section.sh_type != SHT_PROGBITS || section.sh_flags & SHF_TLS) return std::nullopt;
  if (section.sh_flags & SHF_EXECINSTR) return Section::text;
  return section.sh_flags & SHF_WRITE ? Section::data : Section::constants;
}

// The names of the versions that a library defines, by number.
std::unordered_map<uint16_t, std::string_view> read_versions(Reader& file) {
  std::unordered_map<uint16_t, std::string_view> names;
  Elf64_Shdr section = file.find(SHT_GNU_verdef);
  for (uint64_t offset = 0; offset < section.sh_size;) {
    auto version = file.at<Elf64_Verdef>(section.sh_offset + offset);
    auto name = file.at<Elf64_Verdaux>(section.sh_offset + offset + version.vd_aux);
    if (!(version.vd_flags & VER_FLG_BASE)) names[version.vd_ndx] = file.string_in(section.sh_link, name.vda_name);
    if (version.vd_next == 0) break;
    offset += version.vd_next;
  }
  return names;
}

}  // namespace

std::string read_object(std::string_view bytes, Unit& unit) {
  Reader file(bytes);
  if (!file.is(ET_REL, unit.target)) return "it is not an object for this target";

  std::vector<UnitSymbol> starts;  // of the file's sections, in the unit
  for (const Elf64_Shdr& header : file.sections()) {
    std::optional<Section> section = classify(header, file.name_of(header));
    if (!section) return std::string("the linker does not support its section ").append(file.name_of(header));
    std::string_view contents = header.sh_type == SHT_NOBITS ? "" : file.bytes(header.sh_offset, header.sh_size);
    std::optional<UnitSymbol> start =
        unit.add_input(*section, contents, header.sh_size, std::max<uint64_t>(header.sh_addralign, 1));
    if (!start) return "it is damaged";
    starts.push_back(*start);
  }

  uint32_t first_symbol = unit.symbols.size();
  Elf64_Shdr symbols = file.find(SHT_SYMTAB);
  for (const Elf64_Sym& row : file.rows_of<Elf64_Sym>(symbols)) {
    UnitSymbol symbol = row.st_shndx < starts.size() ? starts[row.st_shndx] : UnitSymbol{};
    symbol.name = file.string_in(symbols.sh_link, row.st_name);
    symbol.is_global = ELF64_ST_BIND(row.st_info) != STB_LOCAL;
    symbol.is_function = ELF64_ST_TYPE(row.st_info) == STT_FUNC;
    symbol.offset += static_cast<uint32_t>(row.st_value);
    symbol.size = static_cast<uint32_t>(row.st_size);
    unit.symbols.add(symbol);
  }

  for (const Elf64_Shdr& header : file.sections()) {
    if (header.sh_type != SHT_RELA || header.sh_info >= starts.size()) continue;
    const UnitSymbol& start = starts[header.sh_info];
    if (start.section == Section::undefined) continue;
    for (const Elf64_Rela& row : file.rows_of<Elf64_Rela>(header)) {
      std::optional<RelocationKind> kind = relocation_kind(unit.target, ELF64_R_TYPE(row.r_info));
      if (!kind) return "the linker does not support relocation " + std::to_string(ELF64_R_TYPE(row.r_info));
      unit[start.section].relocations.push_back({start.offset + static_cast<uint32_t>(row.r_offset), *kind,
                                                 Symbol(first_symbol + ELF64_R_SYM(row.r_info)),
                                                 static_cast<int32_t>(row.r_addend)});
    }
  }
  return file.damaged() ? "it is damaged" : "";
}

std::optional<Library> read_library(std::string_view bytes, Target target) {
  constexpr uint16_t not_default = 0x8000;
  Reader file(bytes);
  if (!file.is(ET_DYN, target)) return std::nullopt;

  Library library;
  Elf64_Shdr dynamic = file.find(SHT_DYNAMIC);
  for (const Elf64_Dyn& row : file.rows_of<Elf64_Dyn>(dynamic))
    if (row.d_tag == DT_SONAME) library.name = file.string_in(dynamic.sh_link, row.d_un.d_val);

  std::unordered_map<uint16_t, std::string_view> version_names = read_versions(file);
  Elf64_Shdr table = file.find(SHT_DYNSYM);
  std::vector<Elf64_Sym> symbols = file.rows_of<Elf64_Sym>(table);
  std::vector<uint16_t> versions = file.rows_of<uint16_t>(file.find(SHT_GNU_versym));
  versions.resize(symbols.size(), VER_NDX_GLOBAL);
  for (size_t index = 0; index < symbols.size(); ++index) {
    const Elf64_Sym& symbol = symbols[index];
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || versions[index] & not_default)
      continue;
    uint8_t type = ELF64_ST_TYPE(symbol.st_info);
    library.exports.push_back({file.string_in(table.sh_link, symbol.st_name), version_names[versions[index]],
                               type != STT_OBJECT && type != STT_TLS});
  }
  if (file.damaged()) return std::nullopt;
  return library;
}

}  // namespace c0n::object::elf
