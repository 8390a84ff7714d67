// The build's tool that prepares a target's runtime for embedding in c0n:
//
//   prelink object TARGET OUTPUT OBJECT...             joins the objects into the one that --emit=runtime writes
//   prelink image TARGET OUTPUT OBJECT... LIBRARY...   links them into a RuntimeImage
//
// A LIBRARY is one of the target's C libraries, or a .txt file that lists the names in one.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "object/elf/elf.h"
#include "object/link.h"
#include "object/macho/macho.h"
#include "object/relocate.h"

namespace c0n::object {
namespace {

[[noreturn]] void fail(std::string_view subject, std::string_view problem) {
  std::cerr << "prelink: " << subject << ": " << problem << '\n';
  std::exit(1);
}

// The contents last as long as the tool does.
std::string_view read(const std::string& path) {
  static std::forward_list<std::string> files;
  if (int error = read_file(path, files.emplace_front())) fail(path, std::strerror(error));
  return files.front();
}

Library read_name_list(std::string_view text) {
  static std::forward_list<std::string> names;
  Library library{"libSystem", "", {}};
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    for (std::string word; words >> word;) library.exports.push_back({names.emplace_front(word), ""});
  }
  return library;
}

// Leaves one symbol for each global name, and only those locals that are functions or that something refers to.
void merge_symbols(Unit& unit) {
  std::map<std::string_view, Symbol> globals;
  for (Symbol id : unit.symbols.ids()) {
    if (!unit.symbols[id].is_global) continue;
    Symbol& known = globals.try_emplace(unit.symbols[id].name, id).first->second;
    if (unit.symbols[known].section == Section::undefined) known = id;
  }

  Table<Symbol, UnitSymbol> kept;
  Table<Symbol, Symbol> numbers(unit.symbols.size(), Symbol::none);
  auto keep = [&](Symbol id) {
    if (unit.symbols[id].is_global) id = globals[unit.symbols[id].name];
    if (numbers[id] == Symbol::none) numbers[id] = kept.add(unit.symbols[id]);
    return numbers[id];
  };
  for (Symbol id : unit.symbols.ids()) {
    const UnitSymbol& symbol = unit.symbols[id];
    if (symbol.section != Section::undefined && (symbol.is_global || symbol.is_function)) keep(id);
  }
  for (SectionContents& section : unit.sections)
    for (Relocation& relocation : section.relocations) relocation.symbol = keep(relocation.symbol);
  unit.symbols = std::move(kept);
}

class ImageWriter {
public:
  ImageWriter(Unit& unit, const std::vector<Library>& libraries) : unit_(unit) {
    for (const Library& library : libraries)
      for (const Export& name : library.exports) system_.try_emplace(name.name, SystemExport{name, library.name});
  }

  // What every compile reads comes first, so that it touches few pages.
  Bytes write() {
    add_slots_and_stubs(unit_);
    lay_out();
    std::optional<std::vector<Pointer>> pointers = relocate(unit_);
    if (!pointers) fail("the runtime", "it refers to an undefined symbol directly; was it compiled with -fPIC?");
    Bytes text = unit_[Section::text].bytes;
    text.resize(unit_[Section::constants].address);
    header_.text = add(text + unit_[Section::constants].bytes);
    header_.data = add(unit_[Section::data].bytes);
    add_definitions();
    add_pointers(*pointers);
    add_system_functions();
    store(out_.data(), header_);
    return out_;
  }

private:
  struct SystemExport {
    Export symbol;
    std::string_view library;
  };

  void lay_out() {
    uint32_t end = 0;
    for (Section section : {Section::text, Section::constants, Section::data, Section::zeros}) {
      unit_[section].address = align_up(end, section == Section::data ? adrp_page_size : unit_[section].alignment);
      end = unit_[section].address + size_of(unit_[section].bytes);
    }
    SectionContents& thread = unit_[Section::thread_zeros];
    header_.data_address = unit_[Section::data].address;
    header_.zeros_address = unit_[Section::zeros].address;
    header_.zeros_size = size_of(unit_[Section::zeros].bytes);
    header_.thread_size = align_up(thread.bytes.size(), thread.alignment);
    header_.thread_alignment = thread.alignment;
    thread.address = -int64_t{header_.thread_size};
  }

  RuntimeImage::Range add(std::string_view bytes) {
    RuntimeImage::Range range{pad(out_, 4), size_of(bytes)};
    out_ += bytes;
    return range;
  }

  RuntimeImage::Range add_name(std::string_view name) {
    auto [known, is_new] = names_.try_emplace(name);
    if (is_new) known->second = add(name);
    return known->second;
  }

