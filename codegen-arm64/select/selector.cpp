// Sends each instruction to its patterns, and puts machine instructions together from steps.
#include "codegen-arm64/select/selector.h"

#include "runtime/abi.h"

namespace c0n::arm64 {

using ir::Op;
using ir::Type;

void Selector::select(Value value) {
  const ir::Instruction& instruction = at(value);
  if (planned_function_ != &source() || planned_block_ != instruction.block) plan_block(instruction.block);
  switch (instruction.op) {
    case Op::load: return select_load(instruction);
    case Op::store: return select_store(instruction);
    case Op::address: return select_address(address_of(value));
    case Op::publish: emit(Mnemonic::dmb, {immediate(stores_in_inner_domain)}); return;
    case Op::atomic_load:
    case Op::atomic_store:
    case Op::atomic_add:
    case Op::atomic_cas: return select_atomic(instruction);
    case Op::allocate: {
      uint32_t run = abi::run_index(instruction.scale, instruction.has_flag(ir::Instruction::pointers));
      emit(Mnemonic::add, {result(), immediate(run), immediate(abi::inline_size(instruction.scale))}, Form::allocate);
      return;
    }
    case Op::stack_object: return select_stack_object(instruction);
    case Op::check: return select_check(instruction);
    case Op::branch: return select_branch(comparison_of(instruction));
    case Op::table_jump: return select_table_jump(instruction);
    case Op::reduce: return select_reduce(instruction);
    default: break;
  }
  if (ir::is_vector(instruction.type)) return select_vector(instruction);
  if (instruction.type == Type::f64) return select_double(instruction);
  select_integer(instruction);
}

Selector::Cost Selector::cost_of_number(regalloc::Bank bank, int64_t bits) const {
  if (bank == regalloc::Bank::vector) return bits == 0 || is_real_immediate(bits) ? Cost::cheap : Cost::pooled;
  uint32_t size = bits == uint32_t(bits) ? 4 : 8;
  bool takes_one = pieces_of(bits, size) <= 1 || pieces_of(~bits, size) <= 1 || is_logical_immediate(bits, size);
  return takes_one ? Cost::cheap : Cost::costly;
}

void Selector::load_parameter(Virtual result, Type type, uint32_t offset) {
  emit(type == Type::i8 ? Mnemonic::ldrsb : Mnemonic::ldr,
       {term(regalloc::define(result), type), memory(stack_parameters, offset, ir::size_of(type))});
}

void Selector::store_argument(Value argument, Type type, uint32_t offset) {
  emit(type == Type::i8 ? Mnemonic::strb : Mnemonic::str,
       {input_or_zero(argument), memory(sp, offset, ir::size_of(type))});
}

void Selector::widen_from_c(Virtual result, Virtual raw, Type type) {
  emit(type == Type::i8 ? Mnemonic::sxtb : Mnemonic::mov,
       {term(regalloc::define(result), Type::i32), term(regalloc::use(raw, Operand::tied), Type::i32)});
}

Term Selector::term(Operand operand, Type type) {
  uint32_t lane_size = ir::is_vector(type) ? ir::size_of(ir::lane_type(type)) : 0;
  return {in(Register::none, std::max(ir::size_of(type), 4U), lane_size), operand};
}

// An instruction that names a W register ignores the upper half, so it needs no truncation.
Term Selector::input(Value value) {
  Type type = at(value).type;
  if (type == Type::i32 && is_private(value, Op::truncate)) value = at(value).inputs[0];
  return term(regalloc::use(value_of(value)), type);
}

// Only for places where register 31 is not sp.
Term Selector::input_or_zero(Value value) {
  return number(value) == 0 ? in(zero_register, size_of(value)) : input(value);
}

Register Selector::stand_in_for(Operand operand) {
  bool is_result = operand.has(Operand::defines);
  std::vector<Operand>& list = is_result ? results_ : uses_;
  list.push_back(operand);
  return Register((is_result ? first_result : first_use) + list.size() - 1);
}

void Selector::add_step(Mnemonic mnemonic, std::initializer_list<Term> terms) {
  Argument* argument = script_.steps.emplace_back(Step{mnemonic, {}}).arguments.data();
  for (const Term& term : terms) {
    *argument = term.argument;
    if (is_load_or_store(mnemonic)) argument->lane_size = 0;
    if (term.operand.value != Virtual::none) argument->reg = stand_in_for(term.operand);
    if (term.index_value != Virtual::none) argument->index = stand_in_for(regalloc::use(term.index_value));
    ++argument;
  }
  ++step_count_;
}

regalloc::Instruction& Selector::finish(Form form) {
  Instruction& instruction = regalloc::Selector::emit(uint8_t(form), {});
  instruction.immediate = int32_t(script_.steps.size() - step_count_);
  instruction.variant = uint16_t(step_count_);
  instruction.size = uint8_t(results_.size());
  for (const Step& step : std::span(script_.steps).last(step_count_))
    for (const Argument& argument : step.arguments)
      if (argument.reg == sp || argument.reg == stack_objects) instruction.flags |= Instruction::uses_frame;
  for (Operand operand : results_) add_operand(operand);
  for (Operand operand : uses_) add_operand(operand);
  step_count_ = 0;
  results_.clear();
  uses_.clear();
  return instruction;
}

regalloc::Instruction& Selector::finish(Form form, Test test) {
  Instruction& instruction = finish(form);
  instruction.displacement = int32_t(script_.tests.size());
  script_.tests.push_back(test);
  return instruction;
}

Term Selector::emit(Mnemonic mnemonic, std::initializer_list<Term> terms, Form form) {
  add_step(mnemonic, terms);
  finish(form);
  return terms.begin()->as_input();
}

}  // namespace c0n::arm64
