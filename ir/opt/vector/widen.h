// Writes a loop's arithmetic with vectors, for one part of a round.
#pragma once

#include "ir/opt/vector/plan.h"

namespace c0n::ir {

constexpr int32_t one_in_each_byte = 0x01010101;

// What the values that do not vary are in the first iteration of a round.
class FirstLane {
public:
  FirstLane(const LoopView& view, const VectorPlan& plan)
      : view_(view), plan_(plan), values_(plan.rows.size(), Value::none) {}

  Value operator[](Value value) const { return view_.is_invariant(value) ? value : values_[plan_.slots[value]]; }
  void set(Value value, Value scalar) { values_[plan_.slots[value]] = scalar; }

private:
  const LoopView& view_;
  const VectorPlan& plan_;
  std::vector<Value> values_;
};

class Widener {
public:
  Widener(const LoopView& view, const VectorPlan& plan, const FirstLane& scalars, Builder& build, uint32_t part);

  // A reduction's phi is set to its identity, so that what comes out is the term of each lane.
  void set(Value scalar, Value vector) { row(scalar) = {vector, Value::none}; }
  // Takes any pure op, and a division.
  void widen(Value value);
  Value operator[](Value scalar);
  Type type_of(Value scalar) const;

  // Emits the number of each lane's iteration within a round.
  void number_lanes();
  Value iteration_numbers() const { return iteration_numbers_; }
  // Any op that a reduction may use.
  Value combine(Op op, Value a, Value b);

  // Among masks, `none` stands for all lanes.
  Type mask_type() const { return plan_.vector_type(plan_.lanes < 4 ? Type::i64 : Type::i32); }
  Value compare(Condition condition, Value a, Value b);
  Value both(Value a, Value b);
  Value either(Value a, Value b);
  Value inverse(Value mask) { return build_.binary(Op::bit_xor, mask, -1); }
  Value resized(Value mask, Type like);
  Value select(Value mask, Value if_set, Value if_clear);

private:
  // A condition may exist as lanes of 0 and 1, or as a mask.
  struct Row {
    Value vector = Value::none;
    Value mask = Value::none;
  };

  Row& row(Value scalar) { return rows_[plan_.slots[scalar]]; }
  bool has_mask(Value scalar) { return !view_.is_invariant(scalar) && row(scalar).mask != Value::none; }
  bool is_uniform(Value scalar) {
    return view_.is_invariant(scalar) || (plan_[scalar].shape.is_uniform() && row(scalar).vector == Value::none);
  }
  Value widen_unary(Value value, const Instruction& instruction);
  Value widen_binary(Value value, const Instruction& instruction);
  Value divide(Op op, Value a, Value b);
  Value compare_bytes(Condition condition, Value a, Value b);

  const LoopView& view_;
  const VectorPlan& plan_;
  const FirstLane& scalars_;
  Function& function_;
  Builder& build_;
  uint32_t part_;
  Value iteration_numbers_ = Value::none;
  std::vector<Row> rows_;
};

}  // namespace c0n::ir
