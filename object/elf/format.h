// What the ELF readers and writers share: the format's names for our sections and relocations, and its section table.
#pragma once

#include <elf.h>

#include <optional>
#include <span>

#include "object/unit.h"

namespace c0n::object::elf {

constexpr uint16_t machine_of(Target target) { return target == Target::x86_64_linux ? EM_X86_64 : EM_AARCH64; }

struct SectionKind {
  std::string_view name;
  uint32_t type;
  uint32_t flags;
  uint32_t row_size = 0;
};

SectionKind kind_of(Section section);

// `field` is the relocated place, whose instruction tells apart the types of arm_page_offset and arm_call.
uint32_t relocation_type(Target target, RelocationKind kind, const char* field);
std::optional<RelocationKind> relocation_kind(Target target, uint32_t type);

// A file under construction, with its section headers.
class Writer {
public:
  explicit Writer(FileImage contents) : file_(std::move(contents)) { headers_.reserve(24); }

  // Lists bytes that the file already holds. Both give the section's number.
  uint16_t list(const SectionKind& kind, uint32_t offset, uint32_t size, uint32_t alignment, uint32_t address = 0);
  uint16_t add(const SectionKind& kind, Bytes bytes, uint32_t alignment);
  // The rows start with the null symbol, and the locals come first.
  uint16_t add_symbols(Bytes rows, Bytes names, uint32_t local_count);

  Elf64_Shdr& operator[](uint16_t section) { return headers_[section]; }
  FileImage finish(Target target, uint16_t type, uint32_t entry = 0, std::span<const Elf64_Phdr> segments = {});

private:
  FileImage file_;
  std::vector<Elf64_Shdr> headers_{1};
  Bytes names_{'\0'};
};

}  // namespace c0n::object::elf
