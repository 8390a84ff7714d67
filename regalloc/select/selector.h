// The half of instruction selection that does not depend on the target: blocks, phis, constants, calls and returns.
//
// Selection runs from the last instruction to the first. An instruction without effects is selected only if a later
// one asked for its value in a register, so a pattern folds an operand simply by not asking for it. Within the
// handling of one IR instruction, a target emits in the ordinary order.
#pragma once

#include <initializer_list>
#include <optional>

#include "ir/module.h"
#include "regalloc/machine.h"
#include "regalloc/select/convention.h"
#include "regalloc/symbols.h"

namespace c0n::regalloc {

// Operands, as a target spells them. An instruction lists its results first.
constexpr Operand use(Virtual value, unsigned flags = 0) { return {value, uint8_t(flags)}; }
constexpr Operand use(Virtual value, Register reg, unsigned flags = 0) {
  return {value, uint8_t(flags | Operand::fixed), reg};
}
constexpr Operand define(Virtual value, unsigned flags = 0) { return use(value, flags | Operand::defines); }
constexpr Operand define(Virtual value, Register reg) { return use(value, reg, Operand::defines); }

// base + index * scale + offset, with constant indices and simple `address` instructions folded in.
struct Address {
  ir::Value base = ir::Value::none;
  ir::Value index = ir::Value::none;  // `none` if there is none
  uint32_t scale = 0;
  int32_t offset = 0;

  bool operator==(const Address&) const = default;
};

class Selector {
public:
  Selector(const ir::Module& module, const Symbols& symbols, const Convention& convention)
      : module_(module), symbols_(symbols), convention_(convention) {}
  virtual ~Selector() = default;

  void run(ir::FunctionId id, Function& output);

protected:
  // Any op but the openers, the calls, jump, ret, unreachable, keep_alive, and casts that change no bit.
  virtual void select(ir::Value value) = 0;
  // Whether a scalar constant is best loaded from the pool, made by one short instruction, or made by several.
  enum class Cost : uint8_t { pooled, cheap, costly };
  virtual Cost cost_of_number(Bank bank, int64_t bits) const = 0;
  // The offset counts from the first stack argument. The type may be i8.
  virtual void load_parameter(Virtual result, ir::Type type, uint32_t offset) = 0;
  virtual void store_argument(ir::Value argument, ir::Type type, uint32_t offset) = 0;
  // C leaves junk above an i8 or an i32.
  virtual void widen_from_c(Virtual result, Virtual raw, ir::Type type) = 0;

  // ---- The IR

  const ir::Function& source() const { return *source_; }
  const ir::Instruction& at(ir::Value value) const { return (*source_)[value]; }
  ir::Value current() const { return current_; }
  std::optional<int64_t> number(ir::Value value) const { return source_->constant_bits(value); }
  uint32_t use_count(ir::Value value) const { return facts_[value].uses; }
  // Whether it is that op and nothing else needs it, so that folding it repeats no work. A value with one use is
  // still wanted by others if they repeat the comparison that uses it.
  bool is_private(ir::Value value, ir::Op op) const {
    return at(value).op == op && facts_[value].uses == 1 && !is_wanted(value) && at(value).block == at(current_).block;
  }
  // Whether it is a private load that may happen as late as the current instruction. Ask only about an operand of the
  // current instruction or of a private one, so that no load is ever repeated.
  bool can_fold_load(ir::Value value) const {
    return is_private(value, ir::Op::load) && facts_[current_].position <= facts_[value].deadline;
  }
  // Says that the current instruction does the work of another, which has effects.
  void absorb(ir::Value value) { facts_[value].is_absorbed = true; }
  // Has an earlier instruction be selected even if nothing asks for its value in a register.
  void insist_on(ir::Value value) { facts_[value].is_needed = true; }
  bool is_wanted(ir::Value value) const { return facts_[value].result != Virtual::none; }
  // Of a load, store or address.
  Address address_of(ir::Value access) const;
  // Where a stack_object lies, counted from the first of them.
  int32_t object_offset(ir::Value object);

  // ---- Values

