#include "ir/opt/vector/vector_loop.h"

#include "ir/edit.h"
#include "ir/evaluate.h"
#include "ir/opt/vector/round.h"

namespace c0n::ir {
namespace {

// Iterations of the scalar loop before it tries the vector loop again.
constexpr int64_t stint = 16;
// So that counting in rounds cannot overflow.
constexpr int32_t most_iterations = INT32_MAX - 1023;

int64_t power(int64_t base, uint32_t exponent) {
  uint32_t result = 1;
  while (exponent-- > 0) result *= uint32_t(base);
  return int32_t(result);
}

// Makes a loop around the loop, whose header takes over the first values. Its back edge comes later.
Block make_restart(const LoopView& view) {
  Function& function = view.function;
  Block restart = split_before(function, function[view.loop.preheader].last);
  Builder build(function);
  build.speak_for(function[restart].last);
  build.move_to_end(view.loop.preheader);
  build.jump(restart);
  for (Value phi : function.phis(view.loop.header)) {
    Value first = function.incoming(phi, restart);
    Value again = build.phi(restart, function[phi].type, {&first, 1});
    function[again].flags = function[phi].flags;
    function.incoming(phi, restart) = again;
  }
  return restart;
}

class VectorLoop {
public:
  VectorLoop(const LoopView& view, const VectorPlan& plan)
      : view_(view),
        plan_(plan),
        function_(view.function),
        front_(plan.retries ? make_restart(view) : view.loop.preheader),
        guards_(view, front_),
        build_(guards_.builder()),
        scalars_(view, plan) {
    rounds_.reserve(plan.stages.size());
    for (const VectorStage& stage : plan.stages) rounds_.emplace_back(view, plan, stage, scalars_, build_);
  }

  void emit() {
    Value count = emit_guards();
    SmallVector<Value, 2> counts;
    for (uint32_t number = 0; number < rounds_.size(); ++number) {
      const VectorStage& stage = plan_.stages[number];
      Value whole = stage.masks_tail ? count : build_.binary(Op::bit_and, count, -int64_t(plan_.width(stage)));
      counts.push_back(
          number + 1 == rounds_.size() ? whole : build_.select(rounds_[number].has_conflict(), build_.i32(0), whole));
    }
    done_ = build_.i32(0);
    for (const LaneReduction& reduction : plan_.reductions) totals_.push_back(first_lanes(reduction));
    for (const Generator& generator : plan_.generators) states_.push_back(entering(generator.phi));
    for (Value phi : plan_.delayed) latest_.push_back(build_.unary(Op::splat, lanes_for(phi), entering(phi)));
    for (uint32_t number = 0; number < rounds_.size(); ++number)
      emit_stage(plan_.stages[number], rounds_[number], counts[number]);
    resume_scalar_loop(plan_.stages.back().masks_tail ? build_.binary(Op::min, done_, count) : done_);
  }

private:
  Value carried(Block header, Value first) { return build_.phi(header, build_.type_of(first), {&first, 1}); }
  Value entering(Value phi) const { return function_.incoming(phi, guards_.way_in()); }
  Type lanes_for(Value phi) const { return plan_.vector_type(function_[phi].type); }

  // A load cannot take its value straight from a masked store, which costs a short loop more than it gains.
  uint32_t fewest_iterations() const {
    if (!plan_.stages.back().masks_tail) return plan_.width(plan_.stages.back());
    return plan_.places.empty() ? 4 : 8;
  }

  // Gives the number of iterations that the vector loops may do.
  Value emit_guards() {
    // Most searches end at once.
    if (plan_.ends_early) {
      has_searched_ = carried(front_, build_.i32(0));
      guards_.require(Condition::ne, has_searched_, build_.i32(0));
    }
    Value count = build_.i32(most_iterations);
    if (auto counted = plan_.counted) {
      counted->counter.start = entering(counted->counter.phi);
      count = build_.binary(Op::add, build_.unary(Op::truncate, Type::i32, guards_.require_count(*counted)), 1);
      guards_.require(Condition::ult, build_.binary(Op::sub, count, fewest_iterations()), build_.i32(most_iterations));
    }
    for (const Induction& counter : plan_.counters) scalars_.set(counter.phi, entering(counter.phi));
    for (Value phi : plan_.held) scalars_.set(phi, entering(phi));
    rounds_.back().compute_invariants(guards_.otherwise());
    guards_.require(Condition::eq, rounds_.back().has_conflict(), build_.i32(0));
    return count;
  }

