// Replaces an inner loop that only counts and adds, or takes bits away, with formulas for what it leaves behind.
// Needs:  form_loops, and reassociate and hoist_invariants to have left each sum as its phi plus one term.
// Leaves: the header, with the final values coming in. The body is unreachable unless the loop might never end.
// Cost:   linear.

#include "ir/edit.h"
#include "ir/opt/loop/bit_loop.h"
#include "ir/opt/loop/linear.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

class ClosedForm {
public:
  ClosedForm(const LoopView& view, LinearValues& linear)
      : view_(view), linear_(linear), function_(view.function), build_(function_) {}

  bool run() {
    if (function_.terminator(view_.loop.header).op != Op::branch || !view_.exits_only_at_header()) return false;
    linear_.start(view_);
    for (Block block : view_.blocks()) {
      for (Value value : function_.instructions(block)) {
        if (function_[value].has_effect() && !has(function_[value].op, OpInfo::terminator)) return false;
        linear_.classify(value);
      }
    }
    auto counted = view_.as_simple_count();
    auto bit_loop = counted ? std::nullopt : BitLoop::of(view_);
    if (counted ? std::abs(counted->counter.step) != 1 : !bit_loop) return false;
    Value bits = bit_loop ? bit_loop->phi() : Value::none;
    for (Value phi : function_.phis(view_.loop.header))
      if (phi != bits && term_of(phi) == Value::none) return false;

    build_.move_before_terminator(view_.loop.preheader);
    auto [count, last_bits] =
        counted ? BitLoop::Outcome{count_of(*counted), Value::none} : bit_loop->outcome(build_, view_.start_of(bits));
    SmallVector<Value, 8> finals;
    for (Value phi : function_.phis(view_.loop.header))
      finals.push_back(phi == bits ? last_bits : final_value(phi, count));
    for (uint32_t number = 0; Value phi : function_.phis(view_.loop.header))
      function_.incoming(phi, view_.loop.preheader) = finals[number++];
    function_[view_.loop.header].few_iterations = true;
    if (counted ? counted->stops_short() : bit_loop->always_ends())
      keep_only_successor(function_, view_.loop.header, exit());
    return true;
  }

private:
  Block exit() const {
    const auto& successors = function_[view_.loop.header].successors;
    return successors[view_.flow.contains(view_.loop, successors[0])];
  }

  // What each iteration adds to the phi or subtracts from it, if that is linear or invariant.
  Value term_of(Value phi) const {
    const Instruction& next = function_[view_.next_of(phi)];
    if (next.type != Type::i32 || (next.op != Op::add && next.op != Op::sub)) return Value::none;
    Value term = next.inputs[0] == phi                         ? next.inputs[1]
                 : next.op == Op::add && next.inputs[1] == phi ? next.inputs[0]
                                                               : Value::none;
    return term != Value::none && (linear_.is_invariant(term) || linear_.is_linear(term)) ? term : Value::none;
  }

  // Modulo 2^32. A loop that goes up to the largest int inclusive then finds its test still true, and runs for ever.
  Value count_of(const CountedLoop& counted) {
    Value first = build_.binary(Op::add, counted.counter.start, counted.addend);
    Value distance =
        counted.rises() ? build_.binary(Op::sub, counted.limit, first) : build_.binary(Op::sub, first, counted.limit);
    return build_.select(is_entered(build_, counted), build_.binary(Op::add, distance, !counted.stops_short()),
                         build_.i32(0));
  }

  Value final_value(Value phi, Value count) {
    Value term = term_of(phi);
    Value total = build_.binary(Op::mul, linear_.first(build_, term), count);
    if (!linear_.is_invariant(term)) {
      Value wide = build_.unary(Op::zero_extend, Type::i64, count);
      Value pairs =
          build_.binary(Op::shift_right_unsigned, build_.binary(Op::mul, wide, build_.binary(Op::add, wide, -1)), 1);
      Value stride = linear_.stride(build_, term);
      total =
          build_.binary(Op::add, total, build_.binary(Op::mul, build_.unary(Op::truncate, Type::i32, pairs), stride));
    }
    return build_.binary(function_[view_.next_of(phi)].op, view_.start_of(phi), total);
  }

  const LoopView& view_;
  LinearValues& linear_;
  Function& function_;
  Builder build_;
};

}  // namespace

bool close_forms(Context& context) {
  LinearValues linear;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) {
    Value test = context.function[view.loop.header].last;
    if (context.function[view.loop.header].few_iterations || !ClosedForm(view, linear).run()) continue;
    context.remark(test, "the loop became a formula");
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