  RuntimeImage::SystemName add_system_name(const SystemExport& row) {
    return {add_name(row.symbol.name), add_name(row.symbol.version), add_name(row.library)};
  }

  void add_definitions() {
    std::string_view entry = unit_.target == Target::arm64_macos ? "main" : "_start";
    std::vector<UnitSymbol> symbols(unit_.symbols.begin(), unit_.symbols.end());
    // A debugger must find only the program's own `main`.
    for (UnitSymbol& symbol : symbols)
      if (symbol.name == "main" && symbol.name != entry) symbol.name = "c0n_start";
    std::ranges::stable_sort(symbols, [](auto& a, auto& b) { return a.name < b.name; });
    std::vector<RuntimeImage::Definition> globals, locals;
    for (const UnitSymbol& symbol : symbols) {
      if (symbol.section == Section::undefined || !(symbol.is_global || symbol.is_function)) continue;
      bool is_thread_local = symbol.section == Section::thread_zeros;
      uint32_t address = is_thread_local ? symbol.offset : static_cast<uint32_t>(unit_.address_of(symbol));
      if (symbol.name == entry) header_.entry = address;
      (symbol.is_global ? globals : locals)
          .push_back({add_name(symbol.name), address, symbol.size, symbol.is_function, is_thread_local});
    }
    header_.globals = add(bytes_of(globals));
    header_.locals = add(bytes_of(locals));
  }

  RuntimeImage::SystemName resolve(std::string_view name) {
    if (name == abi::symbol::program_main || name == abi::symbol::code || name == abi::symbol::tables)
      return {add_name(name), {}, {}};
    auto found = system_.find(name);
    if (found == system_.end()) fail(name, "the runtime uses it, but the target's C library does not define it");
    return add_system_name(found->second);
  }

  void add_pointers(std::vector<Pointer>& pointers) {
    std::ranges::sort(pointers, [](auto& a, auto& b) { return a.address < b.address; });
    std::vector<RuntimeImage::DataPointer> rows;
    for (const Pointer& pointer : pointers) {
      rows.push_back({pointer.address, pointer.target, {}});
      if (pointer.import != Symbol::none) rows.back().import = resolve(unit_.symbols[pointer.import].name);
    }
    header_.pointers = add(bytes_of(rows));
  }

  void add_system_functions() {
    std::vector<RuntimeImage::SystemName> rows;
    for (const auto& [name, row] : system_)
      if (row.symbol.is_function && row.symbol.version != "GLIBC_PRIVATE") rows.push_back(add_system_name(row));
    header_.system_functions = add(bytes_of(rows));
  }

  Unit& unit_;
  std::map<std::string_view, SystemExport> system_;
  std::map<std::string_view, RuntimeImage::Range> names_;
  RuntimeImage::Header header_;
  Bytes out_ = Bytes(sizeof header_, '\0');
};

void read_input(const std::string& path, Unit& unit, std::vector<Library>& libraries) {
  if (path.ends_with(".txt")) {
    libraries.push_back(read_name_list(read(path)));
  } else if (path.ends_with(".o")) {
    std::string problem =
        (unit.target == Target::arm64_macos ? macho::read_object : elf::read_object)(read(path), unit);
    if (!problem.empty()) fail(path, problem);
  } else {
    std::optional<Library> library = elf::read_library(read(path), unit.target);
    if (!library) fail(path, "it is not a shared library for this target");
    libraries.push_back(std::move(*library));
  }
}

void prelink(const std::vector<std::string>& arguments) {
  if (arguments.size() < 4) fail("usage", "prelink object|image TARGET OUTPUT INPUT...");
  size_t target = std::find(std::begin(target_names), std::end(target_names), arguments[1]) - target_names;
  if (target == std::size(target_names)) fail(arguments[1], "no such target");

  Unit unit(static_cast<Target>(target));
  std::vector<Library> libraries;
  for (size_t index = 3; index < arguments.size(); ++index) read_input(arguments[index], unit, libraries);
  merge_symbols(unit);

  FileImage file;
  if (arguments[0] == "object")
    file = write_object(std::move(unit));
  else
    file.add(ImageWriter(unit, libraries).write());
  std::ofstream out(arguments[2], std::ios::binary);
  for (std::string_view piece : file.pieces()) out << piece;
  if (!out.flush()) fail(arguments[2], "cannot write it");
}

}  // namespace
}  // namespace c0n::object

int main(int argc, char** argv) { c0n::object::prelink({argv + 1, argv + argc}); }
