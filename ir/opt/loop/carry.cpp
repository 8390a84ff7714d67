// Keeps in registers what one iteration of an inner loop hands to the next through memory. A load of the element that
// the previous iteration stored becomes a phi, and a store to a fixed place that the loop never reads waits until the
// loop is over.
// Needs:  form_loops, and `simplify` after hoist_invariants to have removed the loads of such fixed places.
// Leaves: loops that are no longer in form.
// Cost:   linear.

#include "ir/analysis/side_effects.h"
#include "ir/edit.h"

#include "ir/opt/loop/linear.h"
#include "ir/opt/passes.h"
#include "runtime/abi.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_loop = 200;

class Carrier {
public:
  Carrier(const Module& module, const LoopView& view, const CountedLoop& counted, LinearValues& linear)
      : module_(module), view_(view), counted_(counted), linear_(linear), function_(view.function), build_(function_) {}

  bool run() {
    linear_.start(view_);
    for (Block block : view_.blocks()) {
      for (Value value : function_.instructions(block)) {
        linear_.classify(value);
        const Instruction& instruction = function_[value];
        Effects effects = effects_of(module_, instruction);
        read_ |= effects.reads;
        written_twice_ |= written_ & effects.writes;
        written_ |= effects.writes;
        bool is_access = instruction.op == Op::load || instruction.op == Op::store;
        if (is_access && block != view_.loop.header && view_.runs_every_iteration(block) &&
            view_.is_invariant(instruction.inputs[0]) && instruction.memory_class() != MemoryClass::runtime)
          (instruction.op == Op::load ? early_loads_ : stores_).push_back(value);
        // A load behind a check, or behind the store, cannot be done ahead of the loop.
        if (instruction.op == Op::load && !early_loads_.empty() && early_loads_.back() == value &&
            (may_have_failed_ || (effects.reads & written_)))
          early_loads_.pop_back();
        may_have_failed_ |=
            instruction.has_effect() && instruction.op != Op::store && !has(instruction.op, OpInfo::terminator);
      }
    }
    bool changed = false;
    for (Value store : stores_) {
      ClassSet classes = class_set(function_[store].memory_class());
      if (classes & written_twice_) continue;
      changed |=
          view_.is_invariant(function_[store].inputs[1]) ? !(classes & read_) && postpone(store) : forward(store);
    }
    return changed;
  }

private:
  bool forward(Value store) {
    Place stored = place_of(function_[store]);

    auto stride = linear_.constant_stride(stored.index);
    for (Value load : early_loads_) {
      if (!stride || function_[load].op != Op::load) continue;
      Place loaded = place_of(function_[load]);
      if (loaded.base != stored.base || loaded.memory != stored.memory ||
          constant_difference(function_, stored.index, loaded.index) != stride)
        continue;
      if (uint32_t(loaded.offset) + 8 > abi::null_guard) continue;
      // If the loop does not run, the first element may not exist.
      build_.move_before_terminator(view_.loop.preheader);
      Value entered = is_entered(build_, counted_);
      loaded.index = build_.select(entered, linear_.first(build_, loaded.index), build_.i32(0));
      loaded.base = build_.select(entered, loaded.base, build_.zeros());
      Value first = build_.load(function_[load].type, loaded);
      function_.replace(load, new_phi(first, function_[store].inputs[2]));
      return true;
    }
    return false;
  }

  bool postpone(Value store) {
    Value stored = function_.resolve(function_[store].inputs[2]);
    Value last = view_.is_invariant(stored) ? stored : Value::none;
    for (Value phi : function_.phis(view_.loop.header))
      if (view_.next_of(phi) == stored) last = phi;
    if (last == Value::none) return false;

    // Storing after no iteration at all could fault, or race with another thread.
    Block after = function_.split_edge(view_.loop.header, exit_of_header());
    Block rest = split_before(function_, function_[after].last);
    Block storing = function_.add_block();
    build_.speak_for(store);
    build_.move_to_end(after);
    build_.branch(is_entered(build_, counted_), storing, rest);
    build_.move_to_end(storing);
    build_.store(place_of(function_[store]), last);
    build_.jump(rest);
    function_.remove(store);
    return true;
  }

  Block exit_of_header() const {
    const auto& successors = function_[view_.loop.header].successors;
    return successors[successors[0] == counted_.body ? 1 : 0];
  }

  Value new_phi(Value first, Value next) {
    bool preheader_first = function_[view_.loop.header].predecessors[0] == view_.loop.preheader;
    Value operands[] = {preheader_first ? first : next, preheader_first ? next : first};
    return build_.phi(view_.loop.header, function_[first].type, operands);
  }

  const Module& module_;
  const LoopView& view_;
  const CountedLoop& counted_;
  LinearValues& linear_;
  Function& function_;
  Builder build_;
  ClassSet read_ = 0;
  ClassSet written_ = 0;
  ClassSet written_twice_ = 0;
  bool may_have_failed_ = false;
  SmallVector<Value, 8> early_loads_;
  SmallVector<Value, 8> stores_;
};

}  // namespace

bool carry_in_registers(Context& context) {
  LinearValues linear;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow()))
    if (auto counted = view.as_simple_count(); counted && view.size() <= largest_loop)
      changed |= Carrier(context.module, view, *counted, linear).run();
  return changed;
}

}  // namespace c0n::ir
