#include "ir/builder.h"

#include <bit>

#include "ir/fold.h"

namespace c0n::ir {

Builder::Builder(Function& function) : function_(function) {
  if (!function.has_body()) function.add_block();
}

Value Builder::f64(double number) { return constant(Type::f64, std::bit_cast<int64_t>(number)); }

Value Builder::parameter(uint32_t number) {
  Type type = function_.parameters[number] == Type::i8 ? Type::i32 : function_.parameters[number];
  return open_with(Block::entry, function_.create({.op = Op::parameter, .type = type, .subject = number}));
}

Value Builder::own_record() {
  return open_with(Block::entry, function_.create({.op = Op::own_record, .type = Type::ptr}));
}

Value Builder::phi(Block block, Type type, std::span<const Value> operands) {
  return open_with(block, function_.create({.op = Op::phi, .type = type}, operands));
}

Value Builder::binary(Op op, Value a, int64_t b) {
  return binary(op, a, is_shift(op) ? i32(b) : uniform(type_of(a), b));
}

Value Builder::uniform(Type type, int64_t bits) {
  Value lane = constant(lane_type(type), bits);
  return is_vector(type) ? unary(Op::splat, type, lane) : lane;
}

Value Builder::compare(Condition condition, Value a, Value b) {
  Type type = mask_type_of(type_of(a));
  return emit({.op = Op::compare, .type = type, .condition = condition, .inputs = inputs(a, b)});
}

Value Builder::select(Value condition, Value if_set, Value if_clear) {
  return emit({.op = Op::select, .type = type_of(if_set), .inputs = inputs(condition, if_set, if_clear)});
}

Instruction Builder::access(Op op, Type type, const Place& place) {
  return {.op = op,
          .type = type,
          .flags = uint8_t(place.byte ? Instruction::byte : 0),
          .inputs = inputs(place.base, place.index == Value::none ? i32(0) : place.index),
          .subject = index_of(place.memory),
          .offset = place.offset,
          .scale = place.scale};
}

Place place_of(const Instruction& access) {
  return {access.inputs[0], access.inputs[1],      access.scale,
          access.offset,    access.memory_class(), access.has_flag(Instruction::byte)};
}

Value Builder::load(Type type, const Place& place) { return emit(access(Op::load, type, place)); }

void Builder::store(const Place& place, Value value) {
  Instruction instruction = access(Op::store, Type::none, place);
  instruction.inputs[2] = value;
  emit(instruction);
}

Value Builder::address(const Place& place) {
  return emit(access(Op::address, Type::ptr, {place.base, place.index, place.scale, place.offset}));
}

Value Builder::allocate(uint32_t size, bool pointers) {
  return emit(
      {.op = Op::allocate, .type = Type::ptr, .flags = uint8_t(pointers ? Instruction::pointers : 0), .scale = size});
}

Value Builder::allocate_array(Value count, uint32_t element_size, bool pointers) {
  return emit({.op = Op::allocate_array,
               .type = Type::ptr,
               .flags = uint8_t(pointers ? Instruction::pointers : 0),
               .inputs = inputs(count),
               .scale = element_size});
}

Value Builder::closure(FunctionId function, std::span<const Value> captures) {
  if (captures.empty()) return function_value(function);
  return emit({.op = Op::closure, .type = Type::ptr, .subject = index_of(function)}, captures);
}

Value Builder::capture(Type type, Value record, uint32_t number) {
  return load(type, {.base = record, .offset = capture_offset(number)});
}

Value Builder::tag(Value pointer, uint32_t tag) {
  return emit({.op = Op::tag, .type = Type::ptr, .inputs = inputs(pointer), .subject = tag});
}

void Builder::check(Condition condition, Value a, Value b, abi::Failure failure, StringId text) {
  emit(
      {.op = Op::check, .condition = condition, .failure = failure, .inputs = inputs(a, b), .subject = index_of(text)});
}

void Builder::check_true(Value condition, abi::Failure failure, StringId text) {
  check(Condition::ne, condition, i32(0), failure, text);
}

Value Builder::call(FunctionId callee, Type result, std::span<const Value> arguments) {
  return emit({.op = Op::call, .type = result, .subject = index_of(callee)}, arguments);
}

Value Builder::call_value(uint32_t signature, Type result, Value record, std::span<const Value> arguments) {
  SmallVector<Value, 8> operands{record};
  operands.append(arguments);
  return emit({.op = Op::call_value, .type = result, .subject = signature}, operands);
}

void Builder::jump(Block to) {
  emit({.op = Op::jump});
  function_.add_edge(block_, to);
}

void Builder::branch(Condition condition, Value a, Value b, Block if_true, Block if_false) {
  assert(if_true != if_false);
  emit({.op = Op::branch, .condition = condition, .inputs = inputs(a, b)});
  function_.add_edge(block_, if_true);
  function_.add_edge(block_, if_false);
}

void Builder::branch(Value condition, Block if_true, Block if_false) {
  branch(Condition::ne, condition, i32(0), if_true, if_false);
}

void Builder::ret(Value result) { emit({.op = Op::ret}, {&result, result == Value::none ? 0u : 1u}); }

Value Builder::emit(Instruction instruction) {
  Value existing = may_fold(function_, instruction) ? fold(*this, instruction) : Value::none;
  if (existing != Value::none) return existing;
  if (never_fails(function_, instruction)) return Value::none;
  return insert(function_.create(instruction));
}

Value Builder::emit(const Instruction& instruction, std::span<const Value> variadic_operands) {
  return insert(function_.create(instruction, variadic_operands));
}

Value Builder::open_with(Block block, Value opener) {
  function_.insert(opener, block, function_[block].first);
  return opener;
}

Value Builder::insert(Value value) {
  function_[value].location = location_;
  function_[value].frame = frame_;
  function_.insert(value, block_, before_);
  return value;
}

}  // namespace c0n::ir
