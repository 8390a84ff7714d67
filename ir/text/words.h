// The spellings that the printer and the parser share. Each list is in the order of its enumeration or bits.
#pragma once

#include <string_view>

namespace c0n::ir::words {

constexpr std::string_view lane_types[] = {"void", "i8", "i32", "i64", "f64", "ptr"};
constexpr std::string_view conditions[] = {"eq", "ne", "lt", "ge", "gt", "le", "ult", "uge", "ugt", "ule"};
constexpr std::string_view flags[] = {"byte", "pointers", "non_negative", "on_stack", "filled"};
constexpr std::string_view failures[] = {
    "none", "null",      "default_array", "index",   "divide",         "divide_by_zero", "divide_overflow", "shift",
    "tag",  "assertion", "requires",      "ensures", "loop_invariant", "assert_clause",  "stack_overflow"};

}  // namespace c0n::ir::words