  void emit_stage(const VectorStage& stage, Round& round, Value count) {
    Block header = function_.add_block();
    Block body = function_.add_block();
    Block after = function_.add_block();
    function_[header].few_iterations = &round != rounds_.data();
    done_ = carried(header, done_);
    function_[done_].flags |= Instruction::non_negative;
    for (Value& total : totals_) total = carried(header, total);
    for (Value& state : states_) state = carried(header, state);
    for (Value& lanes : latest_) lanes = carried(header, lanes);
    build_.jump(header);
    build_.move_to_end(header);
    build_.branch(Condition::lt, done_, count, body, after);

    build_.move_to_end(body);
    for (const Induction& counter : plan_.counters) scalars_.set(counter.phi, counter_after(counter, done_));
    for (const LaneReduction& reduction : plan_.reductions)
      for (uint32_t part = 0; part < stage.parts; ++part) round.part(part).set(reduction.phi, identity(reduction));
    for (uint32_t number = 0; number < states_.size(); ++number)
      for (uint32_t part = 0; part < stage.parts; ++part)
        round.part(part).set(plan_.generators[number].phi,
                             generated_lanes(plan_.generators[number], states_[number], part));
    for (uint32_t number = 0; number < latest_.size(); ++number)
      round.part(0).set(plan_.delayed[number], latest_[number]);
    round.emit(build_.binary(Op::sub, count, done_), after);
    for (uint32_t number = 0; number < latest_.size(); ++number) {
      Value lanes = round.part(stage.parts - 1)[view_.next_of(plan_.delayed[number])];
      function_.add_operand(latest_[number], lanes);
    }
    for (uint32_t number = 0; number < states_.size(); ++number) {
      Generator all = plan_.generators[number].repeated(plan_.width(stage));
      Value next = build_.binary(Op::add, build_.binary(Op::mul, states_[number], all.factor), all.addend);
      function_.add_operand(states_[number], build_.binary(Op::bit_and, next, all.mask));
    }
    for (uint32_t number = 0; number < totals_.size(); ++number)
      function_.add_operand(totals_[number], next_total(stage, round, plan_.reductions[number], totals_[number]));
    function_.add_operand(done_, build_.binary(Op::add, done_, plan_.width(stage)));
    build_.jump(header);
    build_.move_to_end(after);
  }

  Value counter_after(const Induction& counter, Value iterations) {
    return build_.binary(Op::add, entering(counter.phi), build_.binary(Op::mul, iterations, counter.step));
  }

  // Each lane's value is asked for by the number of its iteration.
  template <class LaneValue>
  Value constant_lanes(Type type, LaneValue of_lane) {
    SmallVector<Value, 16> lanes;
    for (uint32_t lane = 0; lane < plan_.lanes; ++lane)
      lanes.push_back(build_.constant(lane_type(type), of_lane(plan_.lane_of(lane))));
    return build_.emit({.op = Op::vector, .type = type}, lanes);
  }

  Value generated_lanes(const Generator& generator, Value state, uint32_t part) {
    Type type = vector_of(Type::i32, plan_.lanes);
    auto each = [&](uint32_t Generator::* number) {
      return constant_lanes(type, [&](uint32_t lane) { return generator.repeated(part * plan_.lanes + lane).*number; });
    };
    Value lanes = build_.binary(Op::mul, build_.unary(Op::splat, type, state), each(&Generator::factor));
    lanes = build_.binary(Op::add, lanes, each(&Generator::addend));
    return generator.mask == UINT32_MAX ? lanes : build_.binary(Op::bit_and, lanes, each(&Generator::mask));
  }

  Value identity(const LaneReduction& reduction) {
    return build_.uniform(lanes_for(reduction.phi), *identity_of(reduction.op, function_[reduction.phi].type));
  }

  // With a factor, the start stands for the iteration just before the first, which is the last lane's place.
  Value first_lanes(const LaneReduction& reduction) {
    if (reduction.factor == 1) return identity(reduction);
    return only_last_lane(build_.unary(Op::splat, lanes_for(reduction.phi), entering(reduction.phi)));
  }

  Value only_last_lane(Value lanes) {
    auto is_last = [&](uint32_t lane) { return lane + 1 == plan_.lanes ? -1 : 0; };
    return build_.binary(Op::bit_and, lanes, constant_lanes(build_.type_of(lanes), is_last));
  }

