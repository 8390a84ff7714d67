// Replaces a branch around a little cheap work with selects, and two tests of one value with one test.
// Needs:  simplify_branches.
// Leaves: short blocks joined where that is now possible.
// Cost:   linear.

#include "ir/analysis/non_null.h"
#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/diamond.h"
#include "ir/opt/passes.h"
#include "runtime/abi.h"

namespace c0n::ir {
namespace {

// In about cycles, for both arms and the selects: a fraction of what a mispredicted branch costs.
constexpr int budget = 8;
constexpr int too_costly = budget + 1;
// The pass goes backwards, so in a long run of branches it would move the same growing block again and again.
constexpr uint32_t longest_joined = 100;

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
  // Such a load can read zeros instead, as in `p == NULL ? 0 : p->height`.
  bool is_null_guarded(const Instruction& load, Block fork) const {
    const Instruction& test = function_.terminator(fork);
    return load.op == Op::load && load.block == function_[fork].successors[test.condition == Condition::eq] &&
           function_.resolve(test.inputs[0]) == load.inputs[0] && function_.is_constant(test.inputs[1], 0) &&
           uint32_t(load.offset) + 8 <= abi::null_guard && load.memory_class() != MemoryClass::runtime;
  }

  int cost_of(Value value, Block fork) {
    const Instruction& instruction = function_[value];
    if (instruction.op == Op::load) {
      if (instruction.scale != 0) return too_costly;
      if (is_null_guarded(instruction, fork)) return 2;
      return non_null_.can_load(instruction, fork) ? 1 : too_costly;
    }
    if (!can_speculate(function_, instruction)) return too_costly;
    if (instruction.type == Type::f64) return instruction.op == Op::negate ? 1 : too_costly;
    if (instruction.op == Op::div || instruction.op == Op::rem)
      return std::has_single_bit(uint64_t(function_[instruction.inputs[1]].bits())) ? 3 : 6;
    return instruction.op == Op::length ? 4 : instruction.op == Op::mul ? 2 : 1;
  }

  int cost_of(const Diamond& diamond) {
    int cost = 0;
    for (int side : {0, 1}) {
      if (!diamond.has_arm(side)) continue;
      for (Value value = function_[diamond.sides[side]].first; function_[value].op != Op::jump && cost <= budget;
           value = function_[value].next) {
        function_.resolve_operands(value);
        cost += cost_of(value, diamond.fork);
      }
    }
    if (cost > budget) return cost;
    bool biased = is_biased(function_.terminator(diamond.fork));
    for (Value phi : function_.phis(diamond.join)) {
      if (incoming(diamond, phi, 0) == incoming(diamond, phi, 1)) continue;
      Type type = function_[phi].type;
      bool is_slow = type == Type::f64 ? !is_extreme_or_magnitude(diamond, phi) : is_vector(type);
      cost += is_slow || (biased && steers_memory(phi)) ? too_costly : 1;
    }
    return cost;
  }

  // Other choices between doubles take too long to risk on a branch that may be predictable.
  bool is_extreme_or_magnitude(const Diamond& diamond, Value phi) const {
    const Instruction& test = function_.terminator(diamond.fork);
    auto is_tested = [&](int side) {
      Value choice = incoming(diamond, phi, side);
      if (function_[choice].op == Op::negate) choice = function_[choice].inputs[0];
      return choice == function_.resolve(test.inputs[0]) || choice == function_.resolve(test.inputs[1]);
    };
    return !is_equality(test.condition) && is_tested(0) && is_tested(1);
  }

  Value incoming(const Diamond& diamond, Value phi, int side) const {
    return function_.resolve(function_.incoming(phi, diamond.sides[side]));
  }

  // A test for equality mostly goes one way, unless it is of a few bits.
  bool is_biased(const Instruction& test) const {
    Op tested = function_[function_.resolve(test.inputs[0])].op;
    return is_equality(test.condition) && tested != Op::bit_and && tested != Op::bit_or && tested != Op::rem;
  }

  // A predicted branch lets the loads that depend on such a value start early, which a select would not.
  bool steers_memory(Value phi) {
    if (steering_.empty()) find_steering_values();
    return steering_.contains(phi) && steering_[phi];
  }

