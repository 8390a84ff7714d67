// Resolves the program's imports, lays it out around the runtime as executable.h shows, and relocates it.
#include "object/link.h"

#include <algorithm>

#include "object/dwarf/dwarf.h"
#include "object/elf/elf.h"
#include "object/executable.h"
#include "object/macho/macho.h"
#include "object/relocate.h"

namespace c0n::object {
namespace {

const RuntimeImage& choose_runtime(const Unit& program, const LinkInputs& inputs) {
  for (const UnitSymbol& symbol : program.symbols)
    if (symbol.section == Section::undefined && !inputs.core_runtime.find(symbol.name) &&
        inputs.full_runtime.find(symbol.name))
      return inputs.full_runtime;
  return inputs.core_runtime;
}

void add_once(std::vector<std::string_view>& names, std::string_view name) {
  if (!name.empty() && !std::ranges::contains(names, name)) names.push_back(name);
}

std::string no_definition_of(std::string_view name) { return fill("no library defines the function '{}'", {name}); }

class Linker {
public:
  Linker(Unit& program, const LinkInputs& inputs)
      : program_(program),
        runtime_(choose_runtime(program, inputs)),
        libraries_(inputs.libraries),
        import_numbers_(program.symbols.size(), Fixup::no_import) {}

  std::optional<Executable> link(Diagnostics& diagnostics) {
    out_.target = program_.target;
    out_.imports.reserve(runtime_.pointers().size() + 8);
    for (const Library& library : libraries_) {
      add_once(out_.libraries, library.name);
      add_once(out_.library_folders, library.folder);
    }
    if (!resolve_imports(diagnostics)) return std::nullopt;
    add_slots_and_stubs(program_);
    lay_out();
    std::optional<std::vector<Pointer>> pointers = relocate(program_);
    if (!pointers) {
      diagnostics.error(Span{}, "the program is too large: a call cannot reach its target");
      return std::nullopt;
    }
    add_runtime_fixups();
    for (const Pointer& pointer : *pointers) {
      uint32_t import = pointer.import == Symbol::none ? Fixup::no_import : import_numbers_[pointer.import];
      out_.fixups.push_back({pointer.address, pointer.target, import});
    }
    list_functions();
    take_sections();
    return std::move(out_);
  }

private:
  bool resolve_imports(Diagnostics& diagnostics) {
    bool resolved = true;
    for (Symbol id : program_.symbols.ids()) {
      UnitSymbol& symbol = program_.symbols[id];
      if (symbol.section != Section::undefined) continue;
      if (const RuntimeImage::Definition* definition = runtime_.find(symbol.name)) {
        symbol.section = definition->is_thread_local ? Section::thread_zeros : Section::runtime;
        symbol.offset = definition->address;
      } else if (std::optional<Import> import = find_function(symbol.name)) {
        import_numbers_[id] = add_import(*import);
      } else {
        report_undefined(symbol, program_.target, diagnostics);
        resolved = false;
      }
    }
    return resolved;
  }

  std::optional<Import> find_function(std::string_view name) const {
    for (const Library& library : libraries_)
      for (const Export& candidate : library.exports)
        if (candidate.name == name && candidate.is_function) return Import{name, candidate.version, library.name};
    if (const RuntimeImage::SystemName* found = runtime_.find_in_system(name)) return runtime_.import(*found);
    return std::nullopt;
  }

  uint32_t add_import(const Import& import) {
    add_once(out_.libraries, import.library);
    out_.imports.push_back(import);
    return static_cast<uint32_t>(out_.imports.size() - 1);
  }

  void place(Part part, Section section, uint32_t address, uint32_t offset) {
    program_[section].address = address;
    out_[part] = {address, offset, size_of(program_[section].bytes), program_[section].alignment};
  }

  void lay_out() {
    const RuntimeImage::Header& runtime = runtime_.header();
    uint32_t page = page_size(out_.target);
    uint32_t end = headers_size;
    for (auto [part, section] : program_parts) {
      uint32_t address = align_up(end, program_[section].alignment);
      place(part, section, address, address);
      end = out_[part].end();
    }
    out_[Part::unwind_index] = {end, end, dwarf::index_size(program_[Section::unwind].bytes), 4};
    end = out_[Part::unwind_index].end();

    uint32_t data = align_up(end + runtime.data_address, page);
    uint32_t text = data - runtime.data_address;
    uint32_t zeros = text + runtime.zeros_address;
    out_[Part::runtime_text] = {text, text, runtime.text.size, adrp_page_size};
    out_[Part::runtime_data] = {data, data, runtime.data.size, adrp_page_size, Bytes(runtime_[runtime.data])};
    out_[Part::runtime_zeros] = {zeros, zeros, runtime.zeros_size, 1};
    program_[Section::runtime].address = text;
    program_[Section::thread_zeros].address = -int64_t{runtime.thread_size};  // the block ends at the thread pointer

    place(Part::data, Section::data, align_up(out_[Part::runtime_zeros].end(), page),
          align_up(out_[Part::runtime_data].end(), page));
    out_.runtime_text = runtime_[runtime.text];
    out_.entry = text + runtime.entry;
    out_.thread_size = runtime.thread_size;
    out_.thread_alignment = runtime.thread_alignment;
  }

