// Parameters, calls and returns, from the description of a convention.
#include <algorithm>

#include "regalloc/select/selector.h"

namespace c0n::regalloc {
namespace {

using ir::Op;
using ir::Type;

bool is_narrow(Type type) { return type == Type::i8 || type == Type::i32; }

}  // namespace

void Selector::select_entry() {
  current_ = ir::Value::none;
  parameters_.assign(source_->parameters.size(), ir::Value::none);
  emit(CommonOpcode::nothing);
  for (ir::Value value : source_->instructions(ir::Block::entry)) {
    if (!ir::has(at(value).op, ir::OpInfo::opener)) break;
    if (!is_wanted(value)) continue;
    if (at(value).op == Op::own_record)
      add_operand(define(value_of(value), convention_.record));
    else
      parameters_[at(value).subject] = value;
  }

  // First all that arrive in registers, and then those that take an instruction each.
  bool is_from_c = source_->linkage == ir::Linkage::entry;
  pending_.clear();
  for (bool in_registers : {true, false}) {
    ArgumentPlaces places(convention_);
    const Operand* raw = pending_.data();
    for (uint32_t index = 0; index < parameters_.size(); ++index) {
      Type type = source_->parameters[index];
      ArgumentPlaces::Place place = places.next(type);
      if (parameters_[index] == ir::Value::none) continue;
      Virtual parameter = value_of(parameters_[index]);
      bool has_junk = is_from_c && is_narrow(type);
      if (place.reg == Register::none) {
        if (!in_registers) load_parameter(parameter, type, place.offset);
      } else if (in_registers) {
        Operand arriving = define(has_junk ? temporary(Type::i64) : parameter, place.reg);
        add_operand(arriving);
        if (has_junk) pending_.push_back(arriving);
      } else if (has_junk) {
        widen_from_c(parameter, raw++->value, type);
      }
    }
  }
}

void Selector::select_call(ir::Value call) {
  const ir::Instruction& instruction = at(call);
  const ir::Function* callee = instruction.op == Op::call_value ? nullptr : &module_[instruction.callee()];
  std::span<const ir::Value> arguments = source_->operands(call);
  pending_.clear();
  if (instruction.op != Op::call) {
    pending_.push_back(use(value_of(arguments[0]), convention_.record));
    arguments = arguments.subspan(1);
  }
  ArgumentPlaces places(convention_);
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    bool is_declared = callee && index < callee->parameters.size();
    Type type = is_declared ? callee->parameters[index] : at(arguments[index]).type;
    ArgumentPlaces::Place place = places.next(type, callee && !is_declared);
    if (place.reg == Register::none)
      store_argument(arguments[index], type, place.offset);
    else
      pending_.push_back(use(value_of(arguments[index]), place.reg));
  }
  output_->frame.outgoing_bytes = std::max(output_->frame.outgoing_bytes, places.stack_bytes());

  // A function value may be a C function.
  Type result_type = callee ? callee->result : instruction.type;
  bool has_junk = is_narrow(result_type) && (!callee || callee->linkage == ir::Linkage::external);
  Virtual result = !is_wanted(call) ? Virtual::none : has_junk ? temporary(Type::i64) : value_of(call);

  Instruction& made = emit(callee ? CommonOpcode::call : CommonOpcode::call_record);
  if (result != Virtual::none) add_operand(define(result, result_register(instruction.type)));
  for (Operand operand : pending_) add_operand(operand);
  made.flags |= Instruction::calls;
  made.clobbers = callee ? symbols_.clobbers(id_, instruction.callee()) : convention_.registers.caller_saved();
  made.clobbers |= vectors_lost_in_calls();
  made.variant = uint16_t(places.vector_registers_used());
  if (callee) made.immediate = int32_t(Symbols::code(instruction.callee()));
  if (result != Virtual::none && has_junk) widen_from_c(value_of(call), result, result_type);
}

void Selector::select_return(ir::Value ret) {
  emit(CommonOpcode::ret);
  for (ir::Value result : source_->operands(ret)) add_operand(use(value_of(result), result_register(at(result).type)));
}

}  // namespace c0n::regalloc