  void find_steering_values() {
    steering_.resize(function_.value_count());
    std::vector<Value> pending;
    for (Block block : function_.blocks())
      for (Value value : function_.instructions(block))
        if (function_[value].op == Op::load)
          pending.insert(pending.end(), {function_[value].inputs[0], function_[value].inputs[1]});
    while (!pending.empty()) {
      Value value = function_.resolve(pending.back());
      pending.pop_back();
      Op op = function_[value].op;
      if (std::exchange(steering_[value], true) || (op != Op::phi && !has(op, OpInfo::pure))) continue;
      for (Value operand : function_.operands(value)) pending.push_back(operand);
    }
  }

  bool convert(Block fork) {
    auto diamond = diamond_at(function_, fork);
    if (!diamond || cost_of(*diamond) > budget) return false;
    Value branch = function_[fork].last;
    SmallVector<Value, 4> guarded_loads;  // which give 0 on the other way
    for (int side : {0, 1}) {
      if (!diamond->has_arm(side)) continue;
      for (Value value : function_.instructions(diamond->sides[side])) {
        if (function_[value].op == Op::jump) break;
        bool is_guarded = is_null_guarded(function_[value], fork);
        function_.move_before(value, branch);
        if (!is_guarded) continue;
        build_.move_before(value);
        Value base = function_[value].inputs[0];
        base = build_.select(build_.compare(Condition::eq, base, build_.null()), build_.zeros(), base);
        function_[value].inputs[0] = base;
        guarded_loads.push_back(value);
      }
    }
    build_.move_before(branch);
    Value condition = condition_of(build_, fork);
    for (Value phi : function_.phis(diamond->join)) {
      Value choices[] = {incoming(*diamond, phi, 0), incoming(*diamond, phi, 1)};
      for (int side : {0, 1})
        if (guarded_loads.contains(choices[side]) && function_.is_constant(choices[1 - side], 0))
          choices[1 - side] = choices[side];
      Value chosen = build_.select(condition, choices[0], choices[1]);
      function_.incoming(phi, diamond->sides[0]) = chosen;
    }
    keep_only_successor(function_, fork, function_[fork].successors[0]);
    if (diamond->has_arm(1)) clear_block(function_, diamond->sides[1]);
    absorb_successors(function_, fork, longest_joined);
    return true;
  }

  // `low <= x && x <= high`, and its opposite.
  bool merge_tests(Block first) {
    for (int side : {0, 1}) {
      Block shared = function_[first].successors[1 - side];
      Block second = second_test(function_, first, shared);
      if (second == Block::none || function_[second].first != function_[second].last) continue;
      const BlockData& data = function_[second];
      const Instruction& one = function_.terminator(first);
      const Instruction& other = function_[data.first];
      auto is_bound = [&](const Instruction& test) {
        return !is_equality(test.condition) && function_.is_constant(test.inputs[1]);
      };
      if (one.inputs[0] != other.inputs[0] || !is_bound(one) || !is_bound(other) ||
          function_[one.inputs[0]].type != Type::i32)
        continue;

      bool goes_on_if_true = data.successors[0] != shared;
      build_.move_before_terminator(first);
      Value reaches_second = build_.binary(Op::bit_xor, condition_of(build_, first), side);
      Value goes_on = build_.binary(Op::bit_and, reaches_second,
                                    build_.binary(Op::bit_xor, condition_of(build_, second), !goes_on_if_true));
      Value zero = build_.i32(0);
      Instruction& test = function_[function_[second].last];
      test.condition = goes_on_if_true ? Condition::ne : Condition::eq;
      test.inputs = Builder::inputs(goes_on, zero);
      keep_only_successor(function_, first, second);
      absorb_successors(function_, first, longest_joined);
      return true;
    }
    return false;
  }

  Function& function_;
  const ControlFlow& flow_;
  NonNull non_null_;
  Table<Value, uint8_t> steering_;
  Builder build_;
};

}  // namespace

bool convert_ifs(Context& context) { return context.function.block_count() > 2 && IfConverter(context).run(); }

}  // namespace c0n::ir
