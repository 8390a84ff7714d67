// The first step of a plan: what each value of the loop is from lane to lane. Each method that gives text gives the
// reason why the loop will not do, or null.
#pragma once

#include "ir/opt/vector/plan.h"

namespace c0n::ir {

class Planner {
public:
  static constexpr char carries_a_value[] = "an iteration needs a value from the one before";

  Planner(const LoopView& view, const Target& target, VectorPlan& plan)
      : view_(view), function_(view.function), flow_(view.flow), target_(target), plan_(plan) {}

  const char* run();

private:
  static constexpr Shape varying{Shape::varying, 0};

  VectorPlan::Row& row(Value value) { return plan_.rows[plan_.slots[value]]; }
  InnerLoop* inner_loop_of(Block block) { return plan_.inner_loop_of(view_, block); }

  // plan.cpp
  bool is_where_a_loop_stopped(Value position, int steps) const;
  const char* survey();
  const char* settle_shapes();
  Shape shape_at(Value operand, Block user);
  const char* plan_value(Value value);
  Shape shape_of(Value value);
  Shape linear_shape(const Instruction& instruction, Shape a, Shape b);
  const char* plan_exit(Block block, Shape test);
  const char* plan_access(Value value);
  const char* plan_gather(Value value);

  // plan_carried.cpp
  std::optional<Induction> as_counter(Value phi) const;
  std::optional<Generator> as_generator(Value phi, Value value, int steps, uint32_t needed = 0) const;
  bool is_delayed(Value phi);
  const char* plan_carried(Value phi);
  const char* plan_step(Value value);
  Op op_that_assigns(const LaneReduction& reduction) const;
  const char* close_reductions();
  bool keeps_or_replaces(Value value, Value phi, int depth, bool& keeps) const;
  bool is_record(Value phi) const;
  bool hold_records();

  const LoopView& view_;
  const Function& function_;
  const ControlFlow& flow_;
  const Target& target_;
  VectorPlan& plan_;
  ClassSet written_ = 0;
  uint32_t size_ = 0;
  int32_t store_direction_ = 0;
  int sweep_ = 0;
  bool settled_ = false;
};

}  // namespace c0n::ir
