// Replaces a branch around a little cheap work with selects, and two tests of one value with one test.
// Needs:  simplify_branches.
// Leaves: blocks joined where that is now possible.
// Cost:   linear.

#include "ir/analysis/non_null.h"
#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// In about cycles, for both arms and the selects: a fraction of what a mispredicted branch costs.
constexpr int budget = 8;
constexpr int too_costly = budget + 1;

class IfConverter {
public:
  explicit IfConverter(Context& context)
      : function_(context.function), flow_(context.flow()), non_null_(function_, flow_), build_(function_) {}

  // Inner branches come first, so that a nest collapses from within.
  bool run() {
    bool changed = false;
    auto order = flow_.nested_order();
    for (size_t position = order.size(); position-- > 0;) {
      Block block = order[position];
      if (function_[block].last == Value::none || function_[block].cold) continue;
      while (function_.terminator(block).op == Op::branch && (convert(block) || merge_tests(block))) changed = true;
    }
    return changed;
  }

private:
  bool is_arm(Block block) const {
    const BlockData& data = function_[block];
    return data.predecessors.size() == 1 && data.successors.size() == 1 && !data.cold &&
           function_[data.first].op != Op::phi;
  }

  int cost_of(Value value, Block fork) {
    const Instruction& instruction = function_[value];
    if (instruction.op == Op::load) {
      if (instruction.scale != 0) return too_costly;
      if (!std::exchange(learnt_, true)) non_null_.learn_all();
      return non_null_.can_load(instruction, fork) ? 1 : too_costly;
    }
    if (!can_speculate(function_, instruction) || instruction.type == Type::f64) return too_costly;
    if (instruction.op == Op::div || instruction.op == Op::rem)
      return std::has_single_bit(uint64_t(function_[instruction.inputs[1]].bits())) ? 3 : 6;
    return instruction.op == Op::length ? 4 : instruction.op == Op::mul ? 2 : 1;
  }

  // Of the instructions before `end`.
  int cost_of_arm(Block arm, Block fork, Value end) {
    int cost = 0;
    for (Value value = function_[arm].first; value != end && cost <= budget; value = function_[value].next) {
      function_.resolve_operands(value);
      cost += cost_of(value, fork);
    }
    return cost;
  }

  Value final_store(Block arm) {
    Value value = function_.terminator(arm).previous;
    if (value == Value::none || function_[value].op != Op::store) return Value::none;
    function_.resolve_operands(value);
    return value;
  }

  bool store_to_same_place(Value one, Value other) const {
    if (one == Value::none || other == Value::none) return false;
    const Instruction& a = function_[one];
    const Instruction& b = function_[other];
    return a.subject == b.subject && a.inputs[0] == b.inputs[0] && a.inputs[1] == b.inputs[1] && a.bits() == b.bits() &&
           function_[a.inputs[2]].type != Type::f64;
  }

  bool convert(Block fork) {
    Block sides[] = {function_[fork].successors[0], function_[fork].successors[1]};
    auto end_of = [&](Block side) { return is_arm(side) ? function_[side].successors[0] : side; };
    Block join = end_of(sides[0]) == sides[1] ? sides[1] : end_of(sides[1]);
    if (end_of(sides[0]) != join && sides[0] != join) return false;
    Block from[] = {sides[0] == join ? fork : sides[0], sides[1] == join ? fork : sides[1]};

    Value stores[] = {from[0] == fork ? Value::none : final_store(from[0]),
                      from[1] == fork ? Value::none : final_store(from[1])};
    bool shared_store = store_to_same_place(stores[0], stores[1]);
    int cost = shared_store;
    for (int side : {0, 1})
      if (from[side] != fork)
        cost += cost_of_arm(from[side], fork, shared_store ? stores[side] : function_[from[side]].last);
    auto incoming = [&](Value phi, int side) { return function_.resolve(function_.incoming(phi, from[side])); };
    for (Value phi : function_.phis(join))
      if (incoming(phi, 0) != incoming(phi, 1))
        cost += function_[phi].type == Type::f64 || is_vector(function_[phi].type) ? too_costly : 1;
    if (cost > budget) return false;

    Value branch = function_[fork].last;
    for (int side : {0, 1}) {
      if (from[side] == fork) continue;
      for (Value value : function_.instructions(from[side]))
        if (!function_[value].has_effect()) function_.move_before(value, branch);
    }
    build_.move_before(branch);
    Value condition = condition_of(fork);
    if (shared_store)
      build_.store(place_of(function_[stores[0]]),
                   build_.select(condition, function_[stores[0]].inputs[2], function_[stores[1]].inputs[2]));
    for (Value phi : function_.phis(join)) {
      Value chosen = build_.select(condition, incoming(phi, 0), incoming(phi, 1));
      function_.incoming(phi, from[0]) = chosen;
    }
    for (Value store : stores)
      if (shared_store) function_.remove(store);
    keep_only_successor(function_, fork, sides[0]);
    if (from[1] != fork) clear_block(function_, from[1]);
    absorb_successors(function_, fork);
    return true;
  }

  Value condition_of(Block block) {
    function_.resolve_operands(function_[block].last);
    const Instruction& test = function_.terminator(block);
    return build_.compare(test.condition, test.inputs[0], test.inputs[1]);
  }

  // `low <= x && x <= high`, and its opposite.
  bool merge_tests(Block first) {
    for (int side : {0, 1}) {
      Block second = function_[first].successors[side];
      Block shared = function_[first].successors[1 - side];
      const BlockData& data = function_[second];
      if (data.predecessors.size() != 1 || function_[data.first].op != Op::branch || !data.successors.contains(shared))
        continue;
      const Instruction& one = function_.terminator(first);
      const Instruction& other = function_[data.first];
      auto is_bound = [&](const Instruction& test) {
        return !is_equality(test.condition) && function_.is_constant(test.inputs[1]);
      };
      if (one.inputs[0] != other.inputs[0] || !is_bound(one) || !is_bound(other) ||
          function_[one.inputs[0]].type != Type::i32)
        continue;
      if (!agree_on_phis(function_, shared, first, second)) continue;

      bool goes_on_if_true = data.successors[0] != shared;
      build_.move_before_terminator(first);
      Value reaches_second = build_.binary(Op::bit_xor, condition_of(first), side);
      Value goes_on = build_.binary(Op::bit_and, reaches_second,
                                    build_.binary(Op::bit_xor, condition_of(second), !goes_on_if_true));
      Value zero = build_.i32(0);
      Instruction& test = function_[function_[second].last];
      test.condition = goes_on_if_true ? Condition::ne : Condition::eq;
      test.inputs = Builder::inputs(goes_on, zero);
      keep_only_successor(function_, first, second);
      absorb_successors(function_, first);
      return true;
    }
    return false;
  }

  Function& function_;
  const ControlFlow& flow_;
  NonNull non_null_;
  bool learnt_ = false;
  Builder build_;
};

}  // namespace

bool convert_ifs(Context& context) { return context.function.block_count() > 2 && IfConverter(context).run(); }

}  // namespace c0n::ir
