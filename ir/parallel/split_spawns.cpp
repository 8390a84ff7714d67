// Makes the common case of a spawn a plain call, and that of a sync nothing. A spawn tests one flag in the thread's
// state; only a cold copy of the child keeps the markers. A sync is reached only if the frame's mark is set.
// Needs:  unoptimised SSA.
// Leaves: each marked child, and each sync, in a cold block of its own that ends in a jump.
// Cost:   linear.

#include "ir/clone.h"
#include "ir/edit.h"
#include "ir/opt/passes.h"
#include "runtime/abi.h"

namespace c0n::ir {
namespace {

// Gives `first` to `last` a block of their own, and leaves the builder at the open end of what came before.
Block isolate(Builder& build, Value first, Value last) {
  Function& function = build.function();
  Block before = function[first].block;
  Block rest = split_before(function, function[last].next);
  Block alone = split_before(function, first);
  build.speak_for(first);
  build.move_to_end(alone);
  build.jump(rest);
  build.move_to_end(before);
  return alone;
}

void split_spawn(Builder& build, Cloner& cloner, Value start) {
  Function& function = build.function();
  Value end = start;
  while (function[end].op != Op::spawn_end) end = function[end].next;
  Block plain = isolate(build, start, end);
  cloner.copy({&plain, 1});
  function[cloner[plain]].cold = true;
  function.remove(start);
  function.remove(end);
  Value has_enough = build.load(Type::i32, {.base = build.thread_state(),
                                            .offset = offsetof(abi::ThreadState, has_enough_on_offer),
                                            .memory = MemoryClass::runtime});
  build.branch(Condition::ne, has_enough, build.i32(0), plain, cloner[plain]);
}

void guard_sync(Builder& build, const Scheduler& scheduler, Value sync) {
  Function& function = build.function();
  Place mark = scheduler.mark_in(function[sync].inputs[0]);
  Block wait = isolate(build, sync, sync);
  Block rest = function[wait].successors[0];
  function[wait].cold = true;
  build.branch(Condition::eq, build.load(Type::i64, mark), build.i64(0), rest, wait);
  build.move_before(function[rest].first);
  build.store(mark, build.i64(0));
}

}  // namespace

bool split_spawns(Context& context) {
  Function& function = context.function;
  Builder build(function);
  Cloner cloner(function);
  bool changed = false;
  // Last to first, so that splitting a block moves each instruction once.
  for (uint32_t number = function.value_count(); number-- > 0;) {
    if (function[Value(number)].block == Block::none) continue;
    Op op = function[Value(number)].op;
    if (op == Op::spawn) split_spawn(build, cloner, Value(number));
    if (op == Op::sync) guard_sync(build, context.program.scheduler, Value(number));
    changed |= op == Op::spawn || op == Op::sync;
  }
  return changed;
}

}  // namespace c0n::ir
