// Puts a vector loop in front of an inner loop that has no checks left. The loop as it was then does the iterations
// that fill no vector, or all of them if a test in front finds that two accesses lie too close together.
// Needs:  form_loops, and version_loops to have removed the checks.
// Leaves: splats inside the vector loop, for hoist_invariants.
// Cost:   linear, with a bounded number of pairs of accesses per loop.

#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/opt/loop/widen.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// Two accesses, the earlier in the body first, of which only run time knows whether they are far enough apart.
using Doubt = std::pair<Value, Value>;

// A vector loop does the earlier access for all lanes before the later one for any. That is wrong just if the later
// one lies ahead by less than a vector. Two arrays are one and the same or apart, so only the indices matter.
const char* find_doubts(const Function& function, const VectorPlan& plan, std::vector<Doubt>& doubts) {
  constexpr size_t most_doubts = 12;
  for (size_t later = 0; later < plan.accesses.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      const Instruction& one = function[plan.accesses[earlier]];
      const Instruction& other = function[plan.accesses[later]];
      if (one.subject != other.subject || (one.op == Op::load && other.op == Op::load)) continue;
      Sum a = as_sum(function, one.inputs[1]);
      Sum b = as_sum(function, other.inputs[1]);
      if (a.base == b.base && uint32_t((b.addend - a.addend) * plan.direction - 1) >= plan.lanes - 1) continue;
      if (a.base == b.base && one.inputs[0] == other.inputs[0])
        return "an iteration uses an element that a near one changes";
      doubts.emplace_back(plan.accesses[earlier], plan.accesses[later]);
    }
  }
  return doubts.size() <= most_doubts ? nullptr : "too many of its arrays might overlap";
}

int64_t power(int64_t base, uint32_t exponent) {
  uint32_t result = 1;
  while (exponent-- > 0) result *= uint32_t(base);
  return int32_t(result);
}

class VectorLoop {
public:
  VectorLoop(const LoopView& view, const VectorPlan& plan, const LinearValues& linear, Widener& widener)
      : view_(view),
        plan_(plan),
        linear_(linear),
        widener_(widener),
        function_(view.function),
        guards_(view),
        build_(guards_.builder()) {}

  void emit(std::span<const Doubt> doubts) {
    widener_.start(view_, plan_.lanes, build_);
    Value count = emit_guards(doubts);
    for (Value access : plan_.accesses) places_.push_back(lowest_place(access, count));

    Block header = function_.add_block();
    Block body = function_.add_block();
    Block after = function_.add_block();
    bool ascends = plan_.direction > 0;
    Value position = carried(header, ascends ? build_.i32(0) : count);
    function_[position].flags |= Instruction::non_negative;
    SmallVector<Value, 4> counters;
    SmallVector<Value, 4> totals;
    for (const Induction& counter : plan_.counters) counters.push_back(carried(header, first_lanes(counter)));
    for (const LaneReduction& reduction : plan_.reductions) totals.push_back(carried(header, first_lanes(reduction)));
    build_.jump(header);
    build_.move_to_end(header);
    build_.branch(ascends ? Condition::lt : Condition::gt, position, ascends ? count : build_.i32(0), body, after);

    build_.move_to_end(body);
    emit_body(position, counters, totals);
    build_.jump(header);
    build_.move_to_end(after);
    resume_scalar_loop(count, totals);
  }

private:
  Value carried(Block header, Value first) { return build_.phi(header, build_.type_of(first), {&first, 1}); }

