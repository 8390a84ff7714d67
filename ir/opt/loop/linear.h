// The i32 values of a loop that change by the same amount, modulo 2^32, in every iteration.
#pragma once

#include <vector>

#include "ir/opt/loop/shape.h"

namespace c0n::ir {

// One instance serves many loops in turn.
class LinearValues {
public:
  // Values are classified in order, as a pass walks the loop.
  void start(const LoopView& view);
  void classify(Value value);
  // For a value that will have left the loop by the time `first` is asked.
  void declare_invariant(Value value) { record(value, {Kind::invariant, 0}); }

  bool is_invariant(Value value) const { return view_->is_invariant(value) || row(value).kind == Kind::invariant; }
  bool is_linear(Value value) const { return !view_->is_invariant(value) && row(value).kind >= Kind::linear; }
  std::optional<int32_t> constant_stride(Value value) const;

  // These emit code in front of the loop, for a value that is linear or invariant.
  Value first(Builder& build, Value value) const;
  Value stride(Builder& build, Value value) const;

private:
  enum class Kind : uint8_t { varying, invariant, linear, linear_by_constant };
  struct Row {
    Kind kind = Kind::varying;
    int32_t stride = 0;
    uint32_t terms = 1;  // bounds the work of `first` and `stride`
  };

  Row row(Value value) const { return rows_.contains(value) ? rows_[value] : Row(); }
  void record(Value value, Row row);

  const LoopView* view_ = nullptr;
  Table<Value, Row> rows_;
  SmallVector<Value, 32> recorded_;
};

// `a - b` modulo 2^32, if the two are sums whose other terms cancel.
std::optional<int32_t> constant_difference(const Function& function, Value a, Value b);

}  // namespace c0n::ir
