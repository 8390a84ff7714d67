// Makes the two recursive calls of a search tree one call with chosen arguments: nothing predicts the way down.
// Needs:  simplify_branches.
// Leaves: tests that `simplify` can often decide.
// Cost:   linear.

#include <algorithm>

#include "ir/edit.h"
#include "ir/opt/passes.h"
#include "ir/opt/predicator.h"

namespace c0n::ir {
namespace {

Value call_in(const Function& function, Block arm) {
  for (Value value : function.instructions(arm))
    if (is_direct_call(function[value].op)) return value;
  return Value::none;
}

bool is_twin_call(const Context& context, const Diamond& diamond) {
  const Function& function = context.function;
  for (int side : {0, 1}) {
    Value call = diamond.has_arm(side) ? call_in(function, diamond.sides[side]) : Value::none;
    if (call == Value::none || function[call].op != Op::call || function[call].callee() != context.id) return false;
  }
  return can_predicate(function, diamond, true);
}

// Two arms that call the function itself. In `a < b ? ... : a > b ? ... : ...` a second test stands before one of them.
std::optional<Diamond> descent_at(const Context& context, Block fork) {
  const Function& function = context.function;
  const Instruction& test = function.terminator(fork);
  if (test.op != Op::branch || is_equality(test.condition) || function[fork].cold) return std::nullopt;
  // While a call compares the keys, a guess fetches the next node half the time, and that is worth more.
  if (function.any_operand(function[fork].last, [&](Value key) { return has(function[key].op, OpInfo::calls); }))
    return std::nullopt;
  auto twins = [&](Block one, Block other) -> std::optional<Diamond> {
    auto diamond = diamond_of(function, fork, one, other);
    return diamond && is_twin_call(context, *diamond) ? diamond : std::nullopt;
  };
  const auto& ways = function[fork].successors;
  if (auto diamond = twins(ways[0], ways[1])) return diamond;
  const BlockData& second = function[ways[1]];
  if (second.predecessors.size() != 1 || function[second.first].op != Op::branch) return std::nullopt;
  return twins(ways[0], second.successors[0]);
}

// Asks first whether either arm runs, and then which. Gives the block that asks which.
Block bring_arms_together(Function& function, const Diamond& descent) {
  Block second = function[descent.fork].successors[1];
  if (second == descent.sides[1]) return descent.fork;
  Builder build(function);
  build.move_before_terminator(descent.fork);
  Value takes_first = condition_of(build, descent.fork);
  Value either = build.binary(Op::bit_or, takes_first, condition_of(build, second));
  Value zero = build.i32(0);
  Instruction& test = function[function[second].last];
  test.condition = Condition::ne;
  test.inputs = Builder::inputs(either, zero);
  keep_only_successor(function, descent.fork, second);
  Block which = function.add_block();
  function.redirect_edge(second, descent.sides[1], which);
  build.move_to_end(which);
  build.branch(takes_first, descent.sides[0], descent.sides[1]);
  return which;
}

}  // namespace

bool has_descent(Context& context) {
  context.function.apply_replacements();
  auto blocks = context.flow().nested_order();
  return std::ranges::any_of(blocks, [&](Block block) { return descent_at(context, block).has_value(); });
}

bool merge_descents(Context& context) {
  if (!(*context.program.calls)[context.id].recursive || !has_descent(context)) return false;
  Predicator predicator(context.function);
  for (Block block : context.flow().nested_order()) {
    auto descent = descent_at(context, block);
    if (!descent) continue;
    context.remark(context.function[block].last, "the two recursive calls became one");
    predicator.predicate(bring_arms_together(context.function, *descent));
  }
  return true;
}

}  // namespace c0n::ir
