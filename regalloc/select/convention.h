// Where a call's arguments and result go.
#pragma once

#include <span>

#include "ir/type.h"
#include "regalloc/registers.h"

namespace c0n::regalloc {

struct Convention {
  RegisterFile registers;
  std::span<const Register> general_arguments;
  std::span<const Register> vector_arguments;
  Register general_result;
  Register vector_result;
  Register record;                     // of the function value being called
  bool packs_stack_arguments = false;  // at their own size and alignment, not in words
  bool variadic_on_stack = false;
};

constexpr Bank bank_for(ir::Type type) {
  return type == ir::Type::f64 || ir::is_vector(type) ? Bank::vector : Bank::general;
}

// Hands out the places of one call's arguments, from the first to the last.
class ArgumentPlaces {
public:
  struct Place {
    Register reg = Register::none;
    uint32_t offset = 0;  // if it is in no register: from the first stack argument
  };

  explicit ArgumentPlaces(const Convention& convention) : convention_(convention) {}

  Place next(ir::Type type, bool is_variadic = false) {
    bool is_general = bank_for(type) == Bank::general;
    std::span<const Register> registers = is_general ? convention_.general_arguments : convention_.vector_arguments;
    uint32_t& used = is_general ? general_used_ : vector_used_;
    if (used < registers.size() && !(is_variadic && convention_.variadic_on_stack)) return {registers[used++]};
    uint32_t size = convention_.packs_stack_arguments && !is_variadic ? ir::size_of(type) : 8;
    uint32_t offset = (stack_bytes_ + size - 1) & -size;
    stack_bytes_ = offset + size;
    return {Register::none, offset};
  }
  uint32_t stack_bytes() const { return (stack_bytes_ + 7) & ~7U; }
  uint32_t vector_registers_used() const { return vector_used_; }

private:
  const Convention& convention_;
  uint32_t general_used_ = 0;
  uint32_t vector_used_ = 0;
  uint32_t stack_bytes_ = 0;
};

}  // namespace c0n::regalloc
