// Removes the branches that depend on the order or the bits of the data, which no processor predicts, even where their
// arms check, load and store: those of inner loops, and the choice between two recursive calls. Both arms run. A store
// of the arm not taken goes to a spare word of the frame, and if a check of either arm would fail, the branch as it was
// takes over before anything has changed.
// Needs:  form_loops. It comes after the passes that reason about which places a loop stores to.
// Leaves: tests that `simplify` can often decide.
// Cost:   linear.

#include "ir/opt/predicate.h"

#include <algorithm>

#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/diamond.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// For both arms, in instructions.
constexpr int budget = 16;
constexpr int store_cost = 3;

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
  // A sum that beats what is stored, or anything that beats the best so far, soon becomes rare.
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

Value call_in(const Function& function, Block arm) {
  for (Value value : function.instructions(arm))
    if (is_direct_call(function[value].op)) return value;
  return Value::none;
}

// With `calls`, each arm has one. Nothing changes before it, and nothing can fail after it.
bool can_predicate(const Function& function, const Diamond& diamond, bool calls) {
  int cost = 0;
  for (int side : {0, 1}) {
    if (!diamond.has_arm(side)) continue;
    ClassSet written = 0;
    bool has_called = false;
    for (Value value : function.instructions(diamond.sides[side])) {
      const Instruction& instruction = function[value];
      if (calls && is_direct_call(instruction.op) && !std::exchange(has_called, true)) continue;
      if (has_called ? instruction.op == Op::load || instruction.op == Op::check : calls && instruction.op == Op::store)
        return false;
      bool is_access = instruction.op == Op::load || instruction.op == Op::store;
      if (is_access &&
          (instruction.memory_class() == MemoryClass::runtime || function[instruction.inputs[0]].op == Op::address))
        return false;
      if (instruction.op == Op::load && (class_set(instruction.memory_class()) & written)) return false;
      if (instruction.op == Op::store) written |= class_set(instruction.memory_class());
      if (instruction.op == Op::phi) continue;
      if (!is_access && instruction.op != Op::check && instruction.op != Op::jump &&
          !can_speculate(function, instruction))
        return false;
      cost += instruction.op == Op::store                              ? store_cost
              : instruction.op == Op::div || instruction.op == Op::rem ? 5
                                                                       : instruction.op != Op::jump;
      if (cost > budget) return false;
    }
  }
  return true;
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

bool is_twin_call(const Context& context, const Diamond& diamond) {
  const Function& function = context.function;
  for (int side : {0, 1}) {
    Value call = diamond.has_arm(side) ? call_in(function, diamond.sides[side]) : Value::none;
    if (call == Value::none || function[call].op != Op::call || function[call].callee() != context.id) return false;
  }
  return can_predicate(function, diamond, true);
}

// Two arms that call the function itself. In `a < b ? ... : a > b ? ... : ...` a second test stands before one of them.
std::optional<Diamond> descent_at(const Context& context, Block fork) {
  const Function& function = context.function;
  const Instruction& test = function.terminator(fork);
  if (test.op != Op::branch || is_equality(test.condition) || function[fork].cold) return std::nullopt;
  // While a call compares the keys, a guess fetches the next node half the time, and that is worth more.
  if (function.any_operand(function[fork].last, [&](Value key) { return has(function[key].op, OpInfo::calls); }))
    return std::nullopt;
  auto twins = [&](Block one, Block other) -> std::optional<Diamond> {
    auto diamond = diamond_of(function, fork, one, other);
    return diamond && is_twin_call(context, *diamond) ? diamond : std::nullopt;
  };
  const auto& ways = function[fork].successors;
  if (auto diamond = twins(ways[0], ways[1])) return diamond;
  const BlockData& second = function[ways[1]];
  if (second.predecessors.size() != 1 || function[second.first].op != Op::branch) return std::nullopt;
  return twins(ways[0], second.successors[0]);
}

// Asks first whether either arm runs, and then which. Gives the block that asks which.
Block bring_arms_together(Function& function, const Diamond& descent) {
  Block second = function[descent.fork].successors[1];
  if (second == descent.sides[1]) return descent.fork;
  Builder build(function);
  build.move_before_terminator(descent.fork);
  Value takes_first = condition_of(build, descent.fork);
  Value either = build.binary(Op::bit_or, takes_first, condition_of(build, second));
  Value zero = build.i32(0);
  Instruction& test = function[function[second].last];
  test.condition = Condition::ne;
  test.inputs = Builder::inputs(either, zero);
  keep_only_successor(function, descent.fork, second);
  Block which = function.add_block();
  function.redirect_edge(second, descent.sides[1], which);
  build.move_to_end(which);
  build.branch(takes_first, descent.sides[0], descent.sides[1]);
  return which;
}

class Predicator {
public:
  explicit Predicator(Function& function)
      : function_(function), build_(function), copies_(function.value_count(), Value::none) {}

  void predicate(Block fork) {
    Block fallback = split_before(function_, function_[fork].last);
    Diamond diamond = *diamond_at(function_, fallback);
    last_in_fork_ = function_[fork].last;
    call_ = Value::none;
    build_.speak_for(function_[fallback].last);
    build_.move_to_end(fork);
    SmallVector<Value, 4> stores[2];
    // Runs an arm from that value on, and gives the call or jump at which it stops.
    auto run = [&](int side, Value value) {
      for (; !has(function_[value].op, OpInfo::calls | OpInfo::terminator); value = function_[value].next)
        function_[value].op == Op::store ? stores[side].push_back(value) : run_ahead(value, fallback);
      return value;
    };
    Value stops[2];
    for (int side : {0, 1}) {
      function_[diamond.sides[side]].cold = true;
      stops[side] = run(side, function_[diamond.sides[side]].first);
    }

    Value condition = condition_of(build_, fallback);
    if (function_[stops[0]].op == Op::call) {
      call_once(condition, stops);
      last_in_fork_ = Value::none;
      for (int side : {0, 1}) run(side, function_[stops[side]].next);
    }
    function_[fallback].cold = true;
    emit_stores(condition, stores);
    for (Value phi : function_.phis(diamond.join)) {
      Value if_true = copy_of(function_.incoming(phi, diamond.sides[0]));
      function_.add_operand(phi, build_.select(condition, if_true, copy_of(function_.incoming(phi, diamond.sides[1]))));
    }
    build_.jump(diamond.join);
  }

private:
  Value copy_of(Value value) const {
    return copies_.contains(value) && copies_[value] != Value::none ? copies_[value] : value;
  }

  Instruction translated(Value value) const {
    Instruction instruction = function_[value];
    for (Value& input : instruction.inputs) input = copy_of(input);
    return instruction;
  }

  // A load may have lost its check to the condition itself, so it gets a test of its own.
  void run_ahead(Value value, Block fallback) {
    Instruction instruction = translated(value);
    auto [a, b, unused] = instruction.inputs;
    if (instruction.op == Op::check) return continue_if(build_, instruction.condition, a, b, fallback);
    if (instruction.op == Op::load) continue_if_readable(build_, instruction, fallback);
    copies_[value] = build_.emit(instruction);
  }

  // A stack trace shows the call at the branch that chose it.
  void call_once(Value condition, Value (&calls)[2]) {
    SmallVector<Value, 8> arguments;
    for (size_t number = 0; number < function_.operands(calls[0]).size(); ++number) {
      auto argument = [&](int side) { return copy_of(function_.operands(calls[side])[number]); };
      arguments.push_back(build_.select(condition, argument(0), argument(1)));
    }
    call_ = build_.call(function_[calls[0]].callee(), function_.result, arguments);
    copies_[calls[0]] = copies_[calls[1]] = call_;
  }

  void emit_stores(Value condition, SmallVector<Value, 4> (&stores)[2]) {
    if (stores[0].size() == 1 && stores[1].size() == 1) {
      Instruction one = translated(stores[0][0]);
      Instruction other = translated(stores[1][0]);
      if (one.flags == other.flags && build_.type_of(one.inputs[2]) == build_.type_of(other.inputs[2]))
        return store_either(condition, one, other);
    }
    for (int side : {0, 1}) {
      for (Value store : stores[side]) {
        Instruction instruction = translated(store);
        Place place = place_of(instruction);
        if (Value old = stores[1 - side].empty() ? just_loaded(instruction) : Value::none; old != Value::none) {
          Value choices[] = {instruction.inputs[2], old};
          build_.store(place, build_.select(condition, choices[side], choices[1 - side]));
          continue;
        }
        Value wanted = build_.address(place);
        Value target =
            side == 0 ? build_.select(condition, wanted, spare_word()) : build_.select(condition, spare_word(), wanted);
        build_.store({.base = target, .memory = place.memory, .byte = place.byte}, instruction.inputs[2]);
      }
    }
  }

  void store_either(Value condition, const Instruction& one, const Instruction& other) {
    Value stored = build_.select(condition, one.inputs[2], other.inputs[2]);
    if (same_place(one, other)) return build_.store(place_of(one), stored);
    // An address that is chosen before the call is all that has to outlive it.
    Builder early = build_;
    if (call_ != Value::none && std::max({one.inputs[0], one.inputs[1], other.inputs[0], other.inputs[1]}) < call_)
      early.move_before(call_);
    Value first = early.address(place_of(one));
    Place chosen{.base = early.select(condition, first, early.address(place_of(other))), .byte = place_of(one).byte};
    // Later passes must see both classes written. `lower` makes one store of them.
    for (MemoryClass memory : {one.memory_class(), other.memory_class()}) {
      chosen.memory = memory;
      build_.store(chosen, stored);
    }
  }

  // What the program has just read it may write back, which keeps the store's address out of the condition's way.
  Value just_loaded(const Instruction& store) const {
    for (Value value = last_in_fork_; value != Value::none; value = function_[value].previous) {
      const Instruction& earlier = function_[value];
      if (earlier.op == Op::load && same_place(earlier, store)) return value;
      if (earlier.op != Op::check && earlier.has_effect()) break;
    }
    return Value::none;
  }

  Value spare_word() {
    if (spare_word_ != Value::none) return spare_word_;
    Builder entry(function_);
    entry.move_before_terminator(Block::entry);
    return spare_word_ = entry.emit({.op = Op::stack_object, .type = Type::ptr, .scale = 8});
  }

  Function& function_;
  Builder build_;
  Table<Value, Value> copies_;
  Value spare_word_ = Value::none;
  Value call_ = Value::none;          // that stands for those of the current branch
  Value last_in_fork_ = Value::none;  // of the current branch, unless a call has come since
};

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

bool has_descent(Context& context) {
  auto blocks = context.flow().nested_order();
  return std::ranges::any_of(blocks, [&](Block block) { return descent_at(context, block).has_value(); });
}

bool merge_descents(Context& context) {
  if (!(*context.program.calls)[context.id].recursive || !has_descent(context)) return false;
  Predicator predicator(context.function);
  for (Block block : context.flow().nested_order()) {
    auto descent = descent_at(context, block);
    if (!descent) continue;
    context.remark(context.function[block].last, "the two recursive calls became one");
    predicator.predicate(bring_arms_together(context.function, *descent));
  }
  return true;
}

}  // namespace c0n::ir
