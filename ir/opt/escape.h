// How far the objects that a function makes, or is given, can get.
#pragma once

#include <optional>

#include "ir/opt/context.h"

namespace c0n::ir {

enum class Reach : uint8_t {
  fields,    // it is only loaded from and stored to, at fixed places
  function,  // its address matters, but does not outlive the function
  escapes,
};

// Meaningful for allocations, closures and parameters.
Table<Value, Reach> find_reach(const Context& context);

// For FunctionSummary::escaping_parameters.
uint64_t escaping_parameters(const Function& function, const Table<Value, Reach>& reach);

// The bytes of an object that is small enough to live in a frame.
std::optional<uint32_t> small_object_size(const Function& function, Value value);
bool has_small_objects(const Function& function);

}  // namespace c0n::ir
