// Functions are laid out in order. Data and imports join the unit when a relocation first mentions them.
#include "object/assemble.h"

#include "object/dwarf/dwarf.h"
#include "object/site_tables.h"
#include "support/crew.h"
#include "support/timing.h"

namespace c0n::object {
namespace {

// Describing this much code is as much work as compiling one IR instruction.
constexpr size_t bytes_worth_an_instruction = 128;

class Assembler {
public:
  Assembler(const Program& program, Unit& unit)
      : program_(program), unit_(unit), placed_(program.symbols.size(), Symbol::none) {}

  // Gives each function's offset.
  std::vector<uint32_t> add_functions() {
    reserve();
    std::vector<uint32_t> starts;
    starts.reserve(program_.functions.size());
    for (const FunctionCode& function : program_.functions) starts.push_back(add_code(function));
    for (size_t index = 0; index < starts.size(); ++index) add_relocations(program_.functions[index], starts[index]);
    return starts;
  }

  uint32_t offset_of(Symbol function) { return unit_.symbols[place(function)].offset; }

private:
  void reserve() {
    size_t bytes = 256;  // for the linker's stubs
    size_t relocations = 0;
    for (const FunctionCode& function : program_.functions) {
      bytes += function.bytes.size() + function.alignment;
      relocations += function.relocations.size();
    }
    unit_[Section::text].bytes.reserve(bytes);
    unit_[Section::text].relocations.reserve(relocations);
  }

  uint32_t add_code(const FunctionCode& function) {
    SectionContents& text = unit_[Section::text];
    char trap = unit_.target == Target::x86_64_linux ? '\xcc' : '\0';
    uint32_t start = text.align(function.alignment, trap);
    text.bytes += bytes_of(function.bytes);
    placed_[function.symbol] = unit_.symbols.add({.name = program_.symbols[function.symbol].name,
                                                  .section = Section::text,
                                                  .is_function = true,
                                                  .offset = start,
                                                  .size = size_of(text.bytes) - start});
    return start;
  }

  void add_relocations(const FunctionCode& function, uint32_t start) {
    Symbol pool = Symbol::none;
    if (!function.pool.empty()) {
      pool = start_object(Section::constants, function.pool_alignment);
      unit_[Section::constants].bytes += bytes_of(function.pool);
    }
    for (Relocation relocation : function.relocations) {
      relocation.offset += start;
      relocation.symbol = relocation.symbol == Symbol::pool ? pool : place(relocation.symbol);
      unit_[Section::text].relocations.push_back(relocation);
    }
  }

  Symbol start_object(Section section, uint32_t alignment) {
    return unit_.add_label(section, unit_[section].align(alignment));
  }

  Symbol place(Symbol symbol) {
    if (placed_[symbol] == Symbol::none) placed_[symbol] = add(program_.symbols[symbol]);
    return placed_[symbol];
  }

  Symbol add(const SymbolInfo& symbol) {
    switch (symbol.kind) {
      case SymbolKind::import:
        return unit_.symbols.add({.name = symbol.name, .is_global = true, .location = symbol.location});
      case SymbolKind::string: {
        SectionContents& constants = unit_[Section::constants];
        constants.align(4);
        append(constants.bytes, size_of(symbol.name));
        return unit_.add_label(Section::constants, append_string(constants.bytes, symbol.name));
      }
      case SymbolKind::record: {
        Symbol record = start_object(Section::data, 8);
        unit_[Section::data].add_field(RelocationKind::address, place(symbol.code));
        return record;
      }
      case SymbolKind::function: break;
    }
    assert(!"a function is mentioned but has no code");
    return Symbol::none;
  }

  const Program& program_;
  Unit& unit_;
  Table<Symbol, Symbol> placed_;  // from the program's symbols to the unit's
};

}  // namespace

Unit assemble(const Program& program, const Sources& sources, const AssemblyOptions& options) {
  Unit unit(options.target);
  Assembler assembler(program, unit);
  std::vector<uint32_t> starts = assembler.add_functions();

  auto define = [&](std::string_view name, Section section, uint32_t offset) {
    unit.symbols.add({.name = name, .section = section, .is_global = true, .offset = offset});
  };
  define(abi::symbol::program_main, Section::text, assembler.offset_of(program.main));
  define(abi::symbol::code, Section::text, 0);
  define(abi::symbol::tables, Section::constants, unit[Section::constants].align(4));
  auto add_site_tables = [&] { append_site_tables(unit[Section::constants].bytes, program, starts, sources, options); };
  if (options.target == Target::arm64_macos) {
    add_site_tables();
    return unit;
  }

  // The lines take as long as all the other tables. Each job writes sections of its own.
  const dwarf::Subject subject{program, starts, sources, options.debug_info, unit.add_label(Section::text, 0)};
  Crew crew(2, unit[Section::text].bytes.size() / bytes_worth_an_instruction);
  if (crew.thread_count() > 1) sources.index_all();
  crew.run([&](uint32_t job, uint32_t) {
    if (job == 0) add_site_tables();
    Stage stage("dwarf");
    if (job == 1) return dwarf::add_lines(unit, subject);
    dwarf::add_call_frames(unit, subject);
    dwarf::add_entries(unit, subject);
  });
  return unit;
}

}  // namespace c0n::object