  uint32_t address_in_program(std::string_view name) const {
    for (const UnitSymbol& symbol : program_.symbols)
      if (symbol.is_global && symbol.section < Section::runtime && symbol.name == name)
        return static_cast<uint32_t>(program_.address_of(symbol));
    assert(!"the runtime needs a symbol that the program lacks");
    return 0;
  }

  void add_runtime_fixups() {
    uint32_t base = out_[Part::runtime_text].address;
    out_.fixups.reserve(runtime_.pointers().size() + program_[Section::data].relocations.size());
    for (const RuntimeImage::DataPointer& pointer : runtime_.pointers()) {
      Import import = runtime_.import(pointer.import);
      if (import.name.empty())
        out_.fixups.push_back({base + pointer.address, base + pointer.target});
      else if (import.library.empty())
        out_.fixups.push_back({base + pointer.address, address_in_program(import.name)});
      else
        out_.fixups.push_back({base + pointer.address, 0, add_import(import)});
    }
  }

  void list_functions() {
    out_.functions.reserve(program_.symbols.size() + runtime_.globals().size() + runtime_.locals().size());
    for (const UnitSymbol& symbol : program_.symbols)
      if (symbol.is_function)
        out_.functions.push_back({symbol.name, static_cast<uint32_t>(program_.address_of(symbol)), symbol.size});
    uint32_t base = out_[Part::runtime_text].address;
    for (std::span<const RuntimeImage::Definition> definitions : {runtime_.globals(), runtime_.locals()})
      for (const RuntimeImage::Definition& symbol : definitions)
        if (symbol.is_function)
          out_.functions.push_back({runtime_[symbol.name], base + symbol.address, symbol.size, Part::runtime_text});
  }

  void take_sections() {
    for (auto [part, section] : program_parts) out_[part].bytes = std::move(program_[section].bytes);
    out_[Part::unwind_index].bytes = dwarf::index_call_frames(out_[Part::unwind].bytes);
    out_[Part::data].bytes = std::move(program_[Section::data].bytes);
    for (Section section : file_sections())
      if (is_debug(section) && !program_[section].bytes.empty())
        out_.debug_sections.emplace_back(section, std::move(program_[section].bytes));
  }

  // Those in front of the runtime.
  static constexpr std::pair<Part, Section> program_parts[] = {
      {Part::text, Section::text}, {Part::constants, Section::constants}, {Part::unwind, Section::unwind}};

  Unit& program_;
  const RuntimeImage& runtime_;
  std::span<const Library> libraries_;
  Table<Symbol, uint32_t> import_numbers_;
  Executable out_;
};

}  // namespace

FileImage Executable::take_contents() {
  FileImage file(headers_size);
  for (Part part : IdRange<Part>(part_count)) {
    if (part == Part::runtime_zeros) continue;
    file.skip_to((*this)[part].offset);
    if (part == Part::runtime_text)
      file.borrow(runtime_text);
    else
      file.add(std::move((*this)[part].bytes));
  }
  return file;
}

std::optional<FileImage> link_executable(Unit program, const LinkInputs& inputs, Diagnostics& diagnostics) {
  std::optional<Executable> executable = Linker(program, inputs).link(diagnostics);
  if (!executable) return std::nullopt;
  if (program.target == Target::arm64_macos) return macho::write_executable(*executable, inputs.output_name);
  return elf::write_executable(*executable);
}

void report_undefined(const UnitSymbol& symbol, Target target, Diagnostics& diagnostics) {
  Diagnostic& error = diagnostics.error(symbol.location, no_definition_of(symbol.name));
  if (target == Target::arm64_macos)
    error.hint(
        "for arm64-macos c0n knows the ISO C and POSIX functions; for others use --emit=obj and link on the Mac");
  else
    error.hint("name the library that defines it with -l, or give its .so, .a or .o file");
}

void warn_if_undefined(std::string_view name, Location location, const RuntimeImage& runtime,
                       Diagnostics& diagnostics) {
  if (runtime.find(name) || runtime.find_in_system(name)) return;
  diagnostics.warning(location, no_definition_of(name))
      .hint("clang will need the library that defines it; naming that here too, with -l, ends this warning");
}

FileImage write_object(Unit unit) {
  return unit.target == Target::arm64_macos ? macho::write_object(unit) : elf::write_object(unit);
}

}  // namespace c0n::object
