// Chooses x86-64 instructions by matching small trees of the IR from their roots.
//
//   selector.cpp    the dispatch, and how operands are named
//   integers.cpp    arithmetic on general registers
//   memory.cpp      loads, stores, atomics and allocation
//   conditions.cpp  comparisons and what consumes them
//   doubles.cpp     scalar doubles, with SSE or its VEX forms
//   vectors.cpp     AVX2 and AVX-512
//   masks.cpp       comparing and blending lanes, and mask_registers.cpp for what AVX-512 adds
#pragma once

#include <array>

#include "codegen-x86/machine.h"
#include "regalloc/select/selector.h"
#include "support/target.h"

namespace c0n::x86 {

using regalloc::define;
using regalloc::Operand;
using regalloc::use;
using regalloc::Virtual;

constexpr bool fits_immediate(int64_t number) { return number == int32_t(number); }
// The immediate of a rounding instruction; 8 keeps it from raising "inexact".
constexpr int rounding_for(ir::Op op) { return 8 + (op == ir::Op::floor ? 1 : 2); }

class Selector final : public regalloc::Selector {
public:
  Selector(const ir::Module& module, const regalloc::Symbols& symbols, CpuLevel cpu)
      : regalloc::Selector(module, symbols, convention_for(cpu)),
        has_v3_(cpu >= CpuLevel::v3),
        has_v4_(cpu >= CpuLevel::v4) {}

private:
  using Value = ir::Value;
  using Instruction = regalloc::Instruction;
  struct Comparison {
    ir::Condition condition;
    Value left;
    Value right;      // `none` stands for zero
    bool is_private;  // so that loads may be folded into it
  };

  // selector.cpp
  void select(Value value) override;
  Cost cost_of_number(regalloc::Bank bank, int64_t bits) const override;
  void load_parameter(Virtual result, ir::Type type, uint32_t offset) override;
  void store_argument(Value argument, ir::Type type, uint32_t offset) override;
  void widen_from_c(Virtual result, Virtual raw, ir::Type type) override;

  Instruction& emit(Form form, Mnemonic mnemonic, uint32_t size, std::initializer_list<Operand> operands);
  Instruction& emit(Mnemonic mnemonic, uint32_t size, std::initializer_list<Operand> operands) {
    return emit(Form::plain, mnemonic, size, operands);
  }
  Operand result() { return define(value_of(current())); }
  uint32_t size_of(Value value) const { return ir::size_of(at(value).type); }
  std::optional<int32_t> immediate(Value value) const;
  Virtual low_bits_of(Value value);
  bool can_fold_whole_load(Value value) const {
    return can_fold_load(value) && !at(value).has_flag(ir::Instruction::byte);
  }
  // These add an argument to the last instruction.
  void add_immediate(int64_t number);
  void add_address(const regalloc::Address& address, unsigned flags = 0);
  void add_pointer(Value pointer, int32_t offset, unsigned flags = 0);
  void add_access(Value access, unsigned flags = 0);
  void add_source(Value value, unsigned flags = 0);
  void add_source_or_immediate(Value value, unsigned flags = 0);

  // integers.cpp
  void select_integer(const ir::Instruction& instruction);
  void emit_commutative(Mnemonic mnemonic, Value left, Value right);
  void emit_in_place(Mnemonic mnemonic, Virtual result, Virtual operand, std::optional<int64_t> number = {});
  void emit_lea(Virtual result, Virtual base, Virtual index, uint32_t scale, int32_t displacement);
  void emit_conversion(Mnemonic mnemonic, uint32_t size, Value operand, uint32_t source_size);
  uint32_t scale_of(Value value) const;
  Virtual unscaled(Value value);
  void select_add(Value left, Value right);
  bool add_condition(Value count, Value flag);
  bool add_to_hash(Value product, Value addend);
  void select_subtract(Value left, Value right);
  void select_multiply(Value left, Value right);
  void select_multiply_high(Value left, Value right);
  bool multiply_by_shifting(Value operand, int64_t factor);
  bool select_field(Value shifted, int64_t mask);
  void select_and(Value left, Value right);
  void select_shift(const ir::Instruction& shift);
  void select_divide(const ir::Instruction& division);

