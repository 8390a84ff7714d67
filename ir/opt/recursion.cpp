// Inlines a function into itself: whole if it is small, and else just the test for its base case.
// Needs:  valid SSA.
// Leaves: the copies unsimplified.
// Cost:   linear, and bounded by a budget.

#include <algorithm>

#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/inliner.h"
#include "ir/opt/passes.h"
#include "ir/opt/summary.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_growth = 130;
constexpr uint32_t largest_overlapping_growth = 200;
constexpr size_t most_forking_calls = 3;
constexpr size_t most_base_cases = 8;
constexpr int longest_way = 8;  // in instructions, to the test and from there to the return

// Last to first.
std::vector<Value> own_calls(const Context& context, bool cold = false) {
  std::vector<Value> calls;
  if (!(*context.program.calls)[context.id].recursive || !context.program.parts.inlining) return calls;
  const Function& function = context.function;
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      if (is_direct_call(function[value].op) && function[value].callee() == context.id && function[block].cold == cold)
        calls.push_back(value);
  std::ranges::reverse(calls);
  return calls;
}

// The paths on which a child is really spawned are cold.
bool calls_itself_rarely_too(const Context& context) { return !own_calls(context, true).empty(); }

uint32_t deepest_loop_around(Context& context, std::span<const Value> calls) {
  uint32_t depth = 0;
  for (Value call : calls) depth = std::max(depth, context.flow().loop_depth(context.function[call].block));
  return depth;
}

bool expand_whole(Context& context, std::span<const Value> calls, uint32_t growth) {
  if (calls.empty() || calls.size() * code_size(context.function) > growth) return false;
  Function body = context.function;
  Inliner inliner(context.function);
  for (Value call : calls)
    if (inliner.expand(call, body)) context.remark(call, "inlined ", body.name);
  return true;
}

// Follows jumps to the first other terminator, if only a little pure work lies on the way.
Block after_pure_work(const Function& function, Block block) {
  for (int work = 0;; block = function[block].successors[0]) {
    for (Value value : function.instructions(block)) {
      Op op = function[value].op;
      if (has(op, OpInfo::terminator) && op != Op::jump) return block;
      if (has(op, OpInfo::opener)) continue;
      if (++work > longest_way || (op != Op::jump && op != Op::load && !has(op, OpInfo::pure))) return Block::none;
    }
  }
}

// Cuts a copy of the function down to its base case, with a call for all else. Gives that call.
Value keep_base_case(Function& stub, FunctionId id, Block fork, Block general_case) {
  Builder build(stub);
  SmallVector<Value, 8> arguments;
  while (arguments.size() < stub.parameters.size()) arguments.push_back(Value::none);
  for (Value value : stub.instructions(Block::entry))
    if (stub[value].op == Op::parameter) arguments[stub[value].subject] = value;
  for (uint32_t number = 0; number < arguments.size(); ++number)
    if (arguments[number] == Value::none) arguments[number] = build.parameter(number);

  Block calling = stub.add_block();
  stub.redirect_edge(fork, general_case, calling);
  build.move_to_end(calling);
  Value call = build.call(id, stub.result, arguments);
  build.ret(stub.result == Type::none ? Value::none : call);
  BlockOrder order;
  order.update(stub);
  clear_unreachable_blocks(stub, order);
  return call;
}

}  // namespace

// A loop around the call would stop being an inner one, and lose more than the call costs.
bool inline_recursion(Context& context) {
  std::vector<Value> calls = own_calls(context);
  return deepest_loop_around(context, calls) == 0 && expand_whole(context, calls, largest_growth);
}

// Once the last of several calls has become a loop, the others stand in one. So this comes before `tail-calls`.
bool inline_forking_recursion(Context& context) {
  std::vector<Value> calls = own_calls(context);
  if (calls.size() > most_forking_calls || calls_itself_rarely_too(context)) return false;
  for (Value first : calls)
    for (Value second : calls)
      if (first != second && context.flow().dominates(context.function[first].block, context.function[second].block))
        return inline_recursion(context);
  return false;
}

// A spawning recursion does better the other way round, which makes two copies of its cold paths and not three.
bool inline_looped_spawns(Context& context) {
  std::vector<Value> calls = own_calls(context);
  return calls_itself_rarely_too(context) && deepest_loop_around(context, calls) == 1 &&
         expand_whole(context, calls, largest_growth);
}

// The calls of `f(n - 1) + f(n - 2)` have calls in common, which `simplify` merges once they stand side by side.
bool inline_overlapping_recursion(Context& context) {
  const Function& function = context.function;
  std::vector<Value> calls = own_calls(context);
  if (calls.size() < 2 || !function.effects.changes_nothing() || function.result == Type::ptr) return false;
  for (Value call : calls)
    for (Value argument : function.operands(call))
      if (Value base = as_sum(function, argument).base; base == Value::none || function[base].op != Op::parameter)
        return false;
  return expand_whole(context, calls, largest_overlapping_growth);
}

bool inline_base_cases(Context& context) {
  Function& function = context.function;
  std::vector<Value> calls = own_calls(context);
  if (calls.empty() || calls.size() > most_base_cases || (*context.program.calls)[context.id].has_closures)
    return false;
  Block fork = after_pure_work(function, Block::entry);
  if (fork == Block::none || function.terminator(fork).op != Op::branch) return false;
  for (int side : {0, 1}) {
    Block end = after_pure_work(function, function[fork].successors[side]);
    if (end == Block::none || function.terminator(end).op != Op::ret) continue;
    Function stub = function;
    Value general_case = keep_base_case(stub, context.id, fork, function[fork].successors[1 - side]);
    Inliner inliner(context.function);
    for (Value call : calls) {
      Instruction original = function[call];
      if (!inliner.expand(call, stub)) break;
      // A stack trace should not show the call twice.
      function[inliner[general_case]].location = original.location;
      function[inliner[general_case]].frame = original.frame;
    }
    return true;
  }
  return false;
}

}  // namespace c0n::ir
