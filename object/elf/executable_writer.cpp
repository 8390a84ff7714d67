// Writes a position-independent ELF executable for glibc's loader.
//
// Every import is bound at start-up and nothing is exported, so there is no PLT and no hash table. The loader's tables
// follow the program's data in the last segment, which lets the headers have a fixed size.
#include <algorithm>

#include "object/elf/elf.h"
#include "object/elf/format.h"

namespace c0n::object::elf {
namespace {

constexpr uint32_t loader_path_offset = 1024;

std::string_view loader_path(Target target) {
  return target == Target::x86_64_linux ? "/lib64/ld-linux-x86-64.so.2" : "/lib/ld-linux-aarch64.so.1";
}

// The System V hash, by which the loader matches version names.
uint32_t name_hash(std::string_view name) {
  uint32_t hash = 0;
  for (unsigned char character : name) {
    hash = (hash << 4) + character;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  return hash;
}

class ExecutableWriter {
public:
  explicit ExecutableWriter(Executable& executable) : in_(executable), out_(start_file(executable)) {}

  FileImage write() {
    list_parts();
    uint16_t dynamic = add_loader_tables();
    std::vector<Elf64_Phdr> segments = list_segments(out_[dynamic]);
    for (auto& [section, bytes] : in_.debug_sections) out_.add(kind_of(section), std::move(bytes), 1);
    add_function_names();
    return out_.finish(in_.target, ET_DYN, in_.entry, segments);
  }

private:
  static FileImage start_file(Executable& executable) {
    FileImage file = executable.take_contents();
    file.overwrite_header(loader_path_offset, loader_path(executable.target));
    return file;
  }

  void list_part(Part part, Section like, std::string_view name = {}) {
    const Placement& place = in_[part];
    SectionKind kind = kind_of(like);
    if (!name.empty()) kind.name = name;
    if (place.size > 0)
      section_of_[index_of(part)] = out_.list(kind, place.offset, place.size, place.alignment, place.address);
  }

  void list_parts() {
    out_.list({".interp", SHT_PROGBITS, SHF_ALLOC}, loader_path_offset, loader_path_size(), 1, loader_path_offset);
    list_part(Part::text, Section::text);  // valgrind reads lines only for the section of this name
    list_part(Part::constants, Section::constants);
    list_part(Part::unwind, Section::unwind);
    list_part(Part::unwind_index, Section::unwind, ".eh_frame_hdr");
    list_part(Part::runtime_text, Section::text, ".text.runtime");
    const Placement& data = in_[Part::runtime_data];
    if (in_.thread_size > 0)
      out_.list(kind_of(Section::thread_zeros), data.offset, in_.thread_size, in_.thread_alignment, data.address);
    list_part(Part::runtime_data, Section::data);
    list_part(Part::runtime_zeros, Section::zeros);
    list_part(Part::data, Section::data, ".data.program");
  }

  uint32_t loader_path_size() const { return size_of(loader_path(in_.target)) + 1; }

  // Appends a section to the last segment, and names it in the dynamic section.
  uint16_t add_table(const SectionKind& kind, Bytes bytes, int64_t tag, uint16_t link = 0, uint32_t info = 0) {
    uint16_t section = out_.add(kind, std::move(bytes), 8);
    Elf64_Shdr& header = out_[section];
    header.sh_addr = header.sh_offset - in_[Part::data].offset + in_[Part::data].address;
    header.sh_link = link;
    header.sh_info = info;
    if (tag != DT_NULL) add_tag(tag, header.sh_addr);
    return section;
  }

  void add_tag(int64_t tag, uint64_t value) { append(tags_, Elf64_Dyn{tag, {value}}); }

  // Gives the dynamic section, which is the last of them.
  uint16_t add_loader_tables() {
    name_libraries();
    Bytes symbol_rows = import_rows();
    Versions versions = version_tables();
    Bytes fixups = fixup_rows();
    add_tag(DT_STRSZ, names_.size());
    add_tag(DT_SYMENT, sizeof(Elf64_Sym));
    add_tag(DT_VERNEEDNUM, versions.library_count);
    add_tag(DT_RELASZ, fixups.size());
    add_tag(DT_RELAENT, sizeof(Elf64_Rela));
    add_tag(DT_FLAGS_1, DF_1_NOW | DF_1_PIE);
    add_tag(DT_DEBUG, 0);  // where the loader tells a debugger of the libraries

    uint16_t names = add_table({".dynstr", SHT_STRTAB, SHF_ALLOC}, std::move(names_), DT_STRTAB);
    uint16_t symbols =
        add_table({".dynsym", SHT_DYNSYM, SHF_ALLOC, sizeof(Elf64_Sym)}, std::move(symbol_rows), DT_SYMTAB, names, 1);
    add_table({".gnu.version", SHT_GNU_versym, SHF_ALLOC, 2}, Bytes(bytes_of(versions.of_symbols)), DT_VERSYM, symbols);
    add_table({".gnu.version_r", SHT_GNU_verneed, SHF_ALLOC}, std::move(versions.needs), DT_VERNEED, names,
              versions.library_count);
    add_table({".rela.dyn", SHT_RELA, SHF_ALLOC, sizeof(Elf64_Rela)}, std::move(fixups), DT_RELA, symbols);
    add_tag(DT_NULL, 0);
    return add_table({".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, sizeof(Elf64_Dyn)}, std::move(tags_), DT_NULL,
                     names);
  }

  void name_libraries() {
    for (std::string_view library : in_.libraries) {
      library_names_.push_back(append_string(names_, library));
      add_tag(DT_NEEDED, library_names_.back());
    }
    if (in_.library_folders.empty()) return;
    add_tag(DT_RUNPATH, names_.size());
    for (std::string_view folder : in_.library_folders) names_.append(folder).push_back(':');
    names_.back() = '\0';
  }

  Bytes import_rows() {
    Bytes rows(sizeof(Elf64_Sym), '\0');
    rows.reserve((in_.imports.size() + 1) * sizeof(Elf64_Sym));
    for (const Import& import : in_.imports)
      append(rows, Elf64_Sym{append_string(names_, import.name), ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE), 0, 0, 0, 0});
    return rows;
  }

  // Without these the loader would bind each name to its oldest version, such as an obsolete pthread_cond_wait.
  struct Versions {
    std::vector<uint16_t> of_symbols;
    Bytes needs;
    uint32_t library_count = 0;
  };

  Versions version_tables() {
    Versions versions;
    versions.of_symbols.assign(in_.imports.size() + 1, VER_NDX_GLOBAL);
    versions.of_symbols[0] = VER_NDX_LOCAL;
    uint16_t next_number = VER_NDX_GLOBAL + 1;
    size_t last_need = 0;
    for (size_t library = 0; library < in_.libraries.size(); ++library) {
      std::vector<std::string_view> names = number_versions(in_.libraries[library], next_number, versions);
      if (names.empty()) continue;
      last_need = versions.needs.size();
      ++versions.library_count;
      auto size = static_cast<uint32_t>(sizeof(Elf64_Verneed) + names.size() * sizeof(Elf64_Vernaux));
      append(versions.needs, Elf64_Verneed{VER_NEED_CURRENT, static_cast<uint16_t>(names.size()),
                                           library_names_[library], sizeof(Elf64_Verneed), size});
      for (std::string_view name : names) {
        uint32_t next = name == names.back() ? 0 : sizeof(Elf64_Vernaux);
        append(versions.needs, Elf64_Vernaux{name_hash(name), 0, next_number++, append_string(names_, name), next});
      }
    }
    assert(versions.library_count > 0);
    store(&versions.needs[last_need + offsetof(Elf64_Verneed, vn_next)], uint32_t{0});
    return versions;
  }

  // Gives the versions that are needed from one library, in the order of their numbers.
  std::vector<std::string_view> number_versions(std::string_view library, uint16_t first, Versions& versions) const {
    std::vector<std::string_view> names;
    for (size_t index = 0; index < in_.imports.size(); ++index) {
      const Import& import = in_.imports[index];
      if (import.library != library || import.version.empty()) continue;
      size_t found = std::ranges::find(names, import.version) - names.begin();
      if (found == names.size()) names.push_back(import.version);
      versions.of_symbols[index + 1] = static_cast<uint16_t>(first + found);
    }
    return names;
  }

  Bytes fixup_rows() const {
    bool is_x86 = in_.target == Target::x86_64_linux;
    uint32_t rebase = is_x86 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
    uint32_t bind = is_x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT;
    Bytes rows;
    rows.reserve(in_.fixups.size() * sizeof(Elf64_Rela));
    for (const Fixup& fixup : in_.fixups) {
      uint64_t info = fixup.import == Fixup::no_import ? rebase : ELF64_R_INFO(fixup.import + 1, bind);
      append(rows, Elf64_Rela{fixup.address, info, fixup.target});
    }
    return rows;
  }

  std::vector<Elf64_Phdr> list_segments(const Elf64_Shdr& dynamic) const {
    std::vector<Elf64_Phdr> segments;
    auto add = [&](uint32_t type, uint32_t flags, uint64_t offset, uint64_t address, uint64_t size, uint64_t alignment,
                   uint64_t zeros = 0) {
      segments.push_back({type, flags, offset, address, address, size, size + zeros, alignment});
    };
    uint32_t page = page_size(in_.target);
    const Placement& runtime = in_[Part::runtime_data];
    const Placement& data = in_[Part::data];
    add(PT_PHDR, PF_R, sizeof(Elf64_Ehdr), sizeof(Elf64_Ehdr), 0, 8);
    add(PT_INTERP, PF_R, loader_path_offset, loader_path_offset, loader_path_size(), 1);
    add(PT_LOAD, PF_R | PF_X, 0, 0, in_[Part::runtime_text].end(), page);
    add(PT_LOAD, PF_R | PF_W, runtime.offset, runtime.address, runtime.size, page,
        in_[Part::runtime_zeros].end() - runtime.end());
    add(PT_LOAD, PF_R | PF_W, data.offset, data.address, dynamic.sh_addr + dynamic.sh_size - data.address, page);
    add(PT_DYNAMIC, PF_R | PF_W, dynamic.sh_offset, dynamic.sh_addr, dynamic.sh_size, 8);
    if (in_.thread_size > 0)
      add(PT_TLS, PF_R, runtime.offset, runtime.address, 0, in_.thread_alignment, in_.thread_size);
    const Placement& index = in_[Part::unwind_index];
    add(PT_GNU_EH_FRAME, PF_R, index.offset, index.address, index.size, index.alignment);
    add(PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 16);
    segments[0].p_filesz = segments[0].p_memsz = segments.size() * sizeof(Elf64_Phdr);
    return segments;
  }

  void add_function_names() {
    size_t name_bytes = 1;
    for (const PlacedSymbol& function : in_.functions) name_bytes += function.name.size() + 1;
    Bytes rows(sizeof(Elf64_Sym), '\0');
    Bytes names(1, '\0');
    rows.reserve((in_.functions.size() + 1) * sizeof(Elf64_Sym));
    names.reserve(name_bytes);
    for (const PlacedSymbol& function : in_.functions)
      append(rows, Elf64_Sym{append_string(names, function.name), ELF64_ST_INFO(STB_LOCAL, STT_FUNC), STV_DEFAULT,
                             section_of_[index_of(function.part)], function.address, function.size});
    out_.add_symbols(std::move(rows), std::move(names), static_cast<uint32_t>(in_.functions.size() + 1));
  }

  Executable& in_;
  Writer out_;
  std::array<uint16_t, part_count> section_of_{};
  Bytes tags_;
  Bytes names_{'\0'};
  std::vector<uint32_t> library_names_;
};

}  // namespace

FileImage write_executable(Executable& executable) { return ExecutableWriter(executable).write(); }

}  // namespace c0n::object::elf
