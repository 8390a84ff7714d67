// How the parallel constructs look in unoptimised SSA. `lower-spawns` and `lower-parallel` turn them into calls of the
// scheduler before any other pass runs, so only the front end and the proof see these forms.
//
// A loop's body is a closure over the iteration number, whose captures are the outside variables that it reads. It
// assigns none: the front end refuses that. `for x in xs` is a loop over 0..\length(xs) that captures the array.
//
//   %totals = allocate                      ; NULL if there is no reduction
//   store %totals + total_offset(i), %v     ; each reduction's variable: a number, or an array of them
//   %body = closure @body(captures...)      ; void @body(i32 k, ptr totals); nothing else uses it or %body
//   parallel_for N (%body, %low, %high, %totals, %helpers, %may_split)
//   %v = load %totals + total_offset(i)
//
// N is a row of Module::parallel_loops. The body loads each total on entry and stores it on exit; the record that it is
// given, and the arrays in that, are its thread's own. If %may_split is 0 they are the originals, and the iterations
// run in order on the calling thread. The front end passes 1, or 0 when there are invariants to check, and an entry
// test goes in its place. %helpers is NULL, or what a call into <thread> gave for `parallel(pool)`.
//
// A region is a parallel_for of that kind. %low is 0, %high is the size asked for, and k is the thread's number.
//
// A `captured` block is an ordinary call_closure, whose record of totals carries the variables that it assigns.
//
// A spawn is the plain call between two markers, so the program without the markers is the program without `spawn`:
//
//   %frame = spawn_frame                    ; in the entry block; a receiving variable is a field of it
//   ...                                     ; the arguments and the receiving place
//   spawn %frame
//   %r = call @f(...)                       ; the child: all in one block, and no value of it is used afterwards
//   store place, %r
//   spawn_end %frame
//   sync %frame                             ; also before every `ret`
#pragma once

#include <string>
#include <vector>

#include "ir/instruction.h"
#include "support/table.h"

namespace c0n::ir {

class Builder;

// The operands of a parallel_for.
namespace loop_operand {
enum : uint32_t { body, low, high, totals, helpers, may_split, count };
}

// The first word of a record of totals, and of a spawn frame, is the scheduler's.
constexpr int32_t total_offset(uint32_t number) { return int32_t(8 * (number + 1)); }

struct Reduction {
  Op op = Op::add;         // add, mul, min, max or a bit op; min and max on doubles too
  Type type = Type::none;  // of the number, or of the array's elements
  bool is_array = false;
  MemoryClass total = MemoryClass::immutable;     // of its field, a class that the program's own memory never has
  MemoryClass elements = MemoryClass::immutable;  // of an array
  std::string name;
};

// Builder::binary, with min and max on doubles too. Those keep `total` unless `value` beats it, so they skip a NaN.
Value combine(Builder& build, Op op, Value total, Value value);

// The values that a function made for one piece of its source.
struct CodeRange {
  FunctionId function = FunctionId::none;
  Value begin = Value::none;
  Value end = Value::none;

  bool contains(Value value) const { return begin <= value && value < end; }
};

struct ParallelLoop {
  enum class Kind : uint8_t { proved, unchecked, region };

  Kind kind = Kind::proved;
  // If it is written `k < high`: the code of `high`, which the plain loop would run again after each iteration.
  CodeRange repeated_bound;
  bool has_size = false;  // a region with `num_threads`
  std::vector<Reduction> reductions;
  // For messages. The parallel_for itself has the location of the word `parallel`.
  std::string counter_name;
  bool names_element = false;  // as in `for x in xs`
};

// What the proof must know of the source, and the instructions do not say.
struct SourceNotes {
  std::vector<CodeRange> contracts;
  std::vector<FunctionId> loop_holders;  // their loops are proved whether or not `main` reaches them
  // The rest is filled in only if there are parallel loops. These C functions take a pointer that may lead to others.
  std::vector<FunctionId> following_pointers;
  Table<MemoryClass, std::string> field_names;  // "a.b"; empty for a whole cell or element
  Table<FunctionId, std::vector<std::string>> capture_names;
};

}  // namespace c0n::ir
