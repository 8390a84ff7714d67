// The code that makes a thread's own part of a loop's totals, and the code that adds the parts up.
#pragma once

#include "ir/builder.h"
#include "ir/parallel/constructs.h"

namespace c0n::ir {

// Emits `for (i = low; i < high; ++i) body(i)`, and leaves the builder after it.
template <class Body>
void count_up(Builder& build, Value low, Value high, Body body) {
  Function& function = build.function();
  Block header = function.add_block();
  Block inside = function.add_block();
  Block after = function.add_block();
  build.jump(header);
  build.move_to_end(header);
  Value counter = build.phi(header, Type::i32, {&low, 1});
  build.branch(Condition::lt, counter, high, inside, after);
  build.move_to_end(inside);
  body(counter);
  function.add_operand(counter, build.binary(Op::add, counter, 1));
  build.jump(header);
  build.move_to_end(after);
}

// Whether its result depends on how its iterations are grouped.
bool rounds(const ParallelLoop& loop);

class TotalsBuilder {
public:
  TotalsBuilder(Builder& build, const ParallelLoop& loop) : build_(build), reductions_(loop.reductions) {}

  Value allocate();
  Value load(Value record, uint32_t number);
  // A record that holds each operator's identity, in arrays as long as those of `originals`.
  Value make_part(Value originals);
  void copy(Value from, Value to);
  // Adds to the originals all the parts that the scheduler has linked to them.
  void merge_parts(Value originals);

private:
  Place field(Value record, uint32_t number) const;
  Value identity(const Reduction& reduction);
  void merge(const Reduction& reduction, const Place& total, const Place& part);

  Builder& build_;
  const std::vector<Reduction>& reductions_;
};

}  // namespace c0n::ir
