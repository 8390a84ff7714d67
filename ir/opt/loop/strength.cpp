// Gives an index such as `k * n + j`, whose stride is known only at run time, a counter of its own.
// Needs:  form_loops. It comes after the passes that recognise such indices by their arithmetic.
// Leaves: the old arithmetic unused.
// Cost:   linear.

#include "ir/opt/loop/linear.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// Each takes a register, and its stride another.
constexpr uint32_t most_new_counters = 3;

bool reduce(const LoopView& view, LinearValues& linear) {
  Function& function = view.function;
  SmallVector<Value, most_new_counters + 1> indices;
  linear.start(view);
  for (Block block : view.blocks()) {
    for (Value value : function.instructions(block)) {
      linear.classify(value);
      if (!(info(function[value].op).fields & OpInfo::place)) continue;
      Value index = function[value].inputs[1];
      if (linear.is_linear(index) && !linear.constant_stride(index) && !indices.contains(index))
        indices.push_back(index);
      if (indices.size() > most_new_counters) return false;
    }
  }
  Builder build(function);
  SmallVector<Value, most_new_counters> counters;
  for (Value index : indices) {
    build.move_before_terminator(view.loop.preheader);
    Value first = linear.first(build, index);
    Value stride = linear.stride(build, index);
    Value operands[] = {first, first};
    counters.push_back(build.phi(view.loop.header, Type::i32, operands));
    build.move_before_terminator(view.loop.latch);
    Value next = build.binary(Op::add, counters.back(), stride);
    function.incoming(counters.back(), view.loop.latch) = next;
  }
  for (uint32_t number = 0; number < indices.size(); ++number) function.replace(indices[number], counters[number]);
  return !indices.empty();
}

}  // namespace

bool reduce_strength(Context& context) {
  LinearValues linear;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) {
    if (!context.is_hot(view.loop) || context.function[view.loop.header].few_iterations || view.contains(OpInfo::calls))
      continue;
    changed |= reduce(view, linear);
  }
  return changed;
}

}  // namespace c0n::ir
