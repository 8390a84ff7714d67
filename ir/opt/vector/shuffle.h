// Puts a vector together from the lanes of others, with permutations and blends.
#pragma once

#include <span>

#include "ir/builder.h"

namespace c0n::ir {

// Where one lane comes from. With no vector, it may hold anything.
struct Pick {
  Value vector = Value::none;
  uint32_t lane = 0;
};
using Picks = std::array<Pick, 16>;

// The vectors are of the given type, and at least one is picked from.
Value shuffle(Builder& build, Type type, const Picks& picks);
Value reversed(Builder& build, Value vector);

}  // namespace c0n::ir
