// Calls, and functions as values.
#include "frontend/check/checker.h"

namespace c0n::frontend {

Type Checker::check_address(Node& address) {
  const Global& global = find_global(address.name);
  if (const VariableId local = program_.names.binding(address.name).local; local != VariableId::none) {
    error(address.span, "a variable has no address that a program can take")
        .hint("to share '{}', keep it in a cell made by 'alloc({})'", {address.name, program_[local].type});
  } else if (global.kind == GlobalKind::none) {
    report_unknown(address, true);
  } else if (global.kind != GlobalKind::function || global.function == program_.main) {
    error(address.span, "the address of '{}' cannot be taken", {address.name});
  } else {
    return types_.function_address(use_function(address, global.function));
  }
  return Type::error;
}

Type Checker::check_function_value(Node& name, FunctionId id) {
  if (is_c0n()) return use_function(name, id);
  const Report report = error(name.span, "'{}' is a function, not a variable", {name.name})
                            .hint("to call it, write '{}(...)'", {name.name});
  if (unit().standard == Standard::c1) report.hint("for a pointer to it, write '&{}'", {name.name});
  return Type::error;
}

Type Checker::use_function(Node& name, FunctionId id) {
  if (program_[id].is_variadic) {
    error(name.span, "'{}' takes '...', so it can only be called", {name.name});
    return Type::error;
  }
  if (program_[id].kind == FunctionKind::generic) {
    if (name.type == Type::none)
      error(name.span, "'{}' is generic, so as a value it needs type arguments", {name.name})
          .hint("write '{}<{}>'", {name.name, types_.describe_list(program_[id].type_arguments, program_.names)});
    id = name.type == Type::none ? FunctionId::none : instantiate(id, name.type, name.span);
    if (id == FunctionId::none) return Type::error;
  }
  mention(id, name.span);
  name.kind = NodeKind::function;
  name.function = program_[id].outermost;
  return program_[id].type;
}

Type Checker::check_call(Node& call) {
  const Node& callee = node(call.second);
  const bool is_bare_name = callee.kind == NodeKind::name && !callee.has(Node::parenthesized);
  if (!is_bare_name || program_.names.binding(callee.name).local != VariableId::none) return check_value_call(call);
  const Global& global = find_global(callee.name);
  if (global.kind == GlobalKind::function) return check_direct_call(call, global.function);
  if (global.kind == GlobalKind::builtin) return check_builtin(call, global.builtin);
  if (global.kind != GlobalKind::none) return check_value_call(call);
  report_unknown(callee, true);
  for (Node& argument : program_.list(call.first)) check(argument);
  return Type::error;
}

Type Checker::check_direct_call(Node& call, FunctionId id) {
  const Node& callee = node(call.second);
  for (Node& argument : program_.list(call.first)) check(argument);
  if (program_[id].type == Type::error) return Type::error;
  if (program_[id].kind == FunctionKind::generic) {
    id = instantiate(id, callee.type == Type::none ? infer_type_arguments(id, call) : callee.type, call.span);
    if (id == FunctionId::none) return Type::error;
  }
  mention(id, callee.span);
  pass_arguments(call, program_[id].type, id);
  call.kind = NodeKind::call;
  call.second = NodeId::none;
  call.function = program_[id].outermost;
  return types_.element(program_[id].type);
}

Type Checker::check_value_call(Node& call) {
  Node& callee = node(call.second);
  Type signature = check(callee);
  for (Node& argument : program_.list(call.first)) check(argument);
  if (types_.is(signature, TypeKind::named_function)) {
    require_standard(Standard::c1, call.span, "a call through a pointer");
    signature = types_.element(signature);
    call.second = callee.first;
  } else if (types_.is(signature, TypeKind::function)) {
    require_standard(Standard::c0n, call.span, "a call of a function value");
  } else {
    const Report report = error(callee.span, "this is '{}', not a function, so it cannot be called", {signature});
    if (types_.is(signature, TypeKind::pointer) && types_.is(types_.element(signature), TypeKind::named_function))
      report.hint("call through a pointer as '(*{})(...)'", {text(callee)});
    else if (callee.kind == NodeKind::variable &&
             find_global(program_[callee.variable].name).kind == GlobalKind::function)
      report.note(program_[callee.variable].span, "this variable hides the function of the same name");
    return Type::error;
  }
  pass_arguments(call, signature, FunctionId::none);
  return types_.element(signature);
}

// With fields of the program's choosing, a library's handle would let it make a pointer of any bits.
void Checker::require_hidden_fields(Type handle) {
  const StructId id = program_.handle_struct(handle);
  if (id != StructId::none && types_[id].is_defined && !std::exchange(types_[id].is_reported, true))
    error(types_[id].span, "'{}' belongs to a library that the program calls, so it cannot be defined",
          {types_[id].type})
        .hint("give this struct another name");
}

void Checker::pass_arguments(Node& call, Type signature, FunctionId callee) {
  const Function& function = program_[callee];
  const uint32_t wanted = types_.count(signature);
  const uint32_t given = program_.list(call.first).size();
  if (given < wanted || (given > wanted && !function.is_variadic))
    return report_argument_count(call, signature, callee);
  const bool goes_to_c = function.kind == FunctionKind::external && function.link_name == Name::none;
  uint32_t number = 0;
  for (Node& argument : program_.list(call.first)) {
    const Type type = number < wanted ? types_.parameter(signature, number) : argument.type;
    if (argument.type != type && !coerce(argument, type))
      mismatch(argument, type, "argument {} of '{}'", {number + 1, text(node(call.second))})
          .note(parameter_span(callee, number), "the parameter is declared here");
    if (goes_to_c) check_argument_for_c(argument, number >= wanted);
    ++number;
  }
}

void Checker::report_argument_count(const Node& call, Type signature, FunctionId callee) {
  const uint32_t wanted = types_.count(signature);
  const uint32_t given = program_.list(call.first).size();
  error(call.span, "'{}' takes {}{} argument{}, but {} {} given",
        {text(node(call.second)), program_[callee].is_variadic ? "at least " : "", wanted, wanted == 1 ? "" : "s",
         given, given == 1 ? "is" : "are"})
      .note(program_[callee].span, "it is declared here");
}

Span Checker::parameter_span(FunctionId callee, uint32_t number) const {
  const Function& function = program_[program_[callee].generic == FunctionId::none ? callee : program_[callee].generic];
  for (const Node& parameter : program_.list(function.parameters))
    if (number-- == 0) return parameter.span;
  return {};
}

void Checker::check_argument_for_c(const Node& argument, bool is_extra) {
  if (is_extra && (!types_.is_small(argument.type) || types_.called_signature(argument.type) != Type::none)) {
    error(argument.span, "a value of type '{}' cannot be passed through '...'", {argument.type});
    return;
  }
  const Node& value = argument.kind == NodeKind::adapt ? node(argument.first) : argument;
  if (value.kind != NodeKind::closure || value.first == NodeId::none) return;
  error(value.span, "a closure that captures variables cannot be passed to C")
      .note(node(value.first).span, "it captures this")
      .hint("pass what it needs through a 'void*' argument");
}

Type Checker::check_builtin(Node& call, Builtin builtin) {
  if (builtin == Builtin::printf || builtin == Builtin::format) return check_format(call, builtin);
  for (Node& argument : program_.list(call.first)) check(argument);
  // The atomics take an array of ints or of pointers.
  const Type first = node(call.first).type;
  const Type item =
      types_.is(first, TypeKind::array) && types_.accepts_null(types_.element(first)) && builtin != Builtin::atomic_add
          ? types_.element(first)
          : Type::int_;
  const Type items = types_.array_of(item);
  const auto signature = [&](Type result, const TypeList& parameters) { return types_.function(parameters, result); };
  Type type = signature(Type::double_, {Type::double_});
  switch (builtin) {
    case Builtin::string_length: type = signature(Type::int_, {Type::string}); break;
    case Builtin::string_byte: type = signature(Type::char_, {Type::string, Type::int_}); break;
    case Builtin::atomic_load: type = signature(item, {items, Type::int_}); break;
    case Builtin::atomic_store: type = signature(Type::void_, {items, Type::int_, item}); break;
    case Builtin::atomic_add: type = signature(Type::int_, {items, Type::int_, item}); break;
    case Builtin::atomic_cas: type = signature(Type::bool_, {items, Type::int_, item, item}); break;
    case Builtin::reinterpret:
      assert(types_.count(node(call.second).type) == 1);
      type = signature(types_.parameter(node(call.second).type, 0), {first});
      require_hidden_fields(types_.element(type));
      require_hidden_fields(first);
      break;
    default: break;
  }
  if (type == Type::error) return type;
  pass_arguments(call, type, FunctionId::none);
  call.kind = NodeKind::builtin;
  call.second = NodeId::none;
  call.builtin = builtin;
  return types_.element(type);
}

}  // namespace c0n::frontend
