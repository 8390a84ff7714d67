// Turns a call through a function value that can reach only a few functions into tests and direct calls. The whole
// program is in view, so the last of them needs no test. (`simplify` deals with values whose making it can see.)
// Needs:  the call graph.
// Leaves: direct calls for the inliner.
// Cost:   linear.

#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

using Targets = SmallVector<FunctionId, CallGraph::few_targets>;

// Follows phis and selects to values whose making is in view.
bool trace(const Function& function, Value value, Targets& targets, int depth) {
  const Instruction& made = function[value];
  if (names_its_code(made.op) && !targets.contains(made.callee())) targets.push_back(made.callee());
  if (names_its_code(made.op) || made.op == Op::constant) return true;
  if ((made.op != Op::phi && made.op != Op::select) || depth == 0 || function.operands(value).size() > 8) return false;
  for (Value choice : function.operands(value).subspan(made.op == Op::select))
    if (!trace(function, choice, targets, depth - 1)) return false;
  return true;
}

Targets targets_of(const Context& context, Value call) {
  const Function& function = context.function;
  Targets targets;
  bool traced = trace(function, function.operands(call)[0], targets, 3);
  for (FunctionId target : targets) traced &= context.module[target].signature == function[call].subject;
  return traced ? targets : Targets(context.program.calls->targets(function[call].subject));
}

Value call_directly(Builder& build, const CallGraph& calls, Value call, FunctionId target) {
  Function& function = build.function();
  SmallVector<Value, 8> operands(function.operands(call));
  Type result = function[call].type;
  if (!calls[target].has_closures) return build.call(target, result, std::span(operands).subspan(1));
  operands[0] = build.emit(
      {.op = Op::pin, .type = Type::ptr, .inputs = Builder::inputs(operands[0]), .subject = index_of(target)});
  return build.emit({.op = Op::call_closure, .type = result, .subject = index_of(target)}, operands);
}

void dispatch(Function& function, const CallGraph& calls, Value call, const Targets& targets) {
  Value record = function.operands(call)[0];
  Block block = function[call].block;
  Block rest = split_before(function, call);
  Builder build(function);
  build.speak_for(call);
  SmallVector<Value, CallGraph::few_targets> results;
  for (FunctionId target : targets) {
    build.move_to_end(block);
    if (target != targets.back()) {
      Block match = function.add_block();
      block = function.add_block();
      if (calls[target].has_closures) {
        build.branch(Condition::eq, build.load(Type::ptr, {.base = record}), build.code_address(target), match, block);
      } else {
        build.branch(Condition::eq, record, build.function_value(target), match, block);
      }
      build.move_to_end(match);
    }
    results.push_back(call_directly(build, calls, call, target));
    build.jump(rest);
  }
  if (function[call].type == Type::none) return function.remove(call);
  function.replace(call, build.phi(rest, function[call].type, results));
}

}  // namespace

bool devirtualize(Context& context) {
  Function& function = context.function;
  const CallGraph& calls = *context.program.calls;
  if (!calls.has_function_values()) return false;
  std::vector<std::pair<Value, Targets>> chosen;
  for (Block block : context.flow().nested_order()) {
    for (Value call : function.instructions(block)) {
      if (function[call].op != Op::call_value) continue;
      Targets targets = targets_of(context, call);
      if (targets.empty() || targets.size() > CallGraph::few_targets) continue;
      if (context.explains()) {
        std::string names;
        for (FunctionId target : targets) names += (names.empty() ? "" : " or ") + context.module[target].name;
        context.remark(call, "the call became direct: ", names);
      }
      chosen.emplace_back(call, std::move(targets));
    }
  }
  for (size_t number = chosen.size(); number-- > 0;)
    dispatch(function, calls, chosen[number].first, chosen[number].second);
  return !chosen.empty();
}

}  // namespace c0n::ir
