// Lowers calls, closures and the libraries' built-in operations.
#include "frontend/lower/lowerer.h"
#include "frontend/tree/operators.h"

namespace c0n::frontend {

using ir::Op;
using ir::Value;

Lowerer::Values Lowerer::values(NodeId first) {
  Values result;
  for (const Node& expression : program_.list(first)) result.push_back(value(expression));
  return result;
}

Value Lowerer::lower_call(const Node& call) {
  const Values arguments = values(call.first);
  locate(call);
  if (!program_[call.function].is_variadic) return this->call(call.function, arguments);
  TypeList extra_types;
  uint32_t number = 0;
  for (const Node& argument : program_.list(call.first))
    if (number++ >= types_.count(program_[call.function].type)) extra_types.push_back(argument.type);
  return call_external(call.function, arguments, extra_types);
}

Value Lowerer::call(FunctionId callee, std::span<const Value> arguments) {
  const Function& function = program_[callee];
  if (function.kind == FunctionKind::external && function.contracts == NodeId::none)
    return call_external(callee, arguments);
  return build_.call(symbols_.function(callee), ir_type(types_.element(function.type)), arguments);
}

Value Lowerer::call_external(FunctionId callee, std::span<const Value> arguments, std::span<const Type> extra_types) {
  const Type signature = program_[callee].type;
  TypeList types;
  for (uint32_t number = 0; number < types_.count(signature); ++number)
    types.push_back(types_.parameter(signature, number));
  types.append(extra_types);
  return foreign_.call(build_, callee, arguments, types);
}

Value Lowerer::lower_value_call(const Node& call) {
  const Value record = value(call.second);
  const Values arguments = values(call.first);
  Type signature = node(call.second).type;
  if (types_.is(signature, TypeKind::pointer)) signature = types_.element(types_.element(signature));
  locate(call);
  if (checks_safety_) build_.check_not_null(record);
  return build_.call_value(Symbols::signature(signature), ir_type(call.type), record, arguments);
}

Value Lowerer::lower_closure(const Node& closure) {
  const Values captures = values(closure.first);
  locate(closure);
  return build_.closure(symbols_.function_value(closure.function), captures);
}

Value Lowerer::lower_builtin(const Node& call) {
  const Values arguments = values(call.first);
  const ir::Type type = ir_type(call.type);
  locate(call);
  switch (call.builtin) {
    case Builtin::string_length: return build_.length(arguments[0]);
    case Builtin::string_byte:
      return build_.load(type, {.base = arguments[0], .index = arguments[1], .scale = 1, .byte = true});
    case Builtin::atomic_load: return lower_atomic(Op::atomic_load, call, arguments);
    case Builtin::atomic_store: return lower_atomic(Op::atomic_store, call, arguments);
    case Builtin::atomic_add: return lower_atomic(Op::atomic_add, call, arguments);
    case Builtin::atomic_cas: return lower_atomic(Op::atomic_cas, call, arguments);
    case Builtin::sqrt: return build_.unary(Op::square_root, type, arguments[0]);
    case Builtin::floor: return build_.unary(Op::floor, type, arguments[0]);
    case Builtin::ceil: return build_.unary(Op::ceil, type, arguments[0]);
    case Builtin::fabs: return build_.unary(Op::absolute, type, arguments[0]);
    default: break;
  }
  assert(call.builtin == Builtin::reinterpret);
  return build_.type_of(arguments[0]) == type ? arguments[0] : build_.unary(Op::bitcast, type, arguments[0]);
}

Value Lowerer::lower_atomic(Op op, const Node& call, const Values& arguments) {
  if (checks_safety_) build_.check_index(arguments[0], arguments[1]);
  const uint32_t size = types_.layout(types_.element(node(call.first).type)).size;
  ir::Instruction atomic{.op = op, .type = ir_type(call.type)};
  atomic.inputs[0] = build_.address({.base = arguments[0], .index = arguments[1], .scale = size});
  for (uint32_t number = 2; number < arguments.size(); ++number) atomic.inputs[number - 1] = arguments[number];
  return build_.emit(atomic);
}

}  // namespace c0n::frontend
