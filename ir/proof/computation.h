// Emits code for terms, into an entry test. The code never fails: where the program would, the value is zero or NULL.
#pragma once

#include <functional>

#include "ir/builder.h"
#include "ir/proof/survey.h"
#include "ir/proof/terms.h"

namespace c0n::ir::proof {

class Computation {
public:
  using Action = std::function<void()>;
  using Visit = std::function<void(Value)>;

  Computation(Builder& build, const Construct& construct, const Terms& terms)
      : build_(build), construct_(construct), terms_(terms) {}

  // What the test takes as its parameters: values of the code around the loop.
  const std::vector<Value>& arguments() const { return arguments_; }
  Value outer(Value value);

  // The value that the program has: an i32 or a pointer.
  Value value(Term term);
  // 0 or 1.
  Value holds(Term condition);
  // Whether the step can be taken from the object, and what it then gives.
  Value can_take(Value object, const Step& step, Value index);
  Value take(Value object, const Step& step, Value index);
  Value is_made_by(Value record, FunctionId function);

  void when(Value condition, const Action& action);
  // From `low` up to but not including `high`.
  void count(Value low, Value high, const Visit& visit);
  void for_each_iteration(const Visit& visit);
  // Values that are first computed inside are forgotten afterwards.
  void in_scope(const Action& action);

private:
  Value compute(Term term);
  Value operation(const Node& node);
  Value is_non_negative(Term polynomial);
  Value zero_unless(Value condition, Type type, const std::function<Value()>& compute);

  Builder& build_;
  const Construct& construct_;
  const Terms& terms_;
  std::vector<Value> arguments_;
  std::vector<Value> parameters_;
  std::vector<std::pair<Term, Value>> known_;
};

}  // namespace c0n::ir::proof
