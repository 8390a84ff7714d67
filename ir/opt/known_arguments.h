// What all calls of a function agree on: that an argument is a certain constant, or an array whose length is a constant
// or another argument.
#pragma once

#include "ir/analysis/array_makers.h"

namespace c0n::ir {

struct KnownArgument {
  enum Kind : uint8_t { anything, constant, has_constant_length, has_length_in_parameter };
  Kind kind = anything;
  int64_t number = 0;  // the constant's bits, the length, or the number of that parameter

  bool operator==(const KnownArgument&) const = default;
};

// One for each parameter, or none at all.
using KnownArguments = std::vector<KnownArgument>;

// Cost: linear.
Table<FunctionId, KnownArguments> find_known_arguments(const Module& module, const CallGraph& calls,
                                                       const ArrayMakers& makers);

}  // namespace c0n::ir