  // The register that holds an IR value. Asking is what makes its instruction be selected.
  Virtual value_of(ir::Value value) {
    Virtual known = facts_[value].result;
    return known != Virtual::none ? known : make_value(value);
  }
  Virtual temporary(ir::Type type) { return output_->values.add({bank_for(type), size_in_register(type)}); }
  // A scalar, or a vector with these bits in every lane.
  Virtual constant(ir::Type type, int64_t bits);
  Virtual pooled_constant(ir::Type type, std::span<const uint8_t> bytes);
  Virtual address_constant(object::Symbol symbol, int64_t addend = 0);
  // The address of the table of the current table_jump, and that from which its entries count.
  Virtual jump_table();
  Virtual function_start() { return address_constant(Symbols::code(id_)); }

  // ---- Output

  // The reference lasts until the next instruction is made; more operands may be added until then.
  Instruction& emit(uint8_t opcode, std::initializer_list<Operand> operands) {
    Instruction& instruction = output_->instructions.emplace_back();
    instruction.opcode = opcode;
    instruction.origin = current_;
    instruction.first_operand = uint32_t(output_->operand_pool.size());
    for (Operand operand : operands) add_operand(operand);
    return instruction;
  }
  Instruction& last_emitted() { return output_->instructions.back(); }
  void add_operand(Operand operand) {
    output_->operand_pool.push_back(operand);
    ++last_emitted().operand_count;
    if (operand.has(Operand::fixed)) last_emitted().flags |= Instruction::has_fixed;
  }
  void forbid_folding() {
    for (Operand& operand : output_->operands(last_emitted())) operand.flags &= uint8_t(~Operand::foldable);
  }
  // What a call must be taken to clobber even if the callee keeps it: nothing keeps the upper parts of vectors.
  RegisterSet vectors_lost_in_calls() const {
    return output_->widest_vector ? convention_.registers.allocatable & RegisterSet::of(Bank::vector) : RegisterSet();
  }

  const ir::Module& module_;
  const Symbols& symbols_;
  const Convention& convention_;

private:
  struct Facts {
    Virtual result = Virtual::none;
    uint32_t uses = 0;
    uint32_t position = 0;
    uint32_t deadline = 0;  // of a load: the last position it may move to. Of a stack object: its offset, plus 1
    uint32_t next_access = UINT32_MAX;  // during the survey: the position of the next access with this as its base
    bool is_absorbed = false;
    bool is_needed = false;
  };
  struct Number {
    ir::Type type;
    int64_t bits;
    Virtual value;
  };

  static uint8_t size_in_register(ir::Type type) { return type == ir::Type::i8 ? 4 : uint8_t(ir::size_of(type)); }

  // selector.cpp
  uint32_t survey();
  void copy_blocks();
  void copy_phis(ir::Block block);
  void select_block(ir::Block block);
  void select_any(ir::Value value);
  Instruction& emit(CommonOpcode opcode, std::initializer_list<Operand> operands = {}) {
    return emit(uint8_t(opcode), operands);
  }
  // constants.cpp
  bool changes_no_bit(const ir::Instruction& instruction) const;
  bool is_constant_data(const ir::Instruction& instruction) const;
  Virtual make_value(ir::Value value);
  Virtual make_constant(ir::Value value);
  uint8_t* copy_operands(ir::Value constants, uint8_t* out) const;
  Virtual make_number(ir::Type type, int64_t bits);
  uint32_t reserve_in_pool(uint32_t bytes, uint32_t alignment);
  // calls.cpp
  void select_entry();
  void select_call(ir::Value call);
  void select_return(ir::Value ret);
  Register result_register(ir::Type type) const {
    return bank_for(type) == Bank::general ? convention_.general_result : convention_.vector_result;
  }

  ir::FunctionId id_ = ir::FunctionId::none;
  const ir::Function* source_ = nullptr;
  Function* output_ = nullptr;
  ir::Value current_ = ir::Value::none;
  Table<ir::Value, Facts> facts_;
  Table<ir::Block, Block> blocks_;
  std::vector<Number> numbers_;  // the target's own constants
  std::vector<Number> pooled_;   // each with its offset as its bits
  std::vector<Operand> pending_;
  std::vector<ir::Value> parameters_;
};

}  // namespace c0n::regalloc
