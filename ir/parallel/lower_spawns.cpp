// Moves each marked child into a closure for the scheduler, and turns each sync into a call.
// Needs:  `split-spawns`.
// Leaves: no spawn, sync or spawn_frame. A frame that is still there is set up on the stack, on entry.
// Cost:   linear.

#include <unordered_map>

#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// Moves the instructions after the marker into `work`, and gives the values that it captures.
SmallVector<Value, 8> outline_child(Function& function, Value marker, Function& work) {
  Builder build(work);
  SmallVector<Value, 8> captures;
  std::unordered_map<Value, Value> moved;
  Value record = Value::none;
  auto translate = [&](Value operand) {
    if (has(function[operand].op, OpInfo::floating)) return work.intern(function[operand]);
    auto [entry, is_new] = moved.try_emplace(operand);
    if (!is_new) return entry->second;
    if (record == Value::none) record = build.own_record();
    captures.push_back(operand);
    return entry->second = build.capture(function[operand].type, record, captures.size() - 1);
  };
  for (Value value = function[marker].next; function[value].op != Op::spawn_end; value = function[marker].next) {
    Instruction instruction = function[value];
    build.set_location(instruction.location);
    SmallVector<Value, 8> operands;
    for (Value operand : function.operands(value)) operands.push_back(translate(operand));
    bool is_variadic = info(instruction.op).operand_count == OpInfo::variadic;
    if (!is_variadic) std::copy(operands.begin(), operands.end(), instruction.inputs.begin());
    moved[value] = is_variadic ? build.emit(instruction, operands) : build.emit(instruction);
    function.remove(value);
  }
  build.ret(build.null());
  return captures;
}

void lower_spawn(Context& context, Value marker) {
  Function& function = context.function;
  Module& module = context.program.module;
  const Scheduler& scheduler = context.program.scheduler;
  FunctionId work = declare_work(module, function, function[marker].location);
  SmallVector<Value, 8> captures = outline_child(function, marker, module[work]);
  Place mark = scheduler.mark_in(function[marker].inputs[0]);
  Builder build(function);
  build.move_before(marker);
  Value arguments[] = {build.function_value(scheduler.enter), build.closure(work, captures),
                       build.load(Type::i64, mark)};
  // Stack traces leave out a call that has no location.
  build.set_location(Location::none);
  build.store(mark, build.call(scheduler.spawn, Type::i64, arguments));
  function.remove(function[marker].next);
  function.remove(marker);
}

void lower_sync(Context& context, Value sync) {
  const Scheduler& scheduler = context.program.scheduler;
  Builder build(context.function);
  build.move_before(sync);
  Value mark = build.load(Type::i64, scheduler.mark_in(context.function[sync].inputs[0]));
  build.call(scheduler.sync, Type::none, {&mark, 1});
  context.function.remove(sync);
}

}  // namespace

bool lower_spawns(Context& context) {
  Function& function = context.function;
  for (Value marker : find_all(function, Op::spawn)) lower_spawn(context, marker);
  for (Value sync : find_all(function, Op::sync)) lower_sync(context, sync);
  for (Value frame : find_all(function, Op::spawn_frame)) function[frame].op = Op::stack_object;
  return true;
}

}  // namespace c0n::ir
