// Moves the objects that do not outlive their function to its frame.
// Needs:  the summaries of the callees. It runs after inlining, which would carry such objects into recursions.
// Leaves: stack objects, and closures marked for the stack.
// Cost:   linear.

#include "ir/opt/escape.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/opt/passes.h"
#include "runtime/abi.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_object = 256;
constexpr uint32_t frame_allowance = 2048;
constexpr uint32_t recursive_frame_allowance = 160;
constexpr uint32_t array_header = 8;
constexpr uint32_t record_bit = 63;

uint64_t bit_of(const Instruction& opener) {
  return opener.op == Op::own_record   ? uint64_t(1) << record_bit
         : opener.subject < record_bit ? uint64_t(1) << opener.subject
                                       : 0;
}

Reach reach_of_argument(const Context& context, const Instruction& call, uint32_t position, const Instruction& object) {
  bool is_record = call.op == Op::call_closure && position == 0;
  uint32_t number = position - (call.op == Op::call_closure);
  if (!is_record && number >= record_bit) return Reach::escapes;
  uint64_t bit = uint64_t(1) << (is_record ? record_bit : number);
  bool handed_to_itself = call.callee() == context.id && (object.op == Op::parameter || object.op == Op::own_record) &&
                          bit_of(object) == bit;
  return handed_to_itself || !(context.program.summaries[call.callee()].escaping_parameters & bit) ? Reach::function
                                                                                                   : Reach::escapes;
}

Reach reach_of_use(const Context& context, const Instruction& user, uint32_t position, const Instruction& object) {
  switch (user.op) {
    case Op::load:
    case Op::store:
      return position > 0                                   ? Reach::escapes
             : context.function.is_constant(user.inputs[1]) ? Reach::fields
                                                            : Reach::function;
    case Op::pin:
    case Op::length:
    case Op::compare:
    case Op::branch:
    case Op::check: return Reach::function;
    case Op::call:
    case Op::call_closure: return reach_of_argument(context, user, position, object);
    default: return Reach::escapes;
  }
}

void move_to_frame(Function& function, Value object, uint32_t size) {
  Instruction instruction = function[object];
  if (instruction.op == Op::closure) {
    function[object].flags |= Instruction::on_stack;
    return;
  }
  Builder build(function);
  build.move_before(object);
  Value area = build.emit({.op = Op::stack_object, .type = Type::ptr, .scale = std::max(size, 8u)});
  if (instruction.op == Op::allocate_array) {
    build.store({.base = area, .offset = int32_t(array_header) + abi::length_offset}, instruction.inputs[0]);
    area = build.address({.base = area, .offset = array_header});
  }
  function.replace(object, area);
}

}  // namespace

std::optional<uint32_t> small_object_size(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  uint64_t size = instruction.scale;
  if (instruction.op == Op::closure) {
    size = uint64_t(capture_offset(uint32_t(function.operands(value).size())));
  } else if (instruction.op == Op::allocate_array) {
    int64_t count = function.constant_bits(instruction.inputs[0]).value_or(-1);
    // An empty array takes a byte, so that its address is its own.
    size = count < 0 ? UINT64_MAX : array_header + std::max<uint64_t>(uint64_t(count) * size, 1);
  } else if (instruction.op != Op::allocate) {
    return std::nullopt;
  }
  return size <= largest_object ? std::optional(uint32_t(size + 7) & ~7u) : std::nullopt;
}

bool has_small_objects(const Function& function) {
  for (Value value : function.values()) {
    Op op = function[value].op;
    bool is_new = is_allocation(op);
    if (is_new && function[value].block != Block::none && small_object_size(function, value)) return true;
  }
  return false;
}

Table<Value, Reach> find_reach(const Context& context) {
  const Function& function = context.function;
  Table<Value, Reach> reach(function.value_count(), Reach::fields);
  for (Value user : function.values()) {
    if (function[user].block == Block::none || is_arithmetic(function[user].op)) continue;
    for (uint32_t position = 0; Value object : function.operands(user)) {
      while (function[object].op == Op::pin) object = function[object].inputs[0];
      if (function[object].type == Type::ptr)
        reach[object] = std::max(reach[object], reach_of_use(context, function[user], position, function[object]));
      ++position;
    }
  }
  return reach;
}

uint64_t escaping_parameters(const Function& function, const Table<Value, Reach>& reach) {
  uint64_t escaping = 0;
  for (Value value : function.instructions(Block::entry)) {
    if (!has(function[value].op, OpInfo::opener)) break;
    if (reach[value] == Reach::escapes) escaping |= bit_of(function[value]);
  }
  return escaping;
}

bool allocate_on_stack(Context& context) {
  Function& function = context.function;
  if (!has_small_objects(function)) return false;
  Table<Value, Reach> reach = find_reach(context);
  uint32_t room = (*context.program.calls)[context.id].recursive ? recursive_frame_allowance : frame_allowance;
  bool changed = false;
  for (Value value : reach.ids()) {
    auto size = function[value].block == Block::none ? std::nullopt : small_object_size(function, value);
    if (!size || *size > room || reach[value] == Reach::escapes) continue;
    context.remark(value, "the object lives on the stack");
    move_to_frame(function, value, *size);
    room -= *size;
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