  // Gives the number of iterations that fill whole vectors.
  Value emit_guards(std::span<const Doubt> doubts) {
    Value last = guards_.require_count(plan_.counted);
    guards_.require(Condition::ult, build_.binary(Op::sub, last, plan_.lanes - 1), build_.i64(INT32_MAX - plan_.lanes));
    // Every lane loads, whether or not its iteration would have.
    for (Value access : plan_.accesses) {
      if (view_.runs_every_iteration(function_[access].block)) continue;
      Value start = build_.unary(Op::zero_extend, Type::i64, first_index(access));
      Value length = build_.unary(Op::zero_extend, Type::i64, build_.length(function_[access].inputs[0]));
      guards_.require(Condition::lt, plan_.direction > 0 ? build_.binary(Op::add, start, last) : start, length);
      if (plan_.direction < 0) guards_.require(Condition::ge, start, last);
    }
    for (auto [earlier, later] : doubts) {
      if (plan_.direction < 0) std::swap(earlier, later);
      Value behind = first_index(earlier);
      Value gap = build_.binary(Op::sub, build_.binary(Op::sub, first_index(later), behind), 1);
      Value too_near = build_.compare(Condition::ult, gap, build_.i32(plan_.lanes - 1));
      Value same_array = build_.compare(Condition::eq, function_[earlier].inputs[0], function_[later].inputs[0]);
      guards_.require(Condition::eq, build_.binary(Op::bit_and, too_near, same_array), build_.i32(0));
    }
    Value count = build_.binary(Op::add, build_.unary(Op::truncate, Type::i32, last), 1);
    return build_.binary(Op::bit_and, count, -int64_t(plan_.lanes));
  }

  Value first_index(Value access) { return linear_.first(build_, function_[access].inputs[1]); }

  // The lowest element that an access reaches in the vector loop. Neighbours share a base.
  Place lowest_place(Value access, Value count) {
    constexpr int64_t nearby = 1024;
    Place place = place_of(function_[access]);
    Sum index = as_sum(function_, place.index);
    for (size_t number = 0; number < places_.size(); ++number) {
      const Instruction& earlier = function_[plan_.accesses[number]];
      Sum other = as_sum(function_, earlier.inputs[1]);
      if (earlier.inputs[0] != place.base || other.base != index.base || std::abs(index.addend - other.addend) > nearby)
        continue;
      place.base = places_[number].base;
      place.offset = places_[number].offset + int32_t((index.addend - other.addend) * place.scale);
      return place;
    }
    Value lowest = first_index(access);
    if (plan_.direction < 0) lowest = build_.binary(Op::add, build_.binary(Op::sub, lowest, count), 1);
    place.base = build_.address({place.base, lowest, place.scale});
    if (plan_.direction < 0) place.offset = -int32_t(plan_.lanes * place.scale);
    return place;
  }

  // Each lane's value is asked for by the number of its iteration.
  template <class LaneValue>
  Value constant_lanes(Type type, LaneValue of_lane) {
    SmallVector<Value, 16> lanes;
    for (uint32_t lane = 0; lane < plan_.lanes; ++lane)
      lanes.push_back(build_.constant(lane_type(type), of_lane(plan_.direction > 0 ? lane : plan_.lanes - 1 - lane)));
    return build_.emit({.op = Op::vector, .type = type}, lanes);
  }

  Value first_lanes(const Induction& counter) {
    Type type = widener_.type_of(counter.phi);
    Value steps = constant_lanes(type, [&](uint32_t lane) { return lane * counter.step; });
    return build_.binary(Op::add, build_.unary(Op::splat, type, counter.start), steps);
  }

  Value identity(const LaneReduction& reduction) {
    return build_.uniform(widener_.type_of(reduction.phi), *identity_of(reduction.op, function_[reduction.phi].type));
  }

  // With a factor, the start stands for the iteration just before the first, which is the last lane's place.
  Value first_lanes(const LaneReduction& reduction) {
    if (reduction.factor == 1) return identity(reduction);
    Type type = widener_.type_of(reduction.phi);
    Value last_lane = constant_lanes(type, [&](uint32_t lane) { return lane + 1 == plan_.lanes ? -1 : 0; });
    return build_.binary(Op::bit_and, widener_[entering(reduction.phi)], last_lane);
  }

  Value entering(Value phi) const { return function_.incoming(phi, guards_.way_in()); }

