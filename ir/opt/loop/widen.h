// Writes a loop's body with vectors, as one block. Branches become masks, and every arm runs for all lanes.
#pragma once

#include "ir/opt/loop/vector_plan.h"

namespace c0n::ir {

// One instance serves many loops in turn.
class Widener {
public:
  Widener(Function& function, const VectorPlanner& planner) : function_(function), planner_(planner) {}

  // The caller then sets the header's phis, and gives each other instruction to `widen` or `widen_access` in order.
  // A reduction's phi is set to its identity, so that what comes out is the term of each lane.
  void start(const LoopView& view, uint32_t lanes, Builder& build);
  void set(Value scalar, Value vector) { rows_[scalar] = {vector, Value::none}; }
  void enter(Block block);
  void widen(Value value);
  void widen_access(Value access, const Place& place);

  Type type_of(Value scalar) const;
  Value operator[](Value scalar);
  // Any op that a reduction may use.
  Value combine(Op op, Value a, Value b);

private:
  // A condition may exist as lanes of 0 and 1, as a mask, or both.
  struct Row {
    Value vector = Value::none;
    Value mask = Value::none;
  };

  bool has_mask(Value scalar) const { return !view_->is_invariant(scalar) && rows_[scalar].mask != Value::none; }
  Value mask_of(Value condition);
  Value resized(Value mask, Type like);
  Value select(Value mask, Value if_set, Value if_clear);
  Value compare(const Instruction& test);
  Value edge_mask(Block from, Block to);
  Value widen_binary(Value value, const Instruction& instruction);
  Value widen_phi(Value phi);

  Function& function_;
  const VectorPlanner& planner_;
  const LoopView* view_ = nullptr;
  Builder* build_ = nullptr;
  uint32_t lanes_ = 0;
  Table<Value, Row> rows_;
  Table<Block, Value> block_masks_;  // `none` if every lane runs the block
};

}  // namespace c0n::ir
