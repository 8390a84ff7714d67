// Moves what does not change in a loop to the front of it, and as far out as it stays invariant.
// Needs:  form_loops.
// Leaves: a spare load in front of an inner loop that reads and writes one place, which lets `simplify` keep that place
//         in a register.
// Cost:   linear, times the depth of the nest.

#include <algorithm>

#include "ir/access.h"
#include "ir/analysis/non_null.h"
#include "ir/analysis/side_effects.h"
#include "ir/fold.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr int furthest_move = 8;  // in loops

class Hoister {
public:
  explicit Hoister(Context& context)
      : module_(context.module), function_(context.function), flow_(context.flow()), non_null_(function_, flow_) {}

  bool run() {
    for (Block block : flow_.nested_order()) {
      if (flow_.loop_of(block) == LoopId::none || function_[block].cold) continue;
      // Until something in a header may fail, all of it runs whenever the loop is entered.
      bool certain = flow_.is_header(block);
      for (Value value : function_.instructions(block)) {
        if (has(function_[value].op, OpInfo::opener | OpInfo::terminator)) continue;
        if (!hoist(value, certain) && function_[value].has_effect()) certain = false;
      }
    }
    return changed_;
  }

private:
  bool hoist(Value value, bool certain) {
    Block destination = Block::none;
    LoopId id = flow_.loop_of(function_[value].block);
    for (int step = 0; id != LoopId::none && step < furthest_move; id = flow_[id].parent, ++step) {
      const Loop& loop = flow_[id];
      if (!loop.is_canonical() || !has_invariant_operands(loop, value) ||
          !is_safe_before(loop, value, certain && step == 0))
        break;
      if (is_overwritten_in(id, value)) {
        if (function_[value].op == Op::load && loop.innermost) prime(loop, value);
        break;
      }
      destination = loop.preheader;
    }
    if (destination == Block::none) return false;
    function_.move_before(value, function_[destination].last);
    non_null_.learn_from(value);
    return changed_ = true;
  }

  bool is_overwritten_in(LoopId loop, Value value) {
    ClassSet reads = effects_of(module_, function_[value]).reads;
    if (reads != 0 && writes_.empty()) writes_ = loop_writes(module_, function_, flow_);
    return reads != 0 && (reads & writes_[loop]) != 0;
  }

  bool has_invariant_operands(const Loop& loop, Value value) const {
    auto operands = function_.operands(value);
    return std::ranges::none_of(operands,
                                [&](Value operand) { return flow_.contains(loop, function_[operand].block); });
  }

  bool is_safe_before(const Loop& loop, Value value, bool certain) {
    const Instruction& instruction = function_[value];
    switch (instruction.op) {
      case Op::load:
        return instruction.memory_class() != MemoryClass::runtime &&
               (certain || non_null_.can_load(instruction, loop.preheader));
      case Op::check:
      case Op::check_divide: return certain;
      case Op::call:
        return certain && instruction.type != Type::ptr && effects_of(module_, instruction).changes_nothing();
      case Op::pin:
        if (!loop.innermost) return false;
        if (std::exchange(pinned_loop_, &loop) != &loop) may_move_pins_ = !tests_function_values(loop);
        return may_move_pins_;
      default: return can_speculate(function_, instruction) || (certain && has(instruction.op, OpInfo::guarded));
    }
  }

  // If not, the test that a pin relies on lies outside the loop.
  bool tests_function_values(const Loop& loop) const {
    for (Block block : flow_.blocks(loop)) {
      const Instruction& test = function_.terminator(block);
      if (test.op == Op::branch && function_[test.inputs[0]].type == Type::ptr &&
          !function_.is_constant(test.inputs[1]))
        return true;
    }
    return false;
  }

  void prime(const Loop& loop, Value load) {
    if (primed_loop_ != &loop) collect_stores(loop);
    Instruction wanted = function_[load];
    for (uint32_t number = 0; number < stores_.size(); ++number) {
      if (!same_place(function_[stores_[number]], wanted)) continue;
      function_.insert(function_.create(wanted), loop.preheader, function_[loop.preheader].last);
      stores_.swap_remove(number);
      changed_ = true;
      return;
    }
  }

  void collect_stores(const Loop& loop) {
    constexpr uint32_t most_stores = 32;
    primed_loop_ = &loop;
    stores_.clear();
    for (Block block : flow_.blocks(loop))
      for (Value value : function_.instructions(block))
        if (function_[value].op == Op::store && stores_.size() < most_stores) stores_.push_back(value);
  }

  const Module& module_;
  Function& function_;
  const ControlFlow& flow_;
  NonNull non_null_;
  Table<LoopId, ClassSet> writes_;  // found when first needed, which in a later run it seldom is
  const Loop* pinned_loop_ = nullptr;
  bool may_move_pins_ = false;  // out of that loop
  const Loop* primed_loop_ = nullptr;
  SmallVector<Value, 8> stores_;
  bool changed_ = false;
};

}  // namespace

bool hoist_invariants(Context& context) { return Hoister(context).run(); }

}  // namespace c0n::ir
