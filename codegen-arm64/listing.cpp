// Reads the emitted bytes back through Capstone, so that a listing shows what the processor will see.
#include "regalloc/listing.h"

#include <capstone/capstone.h>

#include <cstring>

#include "codegen-arm64/generate.h"
#include "support/shared_library.h"

namespace c0n::arm64 {
namespace {

using object::RelocationKind;

// Capstone 4 knows neither udf nor the atomics of ARMv8.1.
std::string newer_instruction(uint32_t word) {
  if (word >> 16 == 0) return "udf #" + std::to_string(word);
  constexpr uint32_t without_size_and_registers = 0xBFE0FC00;
  uint32_t operation = word & without_size_and_registers;
  const char* name = operation == 0xB8E08000 ? "swpal " : operation == 0xB8E00000 ? "ldaddal " : "casal ";
  auto register_at = [&](int bit) { return (word >> 30 & 1 ? 'x' : 'w') + std::to_string(word >> bit & 31); };
  return name + register_at(16) + ", " + register_at(0) + ", [x" + std::to_string(word >> 5 & 31) + ']';
}

bool is_branch(std::string_view mnemonic) {
  return mnemonic == "b" || mnemonic == "bl" || mnemonic.starts_with("b.") || mnemonic.starts_with("cb") ||
         mnemonic == "tbz" || mnemonic == "tbnz";
}

// The field that the relocation fills is still zero.
void name_symbol(std::string& text, const regalloc::Disassembler::Reference& reference) {
  const object::Relocation& relocation = *reference.relocation;
  std::string name = reference.name + (relocation.addend == 0 ? "" : '+' + std::to_string(relocation.addend));
  switch (relocation.kind) {
    case RelocationKind::arm_page_offset: name.insert(0, ":lo12:"); break;
    case RelocationKind::arm_slot_page: name.insert(0, ":got:"); break;
    case RelocationKind::arm_slot_offset: name.insert(0, ":got_lo12:"); break;
    default: break;
  }
  if (text.back() == ']')
    text.insert(text.size() - 1, ", " + name);
  else
    text.replace(text.rfind('#'), std::string::npos, name);
}

class Capstone final : public regalloc::Disassembler {
public:
  explicit Capstone(const SharedLibrary& library)
      : decode_(C0N_LIBRARY_FUNCTION(library, cs_disasm_iter)), close_(C0N_LIBRARY_FUNCTION(library, cs_close)) {
    C0N_LIBRARY_FUNCTION(library, cs_open)(CS_ARCH_ARM64, CS_MODE_ARM, &handle_);
  }
  ~Capstone() override { close_(&handle_); }

  std::string_view comment_mark() const override { return "//"; }

  Line decode(std::span<const uint8_t> code, uint32_t offset, const Reference& reference) override {
    uint32_t word;
    std::memcpy(&word, &code[offset], sizeof word);
    const uint8_t* bytes = &code[offset];
    size_t size = sizeof word;
    uint64_t address = offset;
    cs_insn instruction{};
    if (!decode_(handle_, &bytes, &size, &address, &instruction)) return {sizeof word, newer_instruction(word)};

    Line line = {sizeof word, instruction.mnemonic};
    if (instruction.op_str[0] != '\0') line.text += ' ' + std::string(instruction.op_str);
    if (reference.relocation && reference.relocation->offset == offset) {
      name_symbol(line.text, reference);
    } else if (is_branch(instruction.mnemonic)) {
      size_t mark = line.text.rfind('#');
      line.target = uint32_t(std::strtoul(&line.text[mark + 1], nullptr, 0));
      line.text.resize(mark);
    }
    return line;
  }

private:
  decltype(&cs_disasm_iter) decode_;
  decltype(&cs_close) close_;
  csh handle_ = 0;
};

}  // namespace

std::optional<std::string> listing(const object::Program& program, const Sources& sources) {
  SharedLibrary library(("libcapstone.so." + std::to_string(CS_API_MAJOR)).c_str());
  if (!library.loaded()) return {};
  Capstone capstone(library);
  return regalloc::list_program(program, sources, capstone);
}

}  // namespace c0n::arm64
