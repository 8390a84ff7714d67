// Reads the emitted bytes back through Zydis, so that a listing shows what the processor will see.
#include "regalloc/listing.h"

#include <Zydis/Zydis.h>

#include "codegen-x86/generate.h"
#include "support/shared_library.h"

namespace c0n::x86 {
namespace {

class Zydis final : public regalloc::Disassembler {
public:
  explicit Zydis(const SharedLibrary& library)
      : decode_(C0N_LIBRARY_FUNCTION(library, ZydisDecoderDecodeFull)),
        format_(C0N_LIBRARY_FUNCTION(library, ZydisFormatterFormatInstruction)) {
    C0N_LIBRARY_FUNCTION(library, ZydisDecoderInit)(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    C0N_LIBRARY_FUNCTION(library, ZydisFormatterInit)(&formatter_, ZYDIS_FORMATTER_STYLE_INTEL);
    auto set = C0N_LIBRARY_FUNCTION(library, ZydisFormatterSetProperty);
    set(&formatter_, ZYDIS_FORMATTER_PROP_IMM_BASE, ZYDIS_NUMERIC_BASE_DEC);
    set(&formatter_, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO);
    set(&formatter_, ZYDIS_FORMATTER_PROP_DISP_BASE, ZYDIS_NUMERIC_BASE_DEC);
    for (auto padding : {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_FORMATTER_PROP_DISP_PADDING})
      set(&formatter_, padding, ZYDIS_PADDING_DISABLED);
  }

  std::string_view comment_mark() const override { return ";"; }

  Line decode(std::span<const uint8_t> code, uint32_t offset, const Reference& reference) override {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(decode_(&decoder_, &code[offset], code.size() - offset, &instruction, operands)))
      return {1, "(bad)"};
    char text[160];
    format_(&formatter_, &instruction, operands, instruction.operand_count_visible, text, sizeof text,
            ZYDIS_RUNTIME_ADDRESS_NONE, nullptr);
    Line line = {instruction.length, text};

    uint32_t end = offset + line.size;
    bool is_relocated = reference.relocation && reference.relocation->offset < end;
    if (operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[0].imm.is_relative &&
        instruction.operand_count > 0) {
      line.text.resize(line.text.find(' ') + 1);
      if (is_relocated)
        line.text += reference.name;
      else
        line.target = uint32_t(end + operands[0].imm.value.s);
    } else if (is_relocated) {
      name_address(line.text, reference, end);
    }
    return line;
  }

private:
  // The field is still zero, so the text has no displacement, or nothing else.
  static void name_address(std::string& text, const Reference& reference, uint32_t end) {
    const object::Relocation& relocation = *reference.relocation;
    bool is_thread = relocation.kind == object::RelocationKind::x86_thread_offset;
    int64_t addend = relocation.addend + (is_thread ? 0 : int64_t(end - relocation.offset));
    std::string name = reference.name + (addend == 0 ? "" : '+' + std::to_string(addend));
    size_t open = text.find('[') + 1;
    size_t close = text.find(']');
    bool has_register = text[open] != '0' && text.compare(open, 3, "rip") != 0;
    if (has_register)
      text.insert(close, '+' + name);
    else
      text.replace(open, close - open, name);
  }

  decltype(&ZydisDecoderDecodeFull) decode_;
  decltype(&ZydisFormatterFormatInstruction) format_;
  ZydisDecoder decoder_;
  ZydisFormatter formatter_;
};

}  // namespace

std::optional<std::string> listing(const object::Program& program, const Sources& sources) {
  SharedLibrary library("libZydis.so.4.0");
  if (!library.loaded()) return {};
  Zydis zydis(library);
  return regalloc::list_program(program, sources, zydis);
}

}  // namespace c0n::x86
