// Tells a function what all its callers pass, and how long the arrays are that its callees make.
// Needs:  Program::known_arguments.
// Leaves: constants to fold, and checks that ranges may now decide.
// Cost:   linear.

#include "ir/opt/known_arguments.h"

#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// `own` is what the caller knows of its parameters, and `length` is that of the argument, if the caller had it made.
KnownArgument known_of(const Function& caller, const KnownArguments& own, std::span<const Value> arguments,
                       Value argument, Value length) {
  auto inherited = [&](Value value) {
    return caller[value].op == Op::parameter && !own.empty() ? own[caller[value].subject] : KnownArgument();
  };
  auto as_constant = [&](Value value) {
    return caller.is_constant(value) ? KnownArgument{KnownArgument::constant, caller[value].bits()} : inherited(value);
  };
  KnownArgument known = as_constant(argument);
  if (length != Value::none) {
    KnownArgument count = as_constant(length);
    if (count.kind == KnownArgument::constant) return {KnownArgument::has_constant_length, count.number};
  } else if (known.kind != KnownArgument::has_length_in_parameter) {
    return known;
  }
  for (uint32_t number = 0; number < arguments.size(); ++number) {
    const Instruction& other = caller[arguments[number]];
    if (length != Value::none ? arguments[number] == length
                              : other.op == Op::parameter && other.subject == known.number)
      return {KnownArgument::has_length_in_parameter, number};
  }
  return {};
}

template <class Visit>
void for_each_call(const Function& function, Visit visit) {
  for (Value value : function.mentions())
    if (function[value].op == Op::call && function[value].block != Block::none)
      visit(function[value].callee(), function.operands(value));
}

}  // namespace

// Callers come first. A function's calls of itself are tried against what the others agree on, until none objects.
Table<FunctionId, KnownArguments> find_known_arguments(const Module& module, const CallGraph& calls,
                                                       const ArrayMakers& makers) {
  Table<FunctionId, KnownArguments> known(module.function_count());
  for (size_t position = calls.bottom_up().size(); position-- > 0;) {
    FunctionId id = calls.bottom_up()[position];
    const Function& caller = module[id];
    const CallGraph::Node& node = calls[id];
    if (node.is_value() || node.code_escapes || caller.linkage != Linkage::internal ||
        calls.component(node.component).size() > 1)
      known[id].assign(caller.parameters.size(), {});
    if (calls.references(id).empty()) continue;

    bool narrowed = false;
    auto meet = [&](FunctionId callee, std::span<const Value> arguments) {
      KnownArguments& agreed = known[callee];
      bool is_first = agreed.empty();
      for (size_t number = 0; number < arguments.size() && module[callee].has_body(); ++number) {
        KnownArgument here =
            known_of(caller, known[id], arguments, arguments[number], makers.length_of(caller, arguments[number]));
        if (is_first) {
          agreed.push_back(here);
        } else if (agreed[number] != here && agreed[number].kind != KnownArgument::anything) {
          agreed[number] = {};
          narrowed = true;
        }
      }
    };
    for (narrowed = node.recursive; std::exchange(narrowed, false);)
      for_each_call(caller, [&](FunctionId callee, auto arguments) { callee == id ? meet(id, arguments) : void(); });
    for_each_call(caller, [&](FunctionId callee, auto arguments) { callee != id ? meet(callee, arguments) : void(); });
  }
  return known;
}

bool use_known_arguments(Context& context) {
  if (!context.program.known_arguments.contains(context.id)) return false;
  const KnownArguments& known = context.program.known_arguments[context.id];
  Function& function = context.function;
  SmallVector<Value, 8> parameters;
  while (parameters.size() < function.parameters.size()) parameters.push_back(Value::none);
  for (Value value : function.instructions(Block::entry))
    if (function[value].op == Op::parameter) parameters[function[value].subject] = value;

  auto length_of = [&](Value array) {
    if (function[array].op != Op::parameter || known.empty())
      return context.program.array_makers.length_of(function, array);
    auto [kind, number] = known[function[array].subject];
    if (kind == KnownArgument::has_constant_length) return function.constant(Type::i32, number);
    return kind == KnownArgument::has_length_in_parameter ? parameters[uint32_t(number)] : Value::none;
  };
  bool changed = false;
  for (Value value : function.values()) {
    if (function[value].op != Op::length || function[value].block == Block::none) continue;
    Value length = length_of(function.resolve(function[value].inputs[0]));
    if (length == Value::none) continue;
    function.replace(value, length);
    changed = true;
  }
  for (auto [kind, number] : known)
    if (kind == KnownArgument::has_length_in_parameter && parameters[uint32_t(number)] != Value::none)
      function[parameters[uint32_t(number)]].flags |= Instruction::non_negative;
  for (uint32_t number = 0; number < known.size(); ++number) {
    if (parameters[number] == Value::none || known[number].kind != KnownArgument::constant) continue;
    function.replace(parameters[number], function.constant(function[parameters[number]].type, known[number].number));
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
