// Replaces calls with the bodies of their callees, which have been optimised already.
// Needs:  the summaries of the callees.
// Leaves: the copies unsimplified.
// Cost:   linear in what it copies, which a budget keeps in proportion to the caller.

#include <algorithm>

#include "ir/clone.h"
#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/passes.h"
#include "ir/opt/summary.h"

namespace c0n::ir {
namespace {

// The largest callee that is worth copying, in instructions.
constexpr uint32_t tiny = 10;
constexpr uint32_t in_hot_function = 45;
constexpr uint32_t in_loop = 110;
constexpr uint32_t only_call = 350;
constexpr uint32_t per_constant_argument = 8;
constexpr uint32_t per_closure_argument = 150;
constexpr uint32_t recursive_copies = 130;  // all together
constexpr uint32_t growth_allowance = 1200;

class Inliner {
public:
  explicit Inliner(Context& context) : context_(context), function_(context.function), cloner_(function_) {}

  // Calls are taken last to first, so that splitting their block moves each instruction once.
  void expand_all(std::span<const Value> calls, const Function* own_body = nullptr) {
    for (size_t number = calls.size(); number-- > 0;)
      expand(calls[number], own_body ? *own_body : context_.module[function_[calls[number]].callee()]);
  }

private:
  void expand(Value call, const Function& callee) {
    if (function_.frames.size() + callee.frames.size() > UINT16_MAX) return;
    context_.remark(call, "inlined ", callee.name);
    Instruction instruction = function_[call];
    SmallVector<Value, 8> operands(function_.operands(call));
    bool has_record = instruction.op == Op::call_closure;
    Block rest = split_before(function_, call);
    Block entry =
        cloner_.copy_body(callee, has_record ? operands[0] : Value::none, std::span(operands).subspan(has_record),
                          {instruction.callee(), instruction.location, instruction.frame});
    Builder build(function_);
    build.speak_for(call);
    build.move_to_end(instruction.block);
    build.jump(entry);

    SmallVector<Value, 4> results;
    for (Block block : callee.blocks()) {
      if (callee[block].last == Value::none || callee.terminator(block).op != Op::ret) continue;
      Value ret = function_[cloner_[block]].last;
      results.append(function_.operands(ret));
      function_.remove(ret);
      build.move_to_end(cloner_[block]);
      build.jump(rest);
    }
    if (instruction.type == Type::none) return function_.remove(call);
    function_.replace(call, results.size() == 1 ? results[0] : build.phi(rest, instruction.type, results));
  }

  Context& context_;
  Function& function_;
  Cloner cloner_;
};

uint32_t size_limit(Context& context, Value call) {
  const Function& function = context.function;
  Block block = function[call].block;
  if (function[block].cold || function.terminator(block).op == Op::unreachable) return tiny;
  FunctionId callee = function[call].callee();
  const FunctionSummary& summary = context.program.summaries[callee];
  const CallGraph::Node& node = (*context.program.calls)[callee];
  bool looping = context.flow().loop_depth(block) > 0 || (*context.program.calls)[context.id].recursive;
  bool hot = looping || context.program.summaries[context.id].hot;

  uint32_t limit = looping ? in_loop : hot ? in_hot_function : tiny;
  // The call is cheap beside a loop, and a recursion makes most of its calls to itself.
  if (summary.has_loop) limit = std::min(limit, in_hot_function);
  if (summary.calls_itself) return tiny;
  if (node.call_sites == 1 && !node.is_value() && (hot || summary.has_loop)) limit = only_call;
  for (Value argument : function.operands(call)) {
    Op op = function[argument].op;
    if (op == Op::constant && hot) limit += per_constant_argument;
    if (names_its_code(op) && op != Op::pin) limit += per_closure_argument;
  }
  return limit;
}

}  // namespace

bool inline_calls(Context& context) {
  Function& function = context.function;
  std::vector<Value> calls;
  int64_t budget = growth_allowance + function.value_count() / 2;
  for (Block block : context.flow().nested_order()) {
    for (Value value : function.instructions(block)) {
      if (!is_direct_call(function[value].op)) continue;
      const FunctionSummary& callee = context.program.summaries[function[value].callee()];
      if (!callee.prepared || (callee.size > tiny && callee.size > budget) || callee.size > size_limit(context, value))
        continue;
      if (callee.size > tiny) budget -= callee.size;
      calls.push_back(value);
    }
  }
  Inliner(context).expand_all(calls);
  return !calls.empty();
}

bool inline_recursion(Context& context) {
  Function& function = context.function;
  if (!(*context.program.calls)[context.id].recursive || !context.program.parts.inlining) return false;
  std::vector<Value> calls;
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (is_direct_call(function[value].op) && function[value].callee() == context.id) calls.push_back(value);
  if (calls.empty() || calls.size() * code_size(function) > recursive_copies) return false;
  Function body = function;
  Inliner(context).expand_all(calls, &body);
  return true;
}

}  // namespace c0n::ir
