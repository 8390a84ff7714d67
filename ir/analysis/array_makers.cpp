#include "ir/analysis/array_makers.h"

namespace c0n::ir {

ArrayMakers::ArrayMakers(const Module& module, const CallGraph& calls)
    : parameters_(module.function_count(), no_parameter) {
  for (FunctionId id : calls.bottom_up())
    if (module[id].result == Type::ptr) parameters_[id] = parameter_for_length(module[id]);
}

Value ArrayMakers::length_of(const Function& function, Value array) const {
  const Instruction& making = function[array];
  if (making.op == Op::allocate_array) return making.inputs[0];
  if (making.op != Op::call || !parameters_.contains(making.callee())) return Value::none;
  uint32_t number = parameters_[making.callee()];
  return number == no_parameter ? Value::none : function.operands(array)[number];
}

uint32_t ArrayMakers::parameter_for_length(const Function& function) const {
  uint32_t found = no_parameter;
  for (Block block : function.blocks()) {
    if (function[block].last == Value::none || function.terminator(block).op != Op::ret) continue;
    Value length = length_of(function, function.operands(function[block].last)[0]);
    if (length == Value::none || function[length].op != Op::parameter) return no_parameter;
    if (found != no_parameter && found != function[length].subject) return no_parameter;
    found = function[length].subject;
  }
  return found;
}

}  // namespace c0n::ir
