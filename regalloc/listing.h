// Lists a program's machine code between its source lines. A target only says how one instruction reads.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "object/code.h"
#include "support/sources.h"

namespace c0n::regalloc {

class Disassembler {
public:
  struct Line {
    uint32_t size = 1;
    std::string text{};
    std::optional<uint32_t> target{};  // of a jump within the function; its label is appended to the text
  };

  virtual ~Disassembler() = default;
  // What to write in place of the field that a relocation fills.
  struct Reference {
    const object::Relocation* relocation = nullptr;  // the first at or after the instruction, if there is any
    std::string name{};
  };
  virtual Line decode(std::span<const uint8_t> code, uint32_t offset, const Reference& reference) = 0;
  virtual std::string_view comment_mark() const = 0;
};

std::string list_program(const object::Program& program, const Sources& sources, Disassembler& disassembler);

}  // namespace c0n::regalloc
