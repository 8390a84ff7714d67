// Replaces calls with the bodies of their callees, which have been optimised already.
// Needs:  the summaries of the callees.
// Leaves: the copies unsimplified.
// Cost:   linear in what it copies, which a budget keeps in proportion to the caller.

#include <algorithm>

#include "ir/fold.h"
#include "ir/opt/inliner.h"
#include "ir/opt/loop/repeats.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// The largest callee that is worth copying, in instructions.
constexpr uint32_t tiny = 10;
constexpr uint32_t in_hot_function = 45;
constexpr uint32_t in_loop = 110;
constexpr uint32_t only_call = 350;
constexpr uint32_t per_constant_argument = 8;
constexpr uint32_t per_closure_argument = 150;
constexpr uint32_t growth_allowance = 1200;
// A long chain of wrappers stays tiny, but each link would copy the records of all the calls inlined before.
constexpr uint32_t most_frames = 200;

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
  // A library's dealings with the system gain nothing from what the caller knows.
  bool is_plumbing = context.module[callee].in_library && context.module[callee].effects.uses_system;
  if (node.call_sites == 1 && !node.is_value() && (hot || (summary.has_loop && !is_plumbing))) limit = only_call;
  for (Value argument : function.operands(call)) {
    Op op = function[argument].op;
    if (op == Op::constant && hot) limit += per_constant_argument;
    if (names_its_code(op) && op != Op::pin) limit += per_closure_argument;
  }
  return limit;
}

bool expand_all(Context& context, std::span<const Value> calls) {
  Inliner inliner(context.function);
  for (size_t number = calls.size(); number-- > 0;) {
    const Function& callee = context.module[context.function[calls[number]].callee()];
    if (inliner.expand(calls[number], callee)) context.remark(calls[number], "inlined ", callee.name);
  }
  return !calls.empty();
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
      if (context.module[function[value].callee()].frames.size() > most_frames) continue;
      if (callee.size > tiny) budget -= callee.size;
      calls.push_back(value);
    }
  }
  return expand_all(context, calls);
}

// A larger callee pays if one of its loops can then be skipped in most iterations of the caller's.
bool inline_repeats(Context& context) {
  const Function& function = context.function;
  const ControlFlow& flow = context.flow();
  if (!context.program.parts.inlining) return false;
  RepeatFinder finder(context.module, function, flow);
  std::vector<Value> calls;
  int64_t budget = growth_allowance;
  LoopId searched = LoopId::none;
  for (Block block : flow.nested_order()) {
    LoopId loop = flow.loop_of(block);
    if (loop == LoopId::none || function[block].cold) continue;
    for (Value value : function.instructions(block)) {
      if (function[value].op != Op::call) continue;
      const FunctionSummary& callee = context.program.summaries[function[value].callee()];
      if (!callee.prepared || !callee.has_loop || callee.calls_itself || callee.size > only_call) continue;
      if ((budget -= callee.size) < 0) return expand_all(context, calls);
      if (std::exchange(searched, loop) != loop) finder.find(loop);
      if (finder.hides_repeat(value)) calls.push_back(value);
    }
  }
  return expand_all(context, calls);
}

}  // namespace c0n::ir
