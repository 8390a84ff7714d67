// Hands a loop that only fills or copies chars or bools to memset or memmove when it runs for long. The vectorizer
// gives each byte a lane of four, so it is no match for them. Needs:  form_loops, and version_loops to have taken the
// checks out. Leaves: a test and a call in front of the loop, which after the call has nothing left to do. Cost:
// linear.

#include "ir/opt/escape.h"
#include "ir/opt/loop/linear.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr int64_t shortest_byte_run = 64;

class ByteRun {
public:
  ByteRun(const LoopView& view, LinearValues& linear) : view_(view), linear_(linear), function_(view.function) {}

  bool match() {
    if (view_.loop.size != 2) return false;
    for (Value value : function_.instructions(view_.loop.latch))
      if (function_[value].op == Op::store && function_[value].has_flag(Instruction::byte)) store_ = value;
    if (store_ == Value::none || !(counted_ = view_.as_simple_count())) return false;
    if (Value stored = function_[store_].inputs[2]; !view_.is_invariant(stored)) load_ = stored;

    linear_.start(view_);
    for (Block block : view_.blocks()) {
      for (Value value : function_.instructions(block)) {
        linear_.classify(value);
        const bool is_expected = value == store_ || value == load_ || value == function_[block].last;
        if (!is_expected && !linear_.constant_stride(value)) return false;
      }
    }
    step_ = step_of(store_);
    return std::abs(step_) == 1 &&
           (load_ == Value::none || (function_[load_].op == Op::load && step_of(load_) == step_));
  }

  void add_call(const RuntimeFunctions& runtime) {
    Guards guards(view_);
    Builder& build = guards.builder();
    const Value last = guards.require_count(*counted_);
    guards.require(Condition::ge, last, build.i64(shortest_byte_run - 1));
    const Value length = build.binary(Op::add, last, 1);
    const Value count = build.unary(Op::truncate, Type::i32, length);
    const Value to = lowest_address(build, store_, count);
    const Value from = load_ == Value::none ? function_[store_].inputs[2] : lowest_address(build, load_, count);
    if (load_ != Value::none) {
      // A loop that writes just ahead of where it reads repeats a pattern.
      auto bits_of = [&](Value address) { return build.unary(Op::bitcast, Type::i64, address); };
      const Value to_bits = bits_of(to), from_bits = bits_of(from);
      const Value lead =
          step_ > 0 ? build.binary(Op::sub, to_bits, from_bits) : build.binary(Op::sub, from_bits, to_bits);
      guards.require(Condition::uge, lead, length);
    }
    function_[build.block()].cold = true;  // so that only this way pays for the registers that a call takes
    build.call(load_ == Value::none ? runtime.fill_bytes : runtime.move_bytes, Type::ptr, std::array{to, from, length});
    resume_loop(guards, count);
  }

private:
  // 0 unless the access goes through the bytes of one array. One that fits on the stack must not seem to escape.
  int32_t step_of(Value value) const {
    const Instruction& access = function_[value];
    const bool is_plain = access.has_flag(Instruction::byte) && access.scale == 1 && access.block == view_.loop.latch &&
                          view_.is_invariant(access.inputs[0]) && !small_object_size(function_, access.inputs[0]);
    return is_plain ? linear_.constant_stride(access.inputs[1]).value_or(0) : 0;
  }

  Value lowest_address(Builder& build, Value access, Value count) const {
    Place place = place_of(function_[access]);
    place.index = linear_.first(build, place.index);
    if (step_ < 0) place.index = build.binary(Op::sub, place.index, build.binary(Op::sub, count, 1));
    return build.address(place);
  }

  void resume_loop(Guards& guards, Value count) {
    Builder& build = guards.builder();
    for (Value phi : function_.phis(view_.loop.header)) {
      const Value start = function_.incoming(phi, guards.way_in());
      const Value end = build.binary(Op::add, start, build.binary(Op::mul, count, *linear_.constant_stride(phi)));
      const Value either = build.phi(guards.way_in(), Type::i32, std::array{end, start});
      function_.incoming(phi, guards.way_in()) = either;
    }
    build.jump(guards.way_in());
    build.move_to_end(guards.otherwise());
    build.jump(guards.way_in());
  }

  const LoopView& view_;
  LinearValues& linear_;
  Function& function_;
  std::optional<CountedLoop> counted_;
  Value store_ = Value::none;
  Value load_ = Value::none;
  int32_t step_ = 0;
};

}  // namespace

bool call_for_byte_runs(Context& context) {
  LinearValues linear;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) {
    ByteRun run(view, linear);
    if (!context.is_hot(view.loop) || context.function[view.loop.header].few_iterations || !run.match()) continue;
    context.remark(context.function[view.loop.header].last, "a long run of the loop is one call");
    run.add_call(context.program.runtime);
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