  void emit_body(Value position, std::span<const Value> counters, std::span<const Value> totals) {
    for (size_t number = 0; number < counters.size(); ++number)
      widener_.set(plan_.counters[number].phi, counters[number]);
    for (const LaneReduction& reduction : plan_.reductions) widener_.set(reduction.phi, identity(reduction));
    size_t accesses = 0;
    for (Block block : view_.blocks()) {
      widener_.enter(block);
      for (Value value : function_.instructions(block)) {
        Op op = function_[value].op;
        if (op == Op::phi && block == view_.loop.header) continue;
        if (op != Op::phi) build_.speak_for(value);
        if (op == Op::load || op == Op::store) {
          places_[accesses].index = position;
          widener_.widen_access(value, places_[accesses++]);
        } else {
          widener_.widen(value);
        }
      }
    }

    for (size_t number = 0; number < totals.size(); ++number) {
      const LaneReduction& reduction = plan_.reductions[number];
      Value total = totals[number];
      if (reduction.factor != 1) total = build_.binary(Op::mul, total, power(reduction.factor, plan_.lanes));
      function_.add_operand(totals[number],
                            widener_.combine(reduction.op, total, widener_[view_.next_of(reduction.phi)]));
    }
    for (size_t number = 0; number < counters.size(); ++number)
      function_.add_operand(counters[number],
                            build_.binary(Op::add, counters[number], plan_.counters[number].step * plan_.lanes));
    function_.add_operand(position, build_.binary(Op::add, position, int64_t(plan_.lanes) * plan_.direction));
  }

  Value final_value(const LaneReduction& reduction, Value total) {
    if (reduction.factor != 1) {
      auto weight = [&](uint32_t lane) { return power(reduction.factor, plan_.lanes - 1 - lane); };
      total = build_.binary(Op::mul, total, constant_lanes(build_.type_of(total), weight));
    }
    Value all = build_.emit({.op = Op::reduce,
                             .type = function_[reduction.phi].type,
                             .inputs = Builder::inputs(total),
                             .subject = uint32_t(reduction.op)});
    return reduction.factor == 1 ? build_.binary(reduction.op, entering(reduction.phi), all) : all;
  }

  void resume_scalar_loop(Value done, std::span<const Value> totals) {
    Block way_in = guards_.way_in();
    auto resume = [&](Value phi, Value value) {
      Value operands[] = {value, entering(phi)};
      Value merged = build_.phi(way_in, function_[phi].type, operands);
      function_.incoming(phi, way_in) = merged;
    };
    for (const Induction& counter : plan_.counters) {
      Value steps = function_[counter.phi].type == Type::i32 ? done : build_.unary(Op::zero_extend, Type::i64, done);
      resume(counter.phi, build_.binary(Op::add, counter.start, build_.binary(Op::mul, steps, counter.step)));
    }
    for (size_t number = 0; number < totals.size(); ++number)
      resume(plan_.reductions[number].phi, final_value(plan_.reductions[number], totals[number]));
    build_.jump(way_in);
    build_.move_to_end(guards_.otherwise());
    build_.jump(way_in);
    function_[view_.loop.header].few_iterations = true;
  }

  const LoopView& view_;
  const VectorPlan& plan_;
  const LinearValues& linear_;
  Widener& widener_;
  Function& function_;
  Guards guards_;
  Builder& build_;
  std::vector<Place> places_;
};

}  // namespace

bool vectorize_loops(Context& context) {
  uint32_t vector_bytes = context.program.target.vector_bytes;
  if (vector_bytes == 0) return false;
  Function& function = context.function;
  LinearValues linear;
  VectorPlanner planner(linear, vector_bytes);
  Widener widener(function, planner);
  VectorPlan plan{};
  std::vector<Doubt> doubts;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(function, context.flow())) {
    doubts.clear();
    const char* reason = planner.plan(view, plan);
    if (!reason) reason = find_doubts(function, plan, doubts);
    context.remark(function[view.loop.header].last,
                   reason ? "the loop was not vectorized: " : "the loop was vectorized", reason ? reason : "");
    if (reason) continue;
    VectorLoop(view, plan, linear, widener).emit(doubts);
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
