// The functions that always return a new array of as many elements as one of their parameters says.
#pragma once

#include "ir/analysis/call_graph.h"

namespace c0n::ir {

class ArrayMakers {
public:
  ArrayMakers() = default;
  // Cost: linear. What it finds stays true however the functions are changed.
  ArrayMakers(const Module& module, const CallGraph& calls);

  // `none` unless the array is made in this function, or by a call in it.
  Value length_of(const Function& function, Value array) const;

private:
  static constexpr uint32_t no_parameter = UINT32_MAX;

  uint32_t parameter_for_length(const Function& function) const;

  Table<FunctionId, uint32_t> parameters_;
};

}  // namespace c0n::ir