  // memory.cpp
  Mnemonic move_for(ir::Type type) const;
  void select_load(const ir::Instruction& load);
  void select_store(const ir::Instruction& store);
  bool update_in_memory(const ir::Instruction& store);
  void select_atomic(const ir::Instruction& atomic);
  void select_allocate(const ir::Instruction& allocation);
  void select_stack_object(const ir::Instruction& object);

  // conditions.cpp
  Comparison comparison_of(const ir::Instruction& instruction, bool is_private) const;
  Comparison condition_of(Value flag) const;
  void add_comparison(Comparison comparison);
  bool fits_carry(const Comparison& comparison) const;
  bool add_bit_test(const Comparison& comparison);
  void add_double_comparison(Comparison comparison);
  void select_check(const ir::Instruction& check);
  void emit_select(const Comparison& comparison, Virtual if_true, Virtual if_false);
  void emit_select(const Comparison& comparison, Value if_true, Value if_false) {
    Virtual first = value_of(if_true);
    emit_select(comparison, first, value_of(if_false));
  }
  void select_table_jump(const ir::Instruction& jump);

  // doubles.cpp
  void select_double(const ir::Instruction& instruction);
  void emit_vector_binary(Mnemonic mnemonic, Virtual result, Value left, Value right, bool commutes);
  void emit_masked(Mnemonic mnemonic, Value operand, int64_t lane_bits);
  bool select_double_extreme(const ir::Instruction& select);
  void select_double_equality(const ir::Instruction& compare);

  // vectors.cpp
  void select_vector(const ir::Instruction& instruction);
  Virtual emit_lanes(Mnemonic mnemonic, ir::Type type, Virtual left, Virtual right, Virtual result = Virtual::none);
  Virtual emit_lanes_by(Mnemonic mnemonic, ir::Type type, Virtual operand, int number, Virtual result = Virtual::none);
  void select_vector_shift(const ir::Instruction& shift);
  void select_vector_multiply_high(const ir::Instruction& multiply);
  void select_long_lanes_multiply(const ir::Instruction& multiply);
  void select_vector_truncate(const ir::Instruction& truncate);
  Virtual upper_half_of(Virtual wide, uint32_t size);
  void select_permute(const ir::Instruction& permute);
  void select_splat(const ir::Instruction& splat);
  void select_reduce(const ir::Instruction& reduce);
  void store_vector_bytes(const ir::Instruction& store);

  // masks.cpp
  void select_vector_compare(const ir::Instruction& compare);
  void select_byte_compare(const ir::Instruction& compare);
  void select_vector_select(const ir::Instruction& select);
  void select_any_lane(Value flags);
  bool is_uniform(Value vector, int64_t lane) const;
  bool is_mask_inverted(const ir::Instruction& compare) const;
  void emit_mask(Virtual result, const ir::Instruction& compare);
  void emit_double_mask(Virtual result, Comparison comparison);
  void blend_doubles(const Comparison& comparison, Value if_true, Value if_false);
  static int double_predicate(ir::Condition condition);

  // mask_registers.cpp
  bool is_mask_formula(Value value, int depth = 0, int steps = 0) const;
  uint8_t hold_mask(Value formula);
  uint8_t mask_of(Value formula, uint8_t free, bool is_private);
  uint8_t evaluate_mask(Value formula, uint8_t target, uint8_t free, bool is_private);
  void compare_into_mask(uint8_t mask, Comparison comparison);
  void select_mask(Value formula);
  uint8_t load_mask(Value flags);
  void blend_by_mask(Value flags, Value if_true, Value if_false);
  void keep_lanes(Value flags, Value kept);
  void select_masked_access(const ir::Instruction& access);
  void select_gather(const ir::Instruction& gather);

  bool has_v3_;  // AVX2, BMI and BMI2
  bool has_v4_;  // AVX-512
  // Of each mask register: the formula that instructions already selected expect there.
  std::array<std::optional<Value>, mask_count> held_masks_{};
};

}  // namespace c0n::x86
