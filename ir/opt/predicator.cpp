#include "ir/opt/predicator.h"

#include <algorithm>

#include "ir/access.h"
#include "ir/edit.h"
#include "ir/fold.h"

namespace c0n::ir {
namespace {

// For both arms, in instructions.
constexpr int most_predicated_cost = 16;
constexpr int store_cost = 3;

}  // namespace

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
      if (is_access && !is_plain_access(function, instruction)) return false;
      if (instruction.op == Op::load && (class_set(instruction.memory_class()) & written)) return false;
      if (instruction.op == Op::store) written |= class_set(instruction.memory_class());
      if (instruction.op == Op::phi) continue;
      if (!is_access && instruction.op != Op::check && instruction.op != Op::jump &&
          !can_speculate(function, instruction))
        return false;
      cost += instruction.op == Op::store                              ? store_cost
              : instruction.op == Op::div || instruction.op == Op::rem ? 5
                                                                       : instruction.op != Op::jump;
      if (cost > most_predicated_cost) return false;
    }
  }
  return true;
}

void Predicator::predicate(Block fork) {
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

Value Predicator::copy_of(Value value) const {
  return copies_.contains(value) && copies_[value] != Value::none ? copies_[value] : value;
}

Instruction Predicator::translated(Value value) const {
  Instruction instruction = function_[value];
  for (Value& input : instruction.inputs) input = copy_of(input);
  return instruction;
}

// A load may have lost its check to the condition itself, so it gets a test of its own.
void Predicator::run_ahead(Value value, Block fallback) {
  Instruction instruction = translated(value);
  auto [a, b, unused] = instruction.inputs;
  if (instruction.op == Op::check) return continue_if(build_, instruction.condition, a, b, fallback);
  if (instruction.op == Op::load) continue_if_readable(build_, instruction, fallback);
  copies_[value] = build_.emit(instruction);
}

// A stack trace shows the call at the branch that chose it.
void Predicator::call_once(Value condition, Value (&calls)[2]) {
  SmallVector<Value, 8> arguments;
  for (size_t number = 0; number < function_.operands(calls[0]).size(); ++number) {
    auto argument = [&](int side) { return copy_of(function_.operands(calls[side])[number]); };
    arguments.push_back(build_.select(condition, argument(0), argument(1)));
  }
  call_ = build_.call(function_[calls[0]].callee(), function_.result, arguments);
  copies_[calls[0]] = copies_[calls[1]] = call_;
}

void Predicator::emit_stores(Value condition, SmallVector<Value, 4> (&stores)[2]) {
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

void Predicator::store_either(Value condition, const Instruction& one, const Instruction& other) {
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
Value Predicator::just_loaded(const Instruction& store) const {
  for (Value value = last_in_fork_; value != Value::none; value = function_[value].previous) {
    const Instruction& earlier = function_[value];
    if (earlier.op == Op::load && same_place(earlier, store)) return value;
    if (earlier.op != Op::check && earlier.has_effect()) break;
  }
  return Value::none;
}

Value Predicator::spare_word() {
  if (spare_word_ != Value::none) return spare_word_;
  Builder entry(function_);
  entry.move_before_terminator(Block::entry);
  return spare_word_ = entry.emit({.op = Op::stack_object, .type = Type::ptr, .scale = 8});
}

}  // namespace c0n::ir
