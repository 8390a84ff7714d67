// Tests the flag of a loop such as `while (i < n && !found)` at the end of each iteration, next to where it is set. C0
// has no `break`, and this is how programs do without. `simplify` can then thread those jumps out of the loop.
// Needs:  form_loops.
// Leaves: loops that are no longer in form.
// Cost:   linear.

#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr uint32_t most_tests = 4;
constexpr int largest_copy = 24;

struct FlagLoop {
  LoopView view;
  SmallVector<Block, most_tests> tests{};  // from the header to the flag's, each with a way out
  Value flag = Value::none;
  Block stay = Block::none;
  Block exit = Block::none;
  bool has_one_staying_value = false;
};

// Whether the value is 0 or 1, given that the flag is.
bool is_truth_like(const Function& function, Value value, Value flag, int depth = 3) {
  value = function.resolve(value);
  if (value == flag || is_boolean(function, value)) return true;
  Op op = function[value].op;
  if (depth == 0 || (op != Op::phi && op != Op::select && op != Op::bit_and)) return false;
  return function.operands(value).size() <= most_tests &&
         std::ranges::all_of(function.operands(value),
                             [&](Value operand) { return is_truth_like(function, operand, flag, depth - 1); });
}

// Whether it starts out as a truth value that passes the test, and is then set rather than counted.
bool tests_flag(const LoopView& view, const Instruction& test, bool stays_if_true) {
  const Function& function = view.function;
  Value phi = test.inputs[0];
  if (!is_equality(test.condition) || !function.is_constant(test.inputs[1], 0) || function[phi].op != Op::phi ||
      function[phi].block != view.loop.header || function[phi].type != Type::i32)
    return false;
  Op next = function[view.next_of(phi)].op;
  bool is_set = next == Op::phi || next == Op::select || next == Op::compare || next == Op::bit_or ||
                next == Op::bit_and || next == Op::bit_xor || next == Op::call;
  return is_set && function.is_constant(view.start_of(phi), stays_if_true == (test.condition == Condition::ne));
}

bool find_flag(FlagLoop& found) {
  const LoopView& view = found.view;
  const Function& function = view.function;
  int size = 0;
  for (Block block = view.loop.header; found.tests.size() < most_tests; block = found.stay) {
    const Instruction& test = function.terminator(block);
    if (test.op != Op::branch || (block != view.loop.header && function[block].predecessors.size() > 1)) return false;
    for (Value value : function.instructions(block))
      if (function[value].op != Op::phi && ++size > largest_copy) return false;
    bool stays_if_true = view.flow.contains(view.loop, function[block].successors[0]);
    found.stay = function[block].successors[!stays_if_true];
    found.exit = function[block].successors[stays_if_true];
    if (view.flow.contains(view.loop, found.exit)) return false;
    found.tests.push_back(block);
    found.flag = test.inputs[0];
    if (!tests_flag(view, test, stays_if_true)) continue;
    found.has_one_staying_value = function.is_constant(view.start_of(found.flag), 0) ||
                                  is_truth_like(function, view.next_of(found.flag), found.flag);
    return true;
  }
  return false;
}

// A flag that ends the loop takes a copy of the tests, since those ahead of its own may have effects.
void test_at_latch(const FlagLoop& found, Cloner& cloner) {
  const LoopView& view = found.view;
  Function& function = view.function;
  Block header = view.loop.header;
  Value next = view.next_of(found.flag);
  Value first = view.start_of(found.flag);
  Block again = split_before(function, function[view.loop.latch].last);
  Block leaving = function.add_block();
  Builder build(function);
  build.speak_for(function[found.tests.back()].last);
  build.move_to_end(view.loop.latch);
  bool stays_at_zero = function.is_constant(first, 0);
  build.branch(stays_at_zero ? Condition::eq : Condition::ne, next, build.i32(0), again, leaving);

  cloner.copy(found.tests);
  build.move_to_end(leaving);
  build.jump(cloner[header]);
  for (Value phi : function.phis(header)) function.add_operand(cloner[phi], function.incoming(phi, again));
  keep_only_successor(function, cloner[found.tests.back()], found.exit);
  keep_only_successor(function, found.tests.back(), found.stay);
  if (found.has_one_staying_value) function.incoming(found.flag, again) = first;
}

}  // namespace

bool test_flags_early(Context& context) {
  const ControlFlow& flow = context.flow();
  std::vector<FlagLoop> loops;
  for (const Loop& loop : flow.loops())
    if (FlagLoop found{{context.function, flow, loop}}; loop.is_canonical() && find_flag(found)) loops.push_back(found);
  if (loops.empty()) return false;
  std::vector<std::span<const Block>> regions;
  for (const FlagLoop& found : loops) regions.emplace_back(found.tests);
  close_regions(context.function, flow, regions);
  Cloner cloner(context.function);
  for (const FlagLoop& found : loops) test_at_latch(found, cloner);
  return true;
}

}  // namespace c0n::ir
