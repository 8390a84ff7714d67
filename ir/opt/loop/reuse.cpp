// Keeps the outcome of an inner loop or a call that repeats.h finds, and skips the work while its inputs stay the same.
// The first time it runs in its own place, so it may fail, or never be reached, as before.
// Needs:  form_loops.
// Leaves: loops that are no longer in form.
// Cost:   linear.

#include <algorithm>

#include "ir/analysis/side_effects.h"
#include "ir/edit.h"
#include "ir/opt/loop/repeats.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// Puts tests in front of some blocks, whose values are used outside only by phis. What it keeps lies in the frame,
// where it takes no register from the work, and is cleared each time the loop around is entered.
class Shortcut {
public:
  Shortcut(Function& function, const Loop& around, Block before, std::span<const Block> work)
      : function_(function), build_(function), work_(work) {
    build_.move_before_terminator(around.preheader);
    area_ = build_.emit({.op = Op::stack_object, .type = Type::ptr});
    build_.speak_for(function[before].last);
    afresh_ = split_before(function, function[before].last);
    build_.move_to_end(before);
  }

  void compare_keys(const Repeat& repeat) {
    SmallVector<Value, Repeat::most_keys> keys;
    for (Value key : repeat.keys) {
      key = function_.resolve(key);
      // 0.0 equals -0.0, but is not the same.
      keys.push_back(build_.type_of(key) == Type::f64 ? build_.unary(Op::bitcast, Type::i64, key) : key);
    }
    for (Value key : keys) continue_if(build_, Condition::eq, keep(key, afresh_), key, afresh_);
  }

  // Goes straight to an exit's target, if the work last left by it.
  void bypass(Block from, Block to) {
    Block leaving = function_.split_edge(from, to);
    Value number = build_.i32(++exit_count_);
    if (exit_count_ == 1) {
      last_exit_ = add_word();
      exit_taken_ = build_.load(Type::i32, last_exit_);
    }
    store(last_exit_, number, leaving);
    Block otherwise = function_.add_block();
    continue_if(build_, Condition::eq, exit_taken_, number, otherwise);
    for (Value phi : function_.phis(to)) {
      Value result = function_.resolve(function_.incoming(phi, leaving));
      function_.add_operand(phi,
                            std::ranges::contains(work_, function_[result].block) ? keep(result, leaving) : result);
    }
    build_.jump(to);
    build_.move_to_end(otherwise);
  }

  void finish() { build_.jump(afresh_); }

private:
  Place add_word() {
    auto offset = int32_t(std::exchange(function_[area_].scale, function_[area_].scale + 8));
    return {.base = area_, .offset = offset, .memory = MemoryClass::runtime};
  }

  void store(const Place& place, Value value, Block at_end_of) {
    Builder there(function_);
    there.move_before_terminator(at_end_of);
    there.store(place, value);
  }

  // Gives what the value was when that block last ran.
  Value keep(Value value, Block block) {
    Place word = add_word();
    store(word, value, block);
    return build_.load(build_.type_of(value), word);
  }

  Function& function_;
  Builder build_;
  std::span<const Block> work_;
  Value area_;
  Block afresh_;
  Place last_exit_;  // counted from 1
  Value exit_taken_ = Value::none;
  int exit_count_ = 0;
};

void reuse_loop(const LoopView& view, const Repeat& repeat) {
  Function& function = view.function;
  const Loop& around = view.flow[repeat.around];
  Shortcut shortcut(function, around, view.loop.preheader, view.blocks());
  shortcut.compare_keys(repeat);
  for (Block block : view.blocks())
    for (Block exit : auto(function[block].successors))
      if (!view.flow.contains(view.loop, exit) && view.flow.contains(around, exit)) shortcut.bypass(block, exit);
  shortcut.finish();
}

void reuse_call(Function& function, const Loop& around, const Repeat& repeat) {
  Block before = function[repeat.call].block;
  Block after = split_before(function, repeat.call);
  Block work = function.add_block();
  Builder build(function);
  build.speak_for(repeat.call);
  build.move_to_end(before);
  build.jump(work);
  build.move_to_end(work);
  Value call = build.emit(auto(function[repeat.call]), SmallVector<Value, 8>(function.operands(repeat.call)));
  build.jump(after);
  if (function[call].type == Type::none)
    function.remove(repeat.call);
  else
    function.replace(repeat.call, build.phi(after, function[call].type, {&call, 1}));

  Shortcut shortcut(function, around, before, {&work, 1});
  shortcut.compare_keys(repeat);
  shortcut.bypass(work, after);
  shortcut.finish();
}

}  // namespace

bool reuse_outcomes(Context& context) {
  Function& function = context.function;
  const ControlFlow& flow = context.flow();
  RepeatFinder finder(context.module, function, flow);
  std::vector<Repeat> of_loops, of_calls;
  std::vector<LoopView> views;
  Table<LoopId, uint8_t> is_within_chosen(flow.loops().size());
  for (uint32_t number = flow.loops().size(); number-- > 0;) {
    auto id = LoopId(number);
    const Loop& loop = flow[id];
    is_within_chosen[id] |= loop.parent != LoopId::none && is_within_chosen[loop.parent];
    if (!loop.is_canonical() || (loop.innermost && !LoopView{function, flow, loop}.contains(OpInfo::calls))) continue;
    for (const Repeat& repeat : finder.find(id)) {
      if (repeat.call != Value::none) {
        context.remark(repeat.call, "the call is not made again while its arguments stay the same");
        of_calls.push_back(repeat);
      } else if (flow[repeat.loop].is_canonical() && !is_within_chosen[id]) {
        context.remark(function[flow[repeat.loop].header].last,
                       "the loop is not run again while its inputs stay the same");
        is_within_chosen[repeat.loop] = true;
        of_loops.push_back(repeat);
        views.push_back({function, flow, flow[repeat.loop]});
      }
    }
  }
  close_loops(views);
  for (size_t number = 0; number < views.size(); ++number) reuse_loop(views[number], of_loops[number]);
  // Last to first, so that splitting their block moves each instruction once.
  for (size_t number = of_calls.size(); number-- > 0;)
    reuse_call(function, flow[of_calls[number].around], of_calls[number]);
  return !of_loops.empty() || !of_calls.empty();
}

}  // namespace c0n::ir
