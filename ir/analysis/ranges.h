// What is known about integers and pointers at the current point of a walk over the dominator tree: an interval for
// each value, and bounds of the form `a <= b + gap` from the branches and checks passed on the way. Each question has a
// fixed budget of steps, so a walk stays linear.
#pragma once

#include <optional>
#include <vector>

#include "ir/analysis/control_flow.h"
#include "ir/analysis/interval.h"

namespace c0n::ir {

class Ranges {
public:
  Ranges(const Function& function, const ControlFlow& flow);

  // Blocks are entered in dominator order, and each value is defined as the walk passes it.
  void enter(Block block);
  void define(Value value);
  void assume(Condition condition, Value a, Value b);
  void assume_non_negative(Value value) { narrow(value, {0, INT64_MAX}); }

  // A look along one edge out of the current block: assume_edge, then questions, then forget_since the earlier mark.
  size_t mark() const { return trail_.size(); }
  void assume_edge(Block from, Block to);
  void forget_since(size_t mark);
  // Lets the phis of `to` know what their operands are along this edge.
  void feed_phis(Block from, Block to);

  Interval operator[](Value value) const {
    if (known_.contains(value) && known_[value].interval.low <= known_[value].interval.high)
      return known_[value].interval;
    const Instruction& instruction = function_[value];
    return instruction.op == Op::constant ? Interval{instruction.bits(), instruction.bits()} : widest(value);
  }
  std::optional<bool> decide(Condition condition, Value a, Value b) const;

private:
  static constexpr uint32_t no_bound = UINT32_MAX;

  struct Knowledge {
    Interval interval{1, 0};  // empty until known
    uint32_t latest_bound = no_bound;
  };
  struct Bound {
    Value other;
    uint32_t earlier;
    int64_t gap;  // `differs` for a != b
  };
  struct Change {
    Value value;
    Knowledge before;
  };
  struct Scope {
    Block block;
    size_t mark;
  };
  // A value as `base + addend` with no wrap-around.
  struct Offset {
    Value base;
    int64_t addend;
  };

  Interval widest(Value value) const;
  Knowledge& entry(Value value);
  Knowledge& change(Value value);
  Interval compute(const Instruction& instruction) const;
  void define_induction(const Loop& loop);
  void narrow(Value value, Interval bounds);
  void add_bound(Value value, Value other, int64_t gap);
  void assume_at_most(Value a, Value b, int64_t gap);
  void assume_different(Value a, Value b);
  void assume_parts(Value conditions, bool hold);
  Offset as_offset(Value value) const {
    return function_[value].op == Op::add ? as_exact_sum(value) : Offset{value, 0};
  }
  Offset as_exact_sum(Value value) const;
  bool at_most(Value a, Value b, int64_t gap) const;
  bool search_at_most(Value a, Value b, int64_t gap, int& budget) const;
  bool differ(Value a, Value b) const;

  const Function& function_;
  const ControlFlow& flow_;
  Table<Value, Knowledge> known_;
  std::vector<Bound> bounds_;
  std::vector<Change> trail_;
  std::vector<Scope> scopes_;
};

}  // namespace c0n::ir
