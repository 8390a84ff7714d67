// The ways in which a check in compiled code can fail. The compiler records one per site; the runtime words it.
#pragma once

namespace c0n::abi {

// `first` and `second` are the two values that the check compared, and `text` is the site's string.
enum class Failure : unsigned char {
  none,             // the site is a call
  null_pointer,     // first: the pointer
  default_array,    // an element of the default array was used
  index,            // first: the index, second: the length
  divide,           // first: the dividend, second: the divisor
  divide_by_zero,   // where the processor does not trap, `divide` is split into this and the next
  divide_overflow,  //
  shift,            // first: the count, second: the width in bits
  tag,              // first: the tag that the void* holds, text: the type wanted
  assertion,        // text: the condition, here and for the four kinds of contract
  requires_clause,
  ensures_clause,
  loop_invariant,
  assert_clause,
  stack_overflow,  // recursion that became a loop went too deep
};

}  // namespace c0n::abi
