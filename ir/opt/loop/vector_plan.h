// Decides whether a loop can do several iterations at once, one to a lane. It must count, hold no check or call,
// walk its arrays one element at a time, and carry nothing from one iteration to the next but counters and reductions.
#pragma once

#include <vector>

#include "ir/opt/loop/linear.h"

namespace c0n::ir {

// Each iteration takes the phi to `op(phi * factor, term)`. The factor is 1 except in sums such as `h * 31 + x`.
struct LaneReduction {
  Value phi;
  Op op = Op::phi;  // until an instruction settles it
  int64_t factor = 1;
};

struct VectorPlan {
  CountedLoop counted;
  uint32_t lanes = 0;
  int32_t direction = 0;  // through the arrays. If it is -1, the last lane has the first iteration
  std::vector<Induction> counters;
  std::vector<LaneReduction> reductions;
  std::vector<Value> accesses;  // in order
};

class VectorPlanner {
public:
  VectorPlanner(LinearValues& linear, uint32_t vector_bytes) : linear_(linear), vector_bytes_(vector_bytes) {}

  // Gives the reason if the loop will not do.
  const char* plan(const LoopView& view, VectorPlan& plan);

  // The reduction that a value of the latest loop is a step of, if any.
  const LaneReduction* reduction_of(Value value) const;

private:
  struct Step {
    uint32_t reduction = 0;  // counted from 1
    int64_t factor = 0;
  };

  const char* plan_value(Value value);
  const char* plan_access(Value value);
  const char* plan_step(Value value);
  bool is_touched_anyway(const Instruction& store) const;
  Step step_of(Value value) const { return view_->is_invariant(value) ? Step() : steps_[value]; }

  LinearValues& linear_;
  uint32_t vector_bytes_;
  const LoopView* view_ = nullptr;
  VectorPlan* plan_ = nullptr;
  Table<Value, Step> steps_;
};

}  // namespace c0n::ir