  Value reduce(Op op, Value lanes) {
    return build_.emit({.op = Op::reduce,
                        .type = lane_type(build_.type_of(lanes)),
                        .inputs = Builder::inputs(lanes),
                        .subject = uint32_t(op)});
  }

  // The parts are joined first, so that only one step waits for the round before.
  Value next_total(const VectorStage& stage, Round& round, const LaneReduction& reduction, Value total) {
    auto append = [&](Value earlier, Value later, uint32_t iterations) {
      if (reduction.factor != 1) earlier = build_.binary(Op::mul, earlier, power(reduction.factor, iterations));
      return round.part(0).combine(reduction.op, earlier, later);
    };
    Value terms = Value::none;
    for (uint32_t part = 0; part < stage.parts; ++part) {
      Widener& lanes = round.part(part);
      Value term = lanes.select(round.busy_lanes(part), lanes[view_.next_of(reduction.phi)], identity(reduction));
      terms = part == 0 ? term : append(terms, term, plan_.lanes);
    }
    // The product has the sum of all four bytes in its highest.
    if (plan_.packs_bytes)
      terms = build_.binary(Op::shift_right_unsigned, build_.binary(Op::mul, terms, one_in_each_byte), 24);
    return append(total, terms, plan_.width(stage));
  }

  Value final_value(const LaneReduction& reduction, Value total) {
    if (reduction.factor != 1) {
      auto weight = [&](uint32_t lane) { return power(reduction.factor, plan_.lanes - 1 - lane); };
      total = build_.binary(Op::mul, total, constant_lanes(build_.type_of(total), weight));
    }
    Value all = reduce(reduction.op, total);
    return reduction.factor == 1 ? build_.binary(reduction.op, entering(reduction.phi), all) : all;
  }

  void resume_scalar_loop(Value done) {
    Block way_in = guards_.way_in();
    if (plan_.retries)
      for (Value phi : function_.phis(view_.loop.header)) function_.add_operand(entering(phi), view_.next_of(phi));
    auto resume = [&](Value phi, Value value) {
      Value operands[] = {value, entering(phi)};
      Value merged = build_.phi(way_in, function_[phi].type, operands);
      function_.incoming(phi, way_in) = merged;
    };
    for (const Induction& counter : plan_.counters) resume(counter.phi, counter_after(counter, done));
    for (uint32_t number = 0; number < totals_.size(); ++number)
      resume(plan_.reductions[number].phi, final_value(plan_.reductions[number], totals_[number]));
    for (uint32_t number = 0; number < states_.size(); ++number) resume(plan_.generators[number].phi, states_[number]);
    for (uint32_t number = 0; number < latest_.size(); ++number)
      resume(plan_.delayed[number], reduce(Op::add, only_last_lane(latest_[number])));
    build_.jump(way_in);
    build_.move_to_end(guards_.otherwise());
    build_.jump(way_in);
    if (plan_.retries) return hand_back();
    function_[view_.loop.header].few_iterations = true;
  }

  void hand_back() {
    const Induction& counter = plan_.counters[0];
    build_.move_before_terminator(guards_.way_in());
    Value stop = build_.binary(Op::add, entering(counter.phi), stint * counter.step);
    if (plan_.ends_early) function_.add_operand(has_searched_, build_.i32(1));
    Value next = view_.next_of(counter.phi);
    Instruction& test = function_[function_[view_.loop.latch].last];
    test.op = Op::branch;
    test.condition = Condition::ne;
    test.inputs = Builder::inputs(next, stop);
    function_.add_edge(view_.loop.latch, front_);
  }

  const LoopView& view_;
  const VectorPlan& plan_;
  Function& function_;
  Block front_;
  Guards guards_;
  Builder& build_;
  FirstLane scalars_;
  std::vector<Round> rounds_;
  Value done_ = Value::none;
  SmallVector<Value, 4> totals_;
  SmallVector<Value, 2> states_;  // of the generators, at the start of a round
  SmallVector<Value, 2> latest_;  // for each delayed phi, lanes of which the last has its value
  Value has_searched_ = Value::none;
};

}  // namespace

void emit_vector_loop(const LoopView& view, const VectorPlan& plan) { VectorLoop(view, plan).emit(); }

}  // namespace c0n::ir
