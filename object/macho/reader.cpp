// Reads a relocatable Mach-O object: the runtime's, when c0n is built.
#include <optional>

#include "object/macho/format.h"
#include "object/macho/macho.h"

namespace c0n::object::macho {
namespace {

// Section::undefined stands for one that is left out.
std::optional<Section> classify(const SectionHeader& header) {
  constexpr uint32_t last_plain_type = 4, literals_16 = 0xe;
  uint32_t type = header.flags & section_type_mask;
  if (header.segment.view() == "__LD" || header.name.view() == "__eh_frame") return Section::undefined;
  if (type > last_plain_type && type != literals_16) return std::nullopt;
  if (type == zero_filled) return Section::zeros;
  if (header.flags & instructions) return Section::text;
  return header.segment.view() == "__TEXT" ? Section::constants : Section::data;
}

class ObjectReader {
public:
  ObjectReader(std::string_view bytes, Unit& unit) : file_(bytes), unit_(unit), first_symbol_(unit.symbols.size()) {}

  std::string read() {
    auto header = file_.at<Header>(0);
    if (header.magic != magic_64 || header.cpu != cpu_arm64 || header.file_type != object_file)
      return "it is not an object for this target";
    SymbolTable symbols{};
    uint64_t offset = sizeof header;
    for (uint32_t index = 0; index < header.command_count && !file_.damaged(); ++index) {
      auto command = file_.at<CommandHeader>(offset);
      if (command.size < sizeof command) return "it is damaged";
      uint64_t body = offset + sizeof command;
      if (command.command == Command::symbols) symbols = file_.at<SymbolTable>(body);
      if (command.command == Command::segment)
        sections_ = file_.rows<SectionHeader>(body + sizeof(Segment), file_.at<Segment>(body).section_count);
      offset += command.size;
    }
    for (const SectionHeader& section : sections_)
      if (!add_section(section))
        return std::string("the linker does not support its section ").append(section.name.view());
    add_symbols(symbols);
    for (size_t index = 0; index < sections_.size(); ++index)
      if (!add_relocations(sections_[index], starts_[index]))
        return "the linker does not support one of its relocations";
    return file_.damaged() ? "it is damaged" : "";
  }

private:
  bool add_section(const SectionHeader& header) {
    std::optional<Section> section = classify(header);
    if (!section) return false;
    std::string_view bytes = is_zero_filled(*section) ? "" : file_.bytes(header.offset, header.size);
    std::optional<UnitSymbol> start = unit_.add_input(*section, bytes, header.size, 1U << (header.alignment_log2 & 31));
    if (start) starts_.push_back(*start);
    return start.has_value();
  }

  void add_symbols(const SymbolTable& table) {
    for (const SymbolRow& row : file_.rows<SymbolRow>(table.offset, table.count)) {
      UnitSymbol symbol;
      if (row.section > 0 && row.section <= starts_.size()) {
        symbol = starts_[row.section - 1];
        symbol.offset += static_cast<uint32_t>(row.value - sections_[row.section - 1].address);
      }
      std::string_view name = file_.string(uint64_t{table.names_offset} + row.name);
      if (name.starts_with('_')) symbol.name = name.substr(1);
      symbol.is_global = row.type & external;
      symbol.is_function = symbol.section == Section::text && !symbol.name.empty();
      unit_.symbols.add(symbol);
    }
  }

  bool add_relocations(const SectionHeader& header, const UnitSymbol& start) {
    if (start.section == Section::undefined) return true;
    int32_t pending_addend = 0;
    for (const RelocationRow& row : file_.rows<RelocationRow>(header.relocations_offset, header.relocation_count)) {
      if (row.type == addend) {
        pending_addend = static_cast<int32_t>(uint32_t{row.symbol} << 8) >> 8;
        continue;
      }
      const RelocationForm* form = relocation_forms;
      while (form != std::end(relocation_forms) && form->type != row.type) ++form;
      if (form == std::end(relocation_forms) || !row.names_symbol) return false;
      if (row.type == pointer) pending_addend = file_.at<int32_t>(uint64_t{header.offset} + row.offset);
      unit_[start.section].relocations.push_back({start.offset + row.offset, form->kind,
                                                  Symbol(first_symbol_ + row.symbol),
                                                  std::exchange(pending_addend, 0)});
    }
    return true;
  }

  ByteReader file_;
  Unit& unit_;
  uint32_t first_symbol_;
  std::vector<SectionHeader> sections_;
  std::vector<UnitSymbol> starts_;  // of those sections, in the unit
};

}  // namespace

std::string read_object(std::string_view file, Unit& unit) { return ObjectReader(file, unit).read(); }

}  // namespace c0n::object::macho
