#include "ir/opt/vector/round.h"

#include "ir/opt/vector/shuffle.h"

#include "ir/fold.h"

namespace c0n::ir {
namespace {

// A lane may be running an iteration that the plain loop never reaches, and its inner loop may never end.
constexpr int32_t most_inner_iterations = 1 << 20;

}  // namespace

Round::Round(const LoopView& view, const VectorPlan& plan, const VectorStage& stage, FirstLane& scalars, Builder& build)
    : view_(view), plan_(plan), stage_(stage), scalars_(scalars), function_(view.function), build_(build) {
  parts_.reserve(stage.parts);
  for (uint32_t number = 0; number < stage.parts; ++number) {
    Part& part = parts_.emplace_back(view, plan, scalars, build, number);
    part.blocks.resize(plan.rows.size());
    part.pending.resize(plan.places.size());
  }
}

void Round::compute_invariants(Block otherwise) {
  give_up_ = otherwise;
  for (Block block : view_.blocks())
    for (Value value : function_.instructions(block))
      if (plan_[value].shape.form == Shape::invariant && !has(function_[value].op, OpInfo::opener | OpInfo::terminator))
        emit_scalar(value, false);
  for (Value value : plan_.assumed_bytes)
    require(Condition::eq, build_.unary(Op::sign_extend_byte, Type::i32, scalars_[value]), scalars_[value]);
  // A change is found by comparing, which cannot tell the two zeros apart.
  for (Value phi : plan_.held)
    if (function_[phi].type == Type::f64) require(Condition::ne, scalars_[phi], build_.f64(0));
}

void Round::emit(Value left, Block give_up) {
  give_up_ = give_up;
  uint32_t width = plan_.width(stage_);
  last_iteration_ = build_.i32(width - 1);
  for (Part& part : parts_) part.number_lanes();
  if (stage_.masks_tail) {
    last_iteration_ = build_.binary(Op::add, build_.binary(Op::min, left, width), -1);
    Value lanes_left = build_.unary(Op::splat, parts_[0].mask_type(), left);
    for (Part& part : parts_) part.busy = build_.compare(Condition::gt, lanes_left, part.iteration_numbers());
  }
  preload();
  emit_blocks(view_.blocks(), nullptr);
  for (Value phi : plan_.held) {
    auto changed = [&](Part& part) {
      return part.both(part.compare(Condition::ne, view_.next_of(phi), phi), part.busy);
    };
    require(Condition::eq, any_lane(changed), build_.i32(0));
  }
  commit();
}

void Round::emit_blocks(std::span<const Block> blocks, Nest* nest) {
  for (size_t position = 0; position < blocks.size();) {
    Block block = blocks[position];
    if (position > 0 && view_.flow.is_header(block)) {
      emit_inner_loop(*plan_.inner_loop_of(view_, block));
      position += view_.flow[view_.flow.loop_of(block)].size;
      continue;
    }
    enter(block);
    for (Value value : function_.instructions(block)) emit_value(value, nest);
    ++position;
  }
}

void Round::start_state(Nest& nest) {
  const Loop& loop = view_.flow[nest.loop.id];
  for (Part& part : parts_) {
    for (size_t number = 0; number < plan_.places.size(); ++number)
      if (plan_.places[number].in_inner_loop)
        nest.state.insert(nest.state.end(), {&part.pending[number].value, &part.pending[number].changed});
    if (!nest.loop.diverges) continue;

    Value entering = working_lanes(part, loop.preheader);
    part.looping =
        entering == Value::none ? build_.uniform(part.mask_type(), -1) : part.resized(entering, part.mask_type());
    nest.state.push_back(&part.looping);
    part.kept.clear();
    for (Value value : nest.loop.kept) part.kept.push_back(build_.uniform(part.type_of(value), 0));
    for (Value& kept : part.kept) nest.state.push_back(&kept);
    for (Block exit : nest.loop.exits) {
      Value& left_here = masks(part, exit).edges[view_.flow.contains(loop, function_[exit].successors[0])];
      left_here = build_.uniform(part.mask_type(), 0);
      nest.state.push_back(&left_here);
    }
  }
}

void Round::emit_inner_loop(const InnerLoop& inner) {
  LoopView loop{function_, view_.flow, view_.flow[inner.id]};
  Block header = function_.add_block();
  Nest nest{inner, function_.add_block()};
  start_state(nest);

  // The new phis come in the order in which `for_each_phi` gives their operands.
  std::vector<Value> phis;
  auto for_each_phi = [&](auto operand_of, auto visit) {
    for (Value phi : function_.phis(loop.loop.header)) {
      if (plan_[phi].shape.form != Shape::varying) {
        visit(phi, nullptr, scalars_[operand_of(phi)]);
      } else {
        for (Part& part : parts_) visit(phi, &part, part[operand_of(phi)]);
      }
    }
  };
  auto carried = [&](Value first) { return phis.emplace_back(build_.phi(header, build_.type_of(first), {&first, 1})); };
  for_each_phi([&](Value phi) { return loop.start_of(phi); },
               [&](Value phi, Part* part, Value first) {
                 part ? part->set(phi, carried(first)) : scalars_.set(phi, carried(first));
               });
  for (Value* value : nest.state) *value = carried(*value);
  Value iterations = carried(build_.i32(0));
  build_.jump(header);
  build_.move_to_end(header);

  emit_blocks(loop.blocks(), &nest);
  if (inner.diverges && (plan_.has_checks || plan_.retries))
    require(Condition::lt, iterations, build_.i32(most_inner_iterations));
  size_t next_phi = 0;
  for_each_phi([&](Value phi) { return loop.next_of(phi); },
               [&](Value, Part*, Value next) { function_.add_operand(phis[next_phi++], next); });
  for (Value* value : nest.state) function_.add_operand(phis[next_phi++], *value);
  function_.add_operand(iterations, build_.binary(Op::add, iterations, 1));
  build_.jump(header);

  build_.move_to_end(nest.after);
  for (size_t number = 0; number < nest.state.size(); ++number) {
    SmallVector<Value, 4> choices;
    for (size_t at = number; at < nest.at_exits.size(); at += nest.state.size()) choices.push_back(nest.at_exits[at]);
    *nest.state[number] =
        choices.size() == 1 ? choices[0] : build_.phi(nest.after, build_.type_of(choices[0]), choices);
  }
  for (Part& part : parts_)
    for (uint32_t number = 0; number < inner.kept.size(); ++number) part.set(inner.kept[number], part.kept[number]);
}

Value Round::edge_mask(Part& part, Block from, Block to) {
  return masks(part, from).edges[function_[from].successors[0] != to];
}

void Round::enter(Block block) {
  const InnerLoop* inner = plan_.inner_loop_of(view_, block);
  const auto& ways_in = function_[block].predecessors;
  for (Part& part : parts_) {
    Value& reached = masks(part, block).reached;
    if (plan_.is_full(view_, block)) continue;
    if (inner && inner->diverges && view_.flow.dominates(block, view_.flow[inner->id].latch)) {
      reached = part.looping;
      continue;
    }
    reached = edge_mask(part, ways_in[0], block);
    for (uint32_t number = 1; number < ways_in.size(); ++number)
      reached = part.either(reached, edge_mask(part, ways_in[number], block));
  }
}

void Round::emit_value(Value value, Nest* nest) {
  Op op = function_[value].op;
  Block block = function_[value].block;
  Shape::Form form = plan_[value].shape.form;
  if (op != Op::phi) build_.speak_for(value);
  if (has(op, OpInfo::terminator)) return emit_branch(block, nest);
  if (form == Shape::invariant) return;
  for (const Doubt& doubt : plan_.doubts)
    if (doubt.access == value && !doubt.in_front) require(Condition::eq, is_conflict(doubt), build_.i32(0));

  if (op == Op::phi) {
    for (Part& part : view_.flow.is_header(block) ? std::span<Part>() : parts_) {
      Value result = Value::none;
      for (Block from : function_[block].predecessors) {
        Value incoming = part[function_.incoming(value, from)];
        result = result == Value::none ? incoming : part.select(edge_mask(part, from, block), incoming, result);
      }
      part.set(value, result);
    }
  } else if (form != Shape::varying) {
    emit_scalar(value, plan_.is_full(view_, block));
  } else if (op == Op::check || op == Op::check_divide) {
    emit_check(value);
  } else if (plan_[value].is_gathered) {
    emit_gather(value);
  } else if (op == Op::load || op == Op::store) {
    op == Op::load ? emit_load(value) : emit_store(value);
  } else {
    for (Part& part : parts_) part.widen(value);
  }

  for (Value phi : plan_.delayed)
    if (view_.next_of(phi) == value) delay(phi, value);
  if (!nest || !nest->loop.kept.contains(value)) return;
  for (Part& part : parts_) {
    Value& kept = part.kept[nest->loop.kept.find(value)];
    kept = part.select(masks(part, block).reached, part[value], kept);
  }
}

// Until now the first part has held, as the phi's lanes, what the value was in the last part of the round before.
void Round::delay(Value phi, Value value) {
  Value before = parts_[0][phi];
  for (Part& part : parts_) {
    Value now = part[value];
    Picks picks;
    picks[plan_.lane_of(0)] = {before, plan_.lane_of(plan_.lanes - 1)};
    for (uint32_t iteration = 1; iteration < plan_.lanes; ++iteration)
      picks[plan_.lane_of(iteration)] = {now, plan_.lane_of(iteration - 1)};
    part.set(phi, shuffle(build_, part.type_of(phi), picks));
    before = now;
  }
}

// What is not certain to run in the plain loop may have lost its check to the condition that it stands under.
void Round::emit_scalar(Value value, bool is_certain) {
  Instruction instruction = function_[value];
  for (uint32_t number = 0; number < info(instruction.op).operand_count; ++number)
    instruction.inputs[number] = scalars_[instruction.inputs[number]];
  auto [a, b, unused] = instruction.inputs;
  if (instruction.op == Op::check) return require(instruction.condition, a, b);
  if (instruction.op == Op::load && !is_certain) continue_if_readable(build_, instruction, give_up_);
  bool may_trap = has(instruction.op, OpInfo::guarded) && !is_certain && !can_speculate(function_, instruction);
  if (may_trap || instruction.op == Op::check_divide) require(Condition::gt, b, build_.constant(build_.type_of(b), 0));
  if (instruction.op != Op::check_divide) scalars_.set(value, build_.emit(instruction));
  if (instruction.op == Op::rem && plan_[value].shape.form == Shape::linear) {
    require(Condition::ule, a, build_.binary(Op::sub, build_.i32(INT32_MAX), last_iteration_));
    require(Condition::lt, build_.binary(Op::add, scalars_[value], last_iteration_), b);
  }
}

void Round::leave_if(Nest& nest, Condition condition, Value a, Value b) {
  for (Value* value : nest.state) nest.at_exits.push_back(*value);
  Block next = function_.add_block();
  build_.branch(condition, a, b, nest.after, next);
  build_.move_to_end(next);
}

void Round::emit_branch(Block block, Nest* nest) {
  Instruction test = function_.terminator(block);
  auto [a, b, unused] = test.inputs;
  bool is_exit = nest && nest->loop.exits.contains(block);
  const Loop& home = is_exit ? view_.flow[nest->loop.id] : view_.loop;
  bool forks = test.op == Op::branch && !plan_.is_count_test(view_, block);
  int out = forks && view_.flow.contains(home, function_[block].successors[0]);
  bool leaves = forks && !view_.flow.contains(home, function_[block].successors[out]);
  auto taken = [&](Part& part, int side) {
    if (function_[a].type != Type::f64) return part.compare(side == 0 ? test.condition : negated(test.condition), a, b);
    Value holds = part.compare(test.condition, a, b);
    return side == 0 ? holds : part.inverse(holds);
  };

  if (is_exit && nest->loop.diverges) {
    for (Part& part : parts_) {
      BlockMasks& own = masks(part, block);
      Value stays = part.both(own.reached, taken(part, 1 - out));
      Value leaving = build_.binary(Op::bit_xor, own.reached, stays);
      own.edges[out] = part.either(own.edges[out], leaving);
      own.edges[1 - out] = stays;
      part.looping = own.reached == part.looping ? stays : part.both(part.looping, part.inverse(leaving));
    }
    return leave_if(*nest, Condition::eq, any_lane([](Part& part) { return part.looping; }), build_.i32(0));
  }
  for (Part& part : parts_) {
    BlockMasks& own = masks(part, block);
    for (int side : {0, 1})
      own.edges[side] = forks && !leaves ? part.both(own.reached, taken(part, side)) : own.reached;
  }
  if (is_exit) {
    Value holds = build_.compare(test.condition, scalars_[a], scalars_[b]);
    leave_if(*nest, out == 0 ? Condition::ne : Condition::eq, holds, build_.i32(0));
  } else if (leaves) {
    auto leaving = [&](Part& part) { return part.both(taken(part, out), working_lanes(part, block)); };
    require(Condition::eq, any_lane(leaving), build_.i32(0));
  }
}

}  // namespace c0n::ir
