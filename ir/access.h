// Questions about loads and stores.
#pragma once

#include "ir/function.h"

namespace c0n::ir {

// Whether its base is an object and its class says what it may overlap, so that a pass can reason about its place.
inline bool is_plain_access(const Function& function, const Instruction& access) {
  return access.memory_class() != MemoryClass::runtime && function[access.inputs[0]].op != Op::address;
}

inline bool same_place(const Instruction& one, const Instruction& other) {
  return one.subject == other.subject && one.inputs[0] == other.inputs[0] && one.inputs[1] == other.inputs[1] &&
         one.bits() == other.bits();
}

inline uint32_t element_size(const Function& function, const Instruction& access) {
  if (access.has_flag(Instruction::byte)) return 1;
  return size_of(access.op == Op::load ? access.type : function[access.inputs[2]].type);
}

}  // namespace c0n::ir
