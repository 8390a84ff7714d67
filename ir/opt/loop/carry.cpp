// Keeps in registers what one iteration of an inner loop hands to the next through memory. A load of the element that
// the previous iteration may have stored becomes a phi, and a store to a fixed place that the loop never reads waits
// until the loop is over.
// Needs:  form_loops, and `simplify` after hoist_invariants to have removed the loads of such fixed places.
// Leaves: loops that are no longer in form.
// Cost:   linear.

#include <algorithm>

#include "ir/analysis/side_effects.h"
#include "ir/edit.h"

#include "ir/access.h"
#include "ir/opt/loop/contents.h"
#include "ir/opt/loop/linear.h"
#include "ir/opt/passes.h"
#include "runtime/abi.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_carrying_loop = 200;

class Carrier {
public:
  Carrier(const Module& module, const LoopView& view, LinearValues& linear)
      : module_(module), view_(view), linear_(linear), function_(view.function), build_(function_) {}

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
        if (is_access && view_.is_invariant(instruction.inputs[0]) && is_plain_access(function_, instruction) &&
            !(effects.reads & written_))
          (instruction.op == Op::load ? early_loads_ : stores_).push_back(value);
      }
    }
    bool changed = false;
    for (Value load : early_loads_) changed |= forward(load);
    auto counted = view_.as_simple_count();
    for (Value store : stores_) {
      Instruction access = function_[store];
      if (counted && !(class_set(access.memory_class()) & (read_ | written_twice_)) &&
          view_.is_invariant(access.inputs[1]) && access.block != view_.loop.header &&
          view_.runs_every_iteration(access.block))
        changed |= postpone(*counted, store);
    }
    return changed;
  }

private:
  // How many elements the access lies past the place that the load reads in the next iteration.
  std::optional<int32_t> distance_from_next(const Instruction& access, const Instruction& load, int32_t stride) const {
    auto difference = constant_difference(function_, access.inputs[1], load.inputs[1]);
    return difference ? std::optional(int32_t(uint32_t(*difference) - uint32_t(stride))) : std::nullopt;
  }

  // What the load will find in the next iteration, if this one leaves it in a register.
  Value next_contents(const Instruction& load, int32_t stride) const {
    PlaceContents contents(view_);
    for (Block block : view_.blocks()) {
      Value held = block == view_.loop.header ? Value::none : contents.at_start(block, true);
      for (Value value : function_.instructions(block)) {
        const Instruction& access = function_[value];
        bool is_alike = (access.op == Op::load || access.op == Op::store) && access.subject == load.subject &&
                        function_[access.inputs[0]].op != Op::address;
        auto distance = is_alike ? distance_from_next(access, load, stride) : std::nullopt;
        if (distance == 0 && access.inputs[0] == load.inputs[0]) {
          held = access.op == Op::load ? value : function_.resolve(access.inputs[2]);
        } else if (distance.value_or(0) == 0 && (effects_of(module_, access).writes & class_set(load.memory_class()))) {
          held = Value::none;
        }
      }
      contents.leave_block(held);
    }
    return contents.at_end(view_.loop.latch);
  }

  bool forward(Value value) {
    Instruction load = function_[value];
    int32_t stride = linear_.constant_stride(load.inputs[1]).value_or(0);
    // Loads that only overlap are left for the vectorizer.
    auto feeds_it = [&](Value store) {
      const Instruction& access = function_[store];
      return access.inputs[0] == load.inputs[0] && access.subject == load.subject &&
             distance_from_next(access, load, stride) == 0;
    };
    if (stride == 0 || uint32_t(load.offset) + 8 > abi::null_guard || std::ranges::none_of(stores_, feeds_it))
      return false;
    Value next = next_contents(load, stride);
    if (next == Value::none) return false;

    // The first element may not exist, and then it is not used.
    build_.move_before_terminator(view_.loop.preheader);
    Place place = place_of(load);
    Value index = linear_.first(build_, place.index);
    Value exists = build_.compare(Condition::ult, index, build_.length(place.base));
    place.index = build_.select(exists, index, build_.i32(0));
    place.base = build_.select(exists, place.base, build_.zeros());
    function_.replace(value, new_phi(build_.load(load.type, place), next));
    return true;
  }

  bool postpone(const CountedLoop& counted, Value store) {
    Value stored = function_.resolve(function_[store].inputs[2]);
    Value last = view_.is_invariant(stored) ? stored : Value::none;
    for (Value phi : function_.phis(view_.loop.header))
      if (view_.next_of(phi) == stored) last = phi;
    if (last == Value::none) return false;

    // Storing after no iteration at all could fault, or race with another thread.
    const auto& ways = function_[view_.loop.header].successors;
    Block after = function_.split_edge(view_.loop.header, ways[ways[0] == counted.body]);
    Block rest = split_before(function_, function_[after].last);
    Block storing = function_.add_block();
    build_.speak_for(store);
    build_.move_to_end(after);
    build_.branch(is_entered(build_, counted), storing, rest);
    build_.move_to_end(storing);
    build_.store(place_of(function_[store]), last);
    build_.jump(rest);
    function_.remove(store);
    return true;
  }

  Value new_phi(Value first, Value next) {
    bool preheader_first = function_[view_.loop.header].predecessors[0] == view_.loop.preheader;
    Value operands[] = {preheader_first ? first : next, preheader_first ? next : first};
    return build_.phi(view_.loop.header, function_[first].type, operands);
  }

  const Module& module_;
  const LoopView& view_;
  LinearValues& linear_;
  Function& function_;
  Builder build_;
  ClassSet read_ = 0;
  ClassSet written_ = 0;
  ClassSet written_twice_ = 0;
  SmallVector<Value, 8> early_loads_;  // ahead of every store of their class
  SmallVector<Value, 8> stores_;
};

}  // namespace

bool carry_in_registers(Context& context) {
  LinearValues linear;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow()))
    if (view.size() <= largest_carrying_loop) changed |= Carrier(context.module, view, linear).run();
  return changed;
}

}  // namespace c0n::ir
