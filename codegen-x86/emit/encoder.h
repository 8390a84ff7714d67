// Turns single instructions into bytes. This is the only door to asmjit, whose interface changes between versions.
#pragma once

#include <memory>
#include <span>

#include "codegen-x86/machine.h"

namespace c0n::x86 {

struct Argument {
  enum Kind : uint8_t { none, in_register, in_memory, immediate, in_mask };

  Kind kind = none;
  uint8_t size = 0;               // a vector register, or a vector index, is an xmm unless this is 32 or 64
  Register reg = Register::none;  // or the base
  Register index = Register::none;
  uint8_t scale = 1;
  // An address with a symbol counts from rip, or for x86_thread_offset from fs unless it has a base.
  object::RelocationKind relocation = object::RelocationKind::x86_relative;
  object::Symbol symbol = object::Symbol::none;
  int64_t number = 0;  // or the displacement, or the mask register

  bool is(Register other) const { return kind == in_register && reg == other; }
  bool reads(Register other) const { return reg == other || index == other; }
  bool is_vector_register() const { return kind == in_register && bank_of(reg) == regalloc::Bank::vector; }
  Argument with_size(uint32_t bytes) const {
    Argument resized = *this;
    resized.size = uint8_t(bytes);
    return resized;
  }
  bool operator==(const Argument&) const = default;
};

constexpr Argument in(Register reg, uint32_t size = 8) { return {Argument::in_register, uint8_t(size), reg}; }
constexpr Argument mask(uint8_t index) { return {.kind = Argument::in_mask, .number = index}; }
constexpr Argument number(int64_t value) { return {.kind = Argument::immediate, .number = value}; }
constexpr Argument memory(Register base, int64_t displacement, uint32_t size = 8) {
  return {.kind = Argument::in_memory, .size = uint8_t(size), .reg = base, .number = displacement};
}
constexpr Argument memory(Register base, Register index, uint32_t scale, uint32_t size) {
  return {Argument::in_memory, uint8_t(size), base, index, uint8_t(scale)};
}
constexpr Argument memory(object::RelocationKind kind, object::Symbol symbol, int64_t addend, uint32_t size = 8) {
  return {.kind = Argument::in_memory, .size = uint8_t(size), .relocation = kind, .symbol = symbol, .number = addend};
}

class Encoder {
public:
  // Relocations are added to the list as they arise. With `validate`, asmjit checks each instruction in full.
  Encoder(std::vector<object::Relocation>& relocations, bool has_avx, bool validate);
  ~Encoder();

  void restart();
  uint32_t offset() const;
  std::span<const uint8_t> bytes() const;

  void emit(Mnemonic mnemonic, std::span<const Argument> arguments);
  template <std::same_as<Argument>... Arguments>
  void emit(Mnemonic mnemonic, const Arguments&... arguments) {
    const Argument all[] = {arguments..., {}};
    emit(mnemonic, std::span(all, sizeof...(arguments)));
  }
  // Gives false if there is no such instruction, which for `emit` is an internal error.
  bool try_emit(Mnemonic mnemonic, std::span<const Argument> arguments);
  void set_if(Flags flags, Register result);
  void move_if(Flags flags, const Argument& result, const Argument& source);
  void call(object::Symbol callee);
  // These go in front of the next instruction.
  void lock();
  void repeat();
  void mask_by(uint8_t index, bool zeroes);
  void skip(uint32_t bytes);

private:
  struct Backing;

  // Gives asmjit's error code.
  uint32_t encode(uint32_t id, std::span<const Argument> arguments);
  void relocate(uint32_t start, const Argument& address);

  std::unique_ptr<Backing> backing_;
  std::vector<object::Relocation>& relocations_;
  bool has_avx_;
};

}  // namespace c0n::x86
