// Removes the branches of inner loops that depend on the order or the bits of the data, which no processor predicts,
// even where their arms check, load and store.
// Needs:  form_loops. It comes after the passes that reason about which places a loop stores to.
// Leaves: tests that `simplify` can often decide.
// Cost:   linear.

#include "ir/access.h"
#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"
#include "ir/opt/predicator.h"

namespace c0n::ir {
namespace {

// Whether the value is, or is made in a few steps from, an element that the loop has just read.
bool is_data(const LoopView& view, Value value, int depth) {
  const Instruction& instruction = view.function[value];
  if (view.is_invariant(value)) return false;
  if (instruction.op == Op::load)
    return !view.is_invariant(instruction.inputs[0]) || !view.is_invariant(instruction.inputs[1]);
  if (depth == 0 || !can_speculate(view.function, instruction)) return false;
  for (Value operand : view.function.operands(value))
    if (is_data(view, operand, depth - 1)) return true;
  return false;
}

// As `if (cost < best[k]) best[k] = cost` does in a table, where a place has few candidates and many win. An index that
// is itself data belongs to a graph, whose distances soon settle.
bool only_improves(const LoopView& view, const Diamond& diamond, Value element) {
  const Function& function = view.function;
  if (diamond.has_arm(0) == diamond.has_arm(1) || function[element].op != Op::load || !is_data(view, element, 0))
    return false;
  const BlockData& arm = function[diamond.sides[diamond.has_arm(1)]];
  const Instruction& store = function[arm.first];
  return store.op == Op::store && store.next == arm.last && same_place(store, function[element]) &&
         !is_data(view, store.inputs[1], 1);
}

bool is_unpredictable(const LoopView& view, const Diamond& diamond) {
  const Function& function = view.function;
  const Instruction& test = function.terminator(diamond.fork);
  auto [a, b, unused] = test.inputs;
  if (function[a].type == Type::ptr) return false;
  if (is_equality(test.condition)) {
    const Instruction& tested = function[a];
    bool few_bits = (tested.op == Op::bit_and || tested.op == Op::rem) &&
                    uint64_t(function.constant_bits(tested.inputs[1]).value_or(-1)) <= 7;
    // A flag that only lets something happen is often lopsided.
    bool chooses = tested.op == Op::load && tested.has_flag(Instruction::byte) && function.is_constant(b, 0) &&
                   diamond.has_arm(0) && diamond.has_arm(1);
    return (few_bits || chooses) && is_data(view, a, 3);
  }
  if (only_improves(view, diamond, a) || only_improves(view, diamond, b)) return true;
  // Otherwise a sum that beats what is stored, or anything that beats the best so far, soon becomes rare.
  auto is_element = [&](Value value) { return function[value].op == Op::load && is_data(view, value, 0); };
  auto is_peer = [&](Value value) {
    return function[value].op == Op::load || (view.is_invariant(value) && !function.is_constant(value));
  };
  // Two elements may be compared by a key that is made of each in the same way.
  if (function[a].op == function[b].op && has(function[a].op, OpInfo::pure) && is_data(view, a, 2) &&
      is_data(view, b, 2))
    return true;
  return (is_element(a) && is_peer(b)) || (is_element(b) && is_peer(a));
}

// In `j == hi || (i < mid && A[i] <= A[j])`, the last test shares its arms with the others.
std::optional<Diamond> diamond_with_shared_arms(const LoopView& view, Block fork) {
  const Function& function = view.function;
  if (auto diamond = diamond_at(function, fork); diamond || function.terminator(fork).op != Op::branch) return diamond;
  const auto& ways = function[fork].successors;
  auto is_arm = [&](Block way) {
    return function[way].successors.size() == 1 && !function[way].cold && way != view.loop.header &&
           function[way].successors[0] == function[ways[0]].successors[0];
  };
  if (!is_arm(ways[0]) || !is_arm(ways[1])) return std::nullopt;
  return Diamond{fork, function[ways[0]].successors[0], {ways[0], ways[1]}};
}

void give_own_arms(Function& function, const Diamond& diamond, Cloner& cloner) {
  for (int side : {0, 1}) {
    if (!diamond.has_arm(side)) continue;
    if (Block arm = diamond.sides[side]; function[arm].predecessors.size() > 1) {
      cloner.copy({&arm, 1});
      cloner.enter_copy(diamond.fork, arm);
    }
    remove_trivial_phis(function, function[diamond.fork].successors[side]);
  }
}

}  // namespace

bool predicate_branches(Context& context) {
  Function& function = context.function;
  std::vector<Diamond> chosen;
  for (const LoopView& view : hot_inner_loops(function, context.flow())) {
    if (function[view.loop.header].few_iterations) continue;
    for (Block block : view.blocks()) {
      auto diamond = diamond_with_shared_arms(view, block);
      if (diamond && view.flow.contains(view.loop, diamond->join) && is_unpredictable(view, *diamond) &&
          can_predicate(function, *diamond, false))
        chosen.push_back(*diamond);
    }
  }
  if (chosen.empty()) return false;
  Cloner cloner(function);
  for (const Diamond& diamond : chosen) give_own_arms(function, diamond, cloner);
  function.apply_replacements();
  Predicator predicator(function);
  for (const Diamond& diamond : chosen) {
    context.remark(function[diamond.fork].last, "the branch became straight code");
    predicator.predicate(diamond.fork);
  }
  return true;
}

}  // namespace c0n::ir
