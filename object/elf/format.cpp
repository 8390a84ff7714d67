#include "object/elf/format.h"

#include "object/relocate.h"

namespace c0n::object::elf {
namespace {

using enum RelocationKind;

struct RelocationType {
  uint32_t type;
  RelocationKind kind;
};

// The first row of a kind is the one that is written.
constexpr RelocationType x86_types[] = {
    {R_X86_64_PLT32, x86_call},
    {R_X86_64_PC32, x86_relative},
    {R_X86_64_PC32, distance},
    {R_X86_64_GOTPCREL, x86_slot},
    {R_X86_64_GOTPCRELX, x86_slot},
    {R_X86_64_REX_GOTPCRELX, x86_slot},
    {R_X86_64_TPOFF32, x86_thread_offset},
    {R_X86_64_64, address},
    {R_X86_64_32, section_offset},
};
// The rows of arm_page_offset after the first go by scale.
constexpr RelocationType arm_types[] = {
    {R_AARCH64_ADD_ABS_LO12_NC, arm_page_offset},
    {R_AARCH64_LDST8_ABS_LO12_NC, arm_page_offset},
    {R_AARCH64_LDST16_ABS_LO12_NC, arm_page_offset},
    {R_AARCH64_LDST32_ABS_LO12_NC, arm_page_offset},
    {R_AARCH64_LDST64_ABS_LO12_NC, arm_page_offset},
    {R_AARCH64_LDST128_ABS_LO12_NC, arm_page_offset},
    {R_AARCH64_CALL26, arm_call},
    {R_AARCH64_JUMP26, arm_call},
    {R_AARCH64_ADR_PREL_PG_HI21, arm_page},
    {R_AARCH64_ADR_GOT_PAGE, arm_slot_page},
    {R_AARCH64_LD64_GOT_LO12_NC, arm_slot_offset},
    {R_AARCH64_ABS64, address},
    {R_AARCH64_PREL32, distance},
    {R_AARCH64_ABS32, section_offset},
};

std::span<const RelocationType> types_of(Target target) {
  if (target == Target::x86_64_linux) return x86_types;
  return arm_types;
}

}  // namespace

SectionKind kind_of(Section section) {
  static constexpr SectionKind kinds[] = {
      {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
      {".rodata", SHT_PROGBITS, SHF_ALLOC},
      {".eh_frame", SHT_PROGBITS, SHF_ALLOC},
      {".data", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
      {".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE},
      {".tbss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
      {".debug_abbrev", SHT_PROGBITS, 0},
      {".debug_info", SHT_PROGBITS, 0},
      {".debug_line", SHT_PROGBITS, 0},
      {".debug_ranges", SHT_PROGBITS, 0},
  };
  static_assert(std::size(kinds) == index_of(Section::runtime));
  return kinds[index_of(section)];
}

uint32_t relocation_type(Target target, RelocationKind kind, const char* field) {
  auto instruction = load<uint32_t>(field);
  bool is_add = (instruction & 0x1f000000) == 0x11000000;
  if (kind == arm_page_offset && !is_add) return arm_types[1 + immediate_scale(instruction)].type;
  if (kind == arm_call && instruction >> 31 == 0) return R_AARCH64_JUMP26;
  for (const RelocationType& row : types_of(target))
    if (row.kind == kind) return row.type;
  assert(!"the relocation is another target's");
  return 0;
}

std::optional<RelocationKind> relocation_kind(Target target, uint32_t type) {
  for (const RelocationType& row : types_of(target))
    if (row.type == type) return row.kind;
  return std::nullopt;
}

uint16_t Writer::list(const SectionKind& kind, uint32_t offset, uint32_t size, uint32_t alignment, uint32_t address) {
  headers_.push_back(
      {append_string(names_, kind.name), kind.type, kind.flags, address, offset, size, 0, 0, alignment, kind.row_size});
  return static_cast<uint16_t>(headers_.size() - 1);
}

uint16_t Writer::add(const SectionKind& kind, Bytes bytes, uint32_t alignment) {
  uint32_t size = size_of(bytes);
  uint32_t offset = kind.type == SHT_NOBITS ? file_.size() : file_.add_aligned(std::move(bytes), alignment);
  return list(kind, offset, size, alignment);
}

uint16_t Writer::add_symbols(Bytes rows, Bytes names, uint32_t local_count) {
  uint16_t symbols = add({".symtab", SHT_SYMTAB, 0, sizeof(Elf64_Sym)}, std::move(rows), 8);
  uint16_t strings = add({".strtab", SHT_STRTAB, 0}, std::move(names), 1);
  headers_[symbols].sh_link = strings;
  headers_[symbols].sh_info = local_count;
  return symbols;
}

FileImage Writer::finish(Target target, uint16_t type, uint32_t entry, std::span<const Elf64_Phdr> segments) {
  uint16_t names = list({".shstrtab", SHT_STRTAB, 0}, file_.size(), 0, 1);
  headers_[names].sh_size = names_.size();
  file_.add(std::move(names_));

  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_ident[EI_VERSION] = header.e_version = EV_CURRENT;
  header.e_type = type;
  header.e_machine = machine_of(target);
  header.e_entry = entry;
  header.e_ehsize = sizeof header;
  header.e_phoff = segments.empty() ? 0 : sizeof header;
  header.e_phentsize = segments.empty() ? 0 : sizeof(Elf64_Phdr);
  header.e_phnum = static_cast<uint16_t>(segments.size());
  header.e_shoff = file_.add_aligned(Bytes(bytes_of(headers_)), 8);
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = static_cast<uint16_t>(headers_.size());
  header.e_shstrndx = names;

  Bytes start;
  append(start, header);
  for (const Elf64_Phdr& segment : segments) append(start, segment);
  file_.overwrite_header(0, start);
  return std::move(file_);
}

}  // namespace c0n::object::elf
