// Appends instructions to a function, folding each on the way, so a method may return a value that already exists.
// Control flow is never folded: every edge that is asked for is made, and blocks may be left unreachable.
#pragma once

#include <span>

#include "ir/function.h"

namespace c0n::ir {

// A location in memory: base + index * scale + offset.
struct Place {
  Value base = Value::none;
  Value index = Value::none;  // none for a field of a cell
  uint32_t scale = 0;
  int32_t offset = 0;
  MemoryClass memory = MemoryClass::immutable;
  bool byte = false;  // holds a bool or a char
};

class Builder {
public:
  // Gives a function that has no body its entry block, and starts there.
  explicit Builder(Function& function);

  Function& function() const { return function_; }
  Block block() const { return block_; }
  void move_to_end(Block block) {
    block_ = block;
    before_ = Value::none;
  }
  // Also takes over that instruction's location and frame.
  void move_before(Value value) {
    block_ = function_[value].block;
    before_ = value;
    speak_for(value);
  }
  void move_before_terminator(Block block) { move_before(function_[block].last); }
  // Stays where it is, but credits new instructions to the source of that one.
  void speak_for(Value value) {
    location_ = function_[value].location;
    frame_ = function_[value].frame;
  }
  void set_location(Location location) { location_ = location; }
  Location location() const { return location_; }

  Value constant(Type type, int64_t bits) { return function_.constant(type, bits); }
  // A constant, in every lane if the type is a vector.
  Value uniform(Type type, int64_t bits);
  Value i32(int64_t number) { return constant(Type::i32, number); }
  Value i64(int64_t number) { return constant(Type::i64, number); }
  Value f64(double number);
  Value null() { return constant(Type::ptr, 0); }
  Value string(StringId text) { return symbol(Op::string, index_of(text)); }
  Value function_value(FunctionId function) { return symbol(Op::function_value, index_of(function)); }
  Value code_address(FunctionId function) { return symbol(Op::code_address, index_of(function)); }
  Value zeros() { return symbol(Op::zeros, 0); }
  Value thread_state() { return symbol(Op::thread_state, 0); }

  // These three go to the head of their block, wherever the builder stands.
  Value parameter(uint32_t number);
  Value own_record();
  // Function::add_operand completes a phi whose block gains predecessors later.
  Value phi(Block block, Type type, std::span<const Value> operands = {});

  Value unary(Op op, Type type, Value operand) { return emit({.op = op, .type = type, .inputs = inputs(operand)}); }
  Value binary(Op op, Value a, Value b) { return emit({.op = op, .type = type_of(a), .inputs = inputs(a, b)}); }
  // With a constant of the first operand's type, or an i32 for a shift.
  Value binary(Op op, Value a, int64_t b);
  Value compare(Condition condition, Value a, Value b);
  Value select(Value condition, Value if_set, Value if_clear);

  Value load(Type type, const Place& place);
  void store(const Place& place, Value value);
  Value address(const Place& place);
  Value length(Value array) { return unary(Op::length, Type::i32, array); }
  Value allocate(uint32_t size, bool pointers);
  Value allocate_array(Value count, uint32_t element_size, bool pointers);
  Value closure(FunctionId function, std::span<const Value> captures);
  Value capture(Type type, Value record, uint32_t number);
  Value tag(Value pointer, uint32_t tag);

  void check(Condition condition, Value a, Value b, abi::Failure failure, StringId text = StringId::empty);
  void check_true(Value condition, abi::Failure failure, StringId text = StringId::empty);
  void check_not_null(Value pointer) { check(Condition::ne, pointer, null(), abi::Failure::null_pointer); }
  // Covers the default array too.
  void check_index(Value array, Value index) { check(Condition::ult, index, length(array), abi::Failure::index); }
  void check_divide(Value a, Value b) { emit({.op = Op::check_divide, .inputs = inputs(a, b)}); }

  // The result type is `none` for a void function.
  Value call(FunctionId callee, Type result, std::span<const Value> arguments);
  // The record has been checked for NULL.
  Value call_value(uint32_t signature, Type result, Value record, std::span<const Value> arguments);

  // A terminator makes the current block the last predecessor of each target.
  void jump(Block to);
  void branch(Condition condition, Value a, Value b, Block if_true, Block if_false);
  void branch(Value condition, Block if_true, Block if_false);
  void ret(Value result = Value::none);
  void unreachable() { emit({.op = Op::unreachable}); }

  // Any op with a fixed operand count. Gives `none` for a check that cannot fail.
  Value emit(Instruction instruction);
  Value emit(const Instruction& instruction, std::span<const Value> variadic_operands);

  Type type_of(Value value) const { return function_[value].type; }
  static std::array<Value, 3> inputs(Value a, Value b = Value::none, Value c = Value::none) { return {a, b, c}; }

private:
  Value symbol(Op op, uint32_t subject) { return function_.intern({.op = op, .type = Type::ptr, .subject = subject}); }
  Instruction access(Op op, Type type, const Place& place);
  Value open_with(Block block, Value opener);
  Value insert(Value value);

  Function& function_;
  Block block_ = Block::entry;
  Value before_ = Value::none;
  Location location_ = Location::none;
  Frame frame_ = Frame::own;
};

// The place that a load, store or address refers to.
Place place_of(const Instruction& access);

}  // namespace c0n::ir
