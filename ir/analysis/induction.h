// Variables that step through a loop, and loops that count.
#pragma once

#include <optional>

#include "ir/analysis/control_flow.h"

namespace c0n::ir {

// An integer phi of a loop's header to which every iteration adds the same constant.
struct Induction {
  Value phi;
  Value start;
  int64_t step;
};

// The header stays in the loop while `counter + addend stay limit` holds, and the counter moves towards the limit.
// Whether the limit is invariant is for the caller to ask.
struct CountedLoop {
  Induction counter;
  int64_t addend;
  Condition stay;  // lt, le, gt, ge, or ne with a step of one
  Value limit;
  Block body;
  Block exit;

  bool rises() const { return counter.step > 0; }
  bool stops_short() const { return stay != Condition::le && stay != Condition::ge; }
};

std::optional<Induction> as_induction(const Function& function, const ControlFlow& flow, const Loop& loop, Value phi);
std::optional<CountedLoop> as_counted(const Function& function, const ControlFlow& flow, const Loop& loop);

}  // namespace c0n::ir
