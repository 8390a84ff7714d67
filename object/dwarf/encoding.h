// DWARF's numbers and records.
#pragma once

#include "object/bytes.h"

namespace c0n::object::dwarf {

inline void append_byte(Bytes& out, uint32_t byte) { out.push_back(static_cast<char>(byte)); }

inline void append_unsigned(Bytes& out, uint32_t value) {
  for (; value >= 0x80; value >>= 7) append_byte(out, value | 0x80);
  append_byte(out, value);
}

inline void append_signed(Bytes& out, int32_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) append_byte(out, value | 0x80);
  append_byte(out, value & 0x7f);
}

inline void append_operation(Bytes& out, uint8_t opcode, uint32_t operand) {
  append_byte(out, opcode);
  append_unsigned(out, operand);
}

// Most records open with the length of their remainder.
inline uint32_t open_record(Bytes& out) {
  append(out, uint32_t{0});
  return size_of(out);
}

inline void close_record(Bytes& out, uint32_t start) { store(&out[start - 4], size_of(out) - start); }

}  // namespace c0n::object::dwarf
