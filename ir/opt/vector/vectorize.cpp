// Puts a vector loop in front of a counting loop. The loop as it was then does whatever the vector loop left: the
// iterations that fill no vector, or the rest from where a test gave up. A loop over bytes may get two such in a row.
// Needs:  form_loops. An inner loop is best versioned first, and an outer one is best taken before that.
// Leaves: splats inside the vector loop, for hoist_invariants.
// Cost:   linear, with a bounded number of pairs of accesses per loop.

#include <algorithm>

#include "ir/opt/passes.h"
#include "ir/opt/vector/vector_loop.h"

namespace c0n::ir {
namespace {

const char* make_plan(const Context& context, const LoopView& view, VectorPlan& plan) {
  const Target& target = context.program.target;
  const char* reason = plan_lanes(view, target, plan);
  const bool only_finishes = view.function[view.loop.header].few_iterations;  // what a loop of byte lanes left
  if (!reason) reason = plan_stages(view, target, context.is_hot(view.loop) && !only_finishes, plan);
  return reason ? reason : plan_memory(view, context.program.has_threads, plan);
}

bool walks_arrays(const VectorPlan& plan, auto&& qualifies) {
  return std::ranges::any_of(plan.accesses, [&](Value access) {
    return plan[access].shape.form == Shape::varying && !plan[access].is_gathered && qualifies(access);
  });
}

// Lanes go best along the loop that goes through arrays. If neither does, the inner one is the likelier to be long.
bool prefers_inner_loop(const Context& context, const LoopView& view, const VectorPlan& plan, VectorPlan& inner_plan) {
  auto anywhere = [](Value) { return true; };
  if (walks_arrays(plan, [&](Value access) { return plan.inner_loop_of(view, view.function[access].block); }))
    return false;
  return std::ranges::any_of(plan.inner_loops, [&](const InnerLoop& inner) {
    if (make_plan(context, {view.function, view.flow, view.flow[inner.id]}, inner_plan)) return false;
    return walks_arrays(inner_plan, anywhere) || !(inner_plan.has_gathers || walks_arrays(plan, anywhere));
  });
}

bool accesses_bytes(const LoopView& view) {
  for (Block block : view.blocks())
    for (Value value : view.function.instructions(block))
      if (view.function[value].has_flag(Instruction::byte)) return true;
  return false;
}

}  // namespace

bool vectorize_byte_loops(Context& context) {
  const Target& target = context.program.target;
  if (target.vector_bytes == 0 || !context.program.parts.vectors) return false;
  VectorPlan plan;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) {
    if (!context.is_hot(view.loop) || !accesses_bytes(view) || plan_lanes(view, target, plan) ||
        !plan_bytes(view, target, plan) || plan_memory(view, context.program.has_threads, plan))
      continue;
    context.remark(context.function[view.loop.header].last, "the loop was vectorized, with a byte for each lane");
    plan.retries = false;  // what this gives up goes to the vector loop that vectorize_loops puts behind it
    emit_vector_loop(view, plan);
    changed = true;
  }
  return changed;
}

bool vectorize_outer_loops(Context& context) {
  const ControlFlow& flow = context.flow();
  if (context.program.target.vector_bytes == 0 || !context.program.parts.vectors) return false;
  Function& function = context.function;
  VectorPlan plan;
  VectorPlan scratch;
  Table<LoopId, uint8_t> holds_vectors(flow.loops().size());
  bool changed = false;
  for (LoopId id : flow.loops().ids()) {
    LoopView view{function, flow, flow[id]};
    if (!holds_vectors[id] && !view.loop.innermost && !function[view.loop.header].cold &&
        !make_plan(context, view, plan) && !prefers_inner_loop(context, view, plan, scratch)) {
      context.remark(function[view.loop.header].last, "the loop was vectorized, with the loops inside it");
      emit_vector_loop(view, plan);
      holds_vectors[id] = true;
      changed = true;
    }
    if (view.loop.parent != LoopId::none) holds_vectors[view.loop.parent] |= holds_vectors[id];
  }
  return changed;
}

bool vectorize_loops(Context& context) {
  if (context.program.target.vector_bytes == 0) return false;
  Function& function = context.function;
  VectorPlan plan;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(function, context.flow())) {
    if (view.has_vectors()) continue;
    const char* reason = make_plan(context, view, plan);
    if (!reason && plan.retries && !context.is_hot(view.loop)) reason = "it may not pay, and runs only once";
    context.remark(function[view.loop.header].last,
                   reason ? "the loop was not vectorized: " : "the loop was vectorized", reason ? reason : "");
    if (reason) continue;
    emit_vector_loop(view, plan);
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
