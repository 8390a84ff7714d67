// Tells a function that was not inlined what all its callers pass.
// Needs:  Program::known_arguments.
// Leaves: constants to fold, and checks that ranges may now decide.
// Cost:   linear.

#include "ir/opt/known_arguments.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// `own` is what the caller knows of its parameters.
KnownArgument known_of(const Function& caller, const KnownArguments& own, std::span<const Value> arguments,
                       Value argument) {
  auto inherited = [&](Value value) {
    return caller[value].op == Op::parameter && !own.empty() ? own[caller[value].subject] : KnownArgument();
  };
  auto as_constant = [&](Value value) {
    return caller.is_constant(value) ? KnownArgument{KnownArgument::constant, caller[value].bits()} : inherited(value);
  };
  KnownArgument known = as_constant(argument);
  bool is_made_here = caller[argument].op == Op::allocate_array;
  if (is_made_here) {
    KnownArgument count = as_constant(caller[argument].inputs[0]);
    if (count.kind == KnownArgument::constant) return {KnownArgument::has_constant_length, count.number};
  } else if (known.kind != KnownArgument::has_length_in_parameter) {
    return known;
  }
  for (uint32_t number = 0; number < arguments.size(); ++number) {
    const Instruction& other = caller[arguments[number]];
    if (is_made_here ? arguments[number] == caller[argument].inputs[0]
                     : other.op == Op::parameter && other.subject == known.number)
      return {KnownArgument::has_length_in_parameter, number};
  }
  return {};
}

template <class Visit>
void for_each_call(const Function& function, Visit visit) {
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (function[value].op == Op::call) visit(function[value].callee(), function.operands(value));
}

}  // namespace

// Callers come first. A function's calls of itself are tried against what the others agree on, until none objects.
Table<FunctionId, KnownArguments> find_known_arguments(const Module& module, const CallGraph& calls) {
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
        KnownArgument here = known_of(caller, known[id], arguments, arguments[number]);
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
  if (std::ranges::all_of(known, [](KnownArgument one) { return one.kind == KnownArgument::anything; })) return false;
  Function& function = context.function;
  SmallVector<Value, 8> parameters;
  while (parameters.size() < known.size()) parameters.push_back(Value::none);
  for (Value value : function.instructions(Block::entry))
    if (function[value].op == Op::parameter) parameters[function[value].subject] = value;

  bool changed = false;
  Builder build(function);
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      if (function[value].op != Op::length || function[function[value].inputs[0]].op != Op::parameter) continue;
      auto [kind, number] = known[function[function[value].inputs[0]].subject];
      bool is_passed = kind == KnownArgument::has_length_in_parameter && parameters[size_t(number)] != Value::none;
      if (!is_passed && kind != KnownArgument::has_constant_length) continue;
      function.replace(value, is_passed ? parameters[size_t(number)] : build.i32(number));
      if (is_passed) function[parameters[size_t(number)]].flags |= Instruction::non_negative;
      changed = true;
    }
  }
  for (size_t number = 0; number < known.size(); ++number) {
    if (parameters[number] == Value::none || known[number].kind != KnownArgument::constant) continue;
    function.replace(parameters[number], build.constant(function[parameters[number]].type, known[number].number));
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
