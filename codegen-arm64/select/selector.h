// Chooses AArch64 instructions by matching small trees of the IR from their roots.
//
//   selector.cpp    the dispatch, and how instructions are put together
//   sharing.cpp     the work that neighbours in a block share: pairs, addresses and quotients
//   integers.cpp    arithmetic on general registers
//   memory.cpp      loads, stores, atomics and stack objects
//   conditions.cpp  comparisons and what consumes them
//   vectors.cpp     doubles and NEON
#pragma once

#include "codegen-arm64/machine.h"
#include "regalloc/select/selector.h"

namespace c0n::arm64 {

using regalloc::Operand;
using regalloc::Virtual;

// An argument whose registers may still be virtual.
struct Term {
  Term(const Argument& argument = {}, Operand operand = {}) : argument(argument), operand(operand) {}

  Term with(Operand::Flag flag) const { return {argument, {operand.value, uint8_t(operand.flags | flag)}}; }
  Term as_input() const { return {argument, {operand.value}}; }
  // The same register under another name.
  Term as(uint32_t size, uint32_t lane_size = 0) const { return {in(argument.reg, size, lane_size), operand}; }
  Term as_bytes() const { return as(argument.size, 1); }

  Argument argument;
  Operand operand;
  Virtual index_value = Virtual::none;
};

class Selector final : public regalloc::Selector {
public:
  Selector(const ir::Module& module, const regalloc::Symbols& symbols, const regalloc::Convention& convention,
           Script& script)
      : regalloc::Selector(module, symbols, convention), script_(script) {}

private:
  using Value = ir::Value;
  using Instruction = regalloc::Instruction;
  struct Comparison {
    ir::Condition condition;
    Value left;
    Value right;  // `none` stands for zero
  };
  // The last input of an arithmetic or logical instruction.
  struct Shifted {
    Value value;
    Argument shift{};
  };
  struct Sharing {
    // Two loads, two stores, or a division and a remainder, that are done as one. The other is the host.
    Value partner = Value::none;
    bool is_host = false;
    // The first access that needs base + index * scale in a register, and there that register.
    Value leader = Value::none;
    Virtual element = Virtual::none;
  };

  // selector.cpp
  void select(Value value) override;
  Cost cost_of_number(regalloc::Bank bank, int64_t bits) const override;
  void load_parameter(Virtual result, ir::Type type, uint32_t offset) override;
  void store_argument(Value argument, ir::Type type, uint32_t offset) override;
  void widen_from_c(Virtual result, Virtual raw, ir::Type type) override;

  uint32_t size_of(Value value) const { return ir::size_of(at(value).type); }
  bool is_near(Value value, ir::Op op) const { return at(value).op == op && at(value).block == at(current()).block; }
  static Term term(Operand operand, ir::Type type);
  Term result() { return result_of(current()); }
  Term result_of(Value value) { return term(regalloc::define(value_of(value)), at(value).type); }
  Term fresh(ir::Type type) { return term(regalloc::define(temporary(type)), type); }
  Term input(Value value);
  Term input_or_zero(Value value);
  Register stand_in_for(Operand operand);
  // Steps gather until `finish` makes one machine instruction of them.
  void add_step(Mnemonic mnemonic, std::initializer_list<Term> terms);
  Instruction& finish(Form form = Form::plain);
  Instruction& finish(Form form, Test test);
  // Gives its first term, as an input for the next.
  Term emit(Mnemonic mnemonic, std::initializer_list<Term> terms, Form form = Form::plain);

  // sharing.cpp
  void plan_block(ir::Block block);
  void pair(Value host, Value guest);
  bool are_neighbours(Value earlier, Value later) const;
  uint64_t classes_touched_by(Value access) const;
  void pair_load(Value load);
  void pair_store(Value store);
  void share_element(Value access);
  uint32_t bytes_moved_by(Value access) const;

  // integers.cpp
  void select_integer(const ir::Instruction& instruction);
  Shifted shifted_operand(Value value, bool is_logical) const;
  bool is_plain_product(Value value) const;
  Value narrow_factor(Value value, ir::Op extension) const;
  void select_sum(bool subtracts, Value left, Value right);
  void emit_multiply_add(bool subtracts, Value product, const Term& sum);
  void select_multiply(Value left, Value right);
  void select_logical(ir::Op op, Value left, Value right);
  bool extract_field(Value bits, int64_t mask);
  void select_shift(const ir::Instruction& shift);
  bool insert_field(Value operand, int64_t position);
  void select_sign_extend(Value narrow);
  void select_truncate(Value wide);
  void select_divide(const ir::Instruction& division);
  void select_count_ones(Value operand);

  // memory.cpp
  Term offset_from(Value base, int32_t offset, uint32_t size);
  void emit_element(const Term& result, const regalloc::Address& address);
  Term place_of(Value access, uint32_t size);
  void emit_access(Mnemonic mnemonic, Value access, std::initializer_list<Term> terms);
  void select_load(const ir::Instruction& load);
  void select_store(const ir::Instruction& store);
  void select_address(const regalloc::Address& address);
  void select_atomic(const ir::Instruction& atomic);
  void select_stack_object(const ir::Instruction& object);

  // conditions.cpp
  static Comparison comparison_of(const ir::Instruction& instruction);
  Comparison condition_of(Value flag) const;
  std::optional<int64_t> bound_of(const Comparison& comparison) const;
  bool is_chain(Value flag, int depth = 0) const;
  Flags add_chain(Value flag);
  Flags add_comparison(Comparison comparison);
  Flags add_plain_comparison(const Comparison& comparison, Shifted right);
  Test test_of_register(Test::Kind kind, Flags flags, Value value, int bit = 0);
  void select_branch(Comparison comparison);
  void select_check(const ir::Instruction& check);
  bool check_overflow(const ir::Instruction& check);
  void emit_truth(Flags flags);
  void emit_select(Flags flags, Value if_true, Value if_false);
  void select_table_jump(const ir::Instruction& jump);

  // vectors.cpp
  void select_double(const ir::Instruction& instruction);
  void select_vector(const ir::Instruction& instruction);
  void select_permute(const ir::Instruction& permute);
  void emit_lanes(ir::Op op, const Term& result, const Term& left, const Term& right);
  void emit_blend(const Term& result, const Term& mask, const Term& if_set, const Term& if_clear);
  bool accumulate_product(const ir::Instruction& sum);
  void select_vector_shift(const ir::Instruction& shift);
  void select_vector_multiply_high(const ir::Instruction& multiply);
  void emit_mask(const Term& result, const ir::Instruction& compare);
  void select_vector_select(const ir::Instruction& select);
  Term lanes_in_word(Value mask);
  void select_reduce(const ir::Instruction& reduce);

  Script& script_;
  uint32_t step_count_ = 0;  // of the instruction that is being put together, as are the next two
  std::vector<Operand> results_;
  std::vector<Operand> uses_;

  const ir::Function* planned_function_ = nullptr;
  ir::Block planned_block_ = ir::Block::none;
  Table<Value, Sharing> sharing_;
  std::vector<std::pair<regalloc::Address, Value>> leaders_;
};

}  // namespace c0n::arm64
