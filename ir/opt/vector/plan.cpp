// Finds the shape of each value.
#include "ir/opt/vector/plan.h"

#include <algorithm>

#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/opt/vector/planner.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_loop = 200;

constexpr uint32_t deepest_nest = 2;  // below the loop itself
constexpr int most_sweeps = 4;
constexpr int most_terms = 16;
constexpr int longest_handover = 4;  // in phis
constexpr size_t widest_handover = 4;
constexpr int64_t largest_stride = 1 << 20;
constexpr int64_t widest_spacing = 4;

constexpr Shape uniform{Shape::uniform, 0};

constexpr const char* is_too_large = "it is too large";
constexpr const char* has_no_vector_form = "one of its operations has no vector form";
constexpr const char* jumps_about = "it does not go through an array one element after another";

bool has_vector_form(const Target& target, const Function& function, const Instruction& instruction) {
  bool is_long = instruction.type == Type::i64;
  switch (instruction.op) {
    case Op::phi:
    case Op::branch:
    case Op::check:
    case Op::rotate_left:
    case Op::zero_extend:
    case Op::sign_extend_byte: return true;
    case Op::mul: return !is_long || target.multiplies_long_lanes;
    case Op::div:
    case Op::rem:
    case Op::to_integer: return !is_long;
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_right_unsigned: return !is_long || function.is_constant(instruction.inputs[1]);
    case Op::check_divide: return function[instruction.inputs[0]].type == Type::i32;
    case Op::to_double: return function[instruction.inputs[0]].type == Type::i32 || target.masked_access;
    case Op::mul_high: return false;
    default: return has(instruction.op, OpInfo::lanes);
  }
}

Shape joined(Shape a, Shape b) {
  if (a.is_uniform() && b.is_uniform()) return uniform;
  return a.form == Shape::linear && b.form == Shape::linear && a.stride == b.stride ? Shape{a.form, 0, a.stride}
                                                                                    : Shape{Shape::varying, 0};
}

}  // namespace

const char* Planner::run() {
  auto counted = as_counted(function_, flow_, view_.loop);
  if (counted && (function_[counted->limit].type != Type::i32 || !view_.is_invariant(counted->limit))) counted.reset();
  bool counts = false;
  bool resumes = false;
  for (Value phi : function_.phis(view_.loop.header)) {
    if (!as_counter(phi)) continue;
    counts = true;
    resumes |= view_.loop.depth > 1 && is_where_a_loop_stopped(view_.start_of(phi), longest_handover);
  }
  if (!counts) return "it does not count";
  plan_ = {.counted = counted, .masks_accesses = target_.masked_access, .slots = std::move(plan_.slots)};
  if (const char* reason = survey()) return reason;
  const char* reason = settle_shapes();
  if (reason == carries_a_value && hold_records()) reason = settle_shapes();
  if (!reason && resumes && plan_.ends_early)
    return "it goes on where another scan stopped, so its runs are probably short";
  return reason;
}

bool Planner::is_where_a_loop_stopped(Value position, int steps) const {
  Value phi = as_sum(function_, position).base;
  if (steps == 0 || phi == Value::none || function_[phi].op != Op::phi) return false;
  Block block = function_[phi].block;
  if (flow_.is_header(block)) {
    const Loop& home = flow_[flow_.loop_of(block)];
    if (&home == &view_.loop || !flow_.contains(home, view_.loop.header)) return true;
    if (as_induction(function_, flow_, home, phi)) return false;
  }
  return function_.operands(phi).size() <= widest_handover &&
         std::ranges::any_of(function_.operands(phi),
                             [&](Value before) { return is_where_a_loop_stopped(before, steps - 1); });
}

const char* Planner::survey() {
  if (plan_.slots.size() < function_.value_count()) plan_.slots.resize(function_.value_count());
  for (Block block : view_.blocks()) {
    const Loop& home = flow_[flow_.loop_of(block)];
    if (home.depth > view_.loop.depth + deepest_nest || !home.is_canonical()) return is_too_large;
    if (block == home.header && &home != &view_.loop) plan_.inner_loops.push_back({flow_.loop_of(block)});
    for (Value value : function_.instructions(block)) {
      const Instruction& instruction = function_[value];
      if (has(instruction.op, OpInfo::calls)) return "it makes a call";
      if (is_allocation(instruction.op)) return "it allocates";
      if (is_vector(instruction.type) || has(instruction.op, OpInfo::barrier)) return has_no_vector_form;
      if (instruction.op == Op::store) written_ |= class_set(instruction.memory_class());
      plan_.has_checks |= instruction.op == Op::check || instruction.op == Op::check_divide;
      plan_.slots[value] = size_;
      if (++size_ > largest_loop) return is_too_large;
    }
    for (Block successor : function_[block].successors) {
      if (!flow_.contains(view_.loop, successor)) {
        bool fails = function_.terminator(successor).op == Op::unreachable;
        if (!plan_.is_count_test(view_, block)) (fails ? plan_.has_checks : plan_.ends_early) = true;
      } else if (!flow_.contains(home, successor)) {
        if (flow_.loop_of(successor) != home.parent) return is_too_large;
        inner_loop_of(block)->exits.push_back(block);
      }
    }
  }
  return nullptr;
}

// Inner loops are first taken to be uniform, until their back edges and exits show otherwise.
const char* Planner::settle_shapes() {
  plan_.rows.assign(size_, {});
  for (sweep_ = 0; sweep_ < most_sweeps; ++sweep_) {
    settled_ = sweep_ > 0 || plan_.inner_loops.empty();
    plan_.counters.clear();
    plan_.generators.clear();
    plan_.delayed.clear();
    plan_.reductions.clear();
    plan_.accesses.clear();
    for (InnerLoop& inner : plan_.inner_loops) inner.kept.clear();
    for (Block block : view_.blocks())
      for (Value value : function_.instructions(block))
        if (const char* reason = plan_value(value)) return reason;
    for (Value phi : function_.phis(view_.loop.header)) shape_at(view_.next_of(phi), view_.loop.latch);
    if (settled_) return close_reductions();
  }
  return is_too_large;
}

Shape Planner::shape_at(Value operand, Block user) {
  Shape shape = plan_.shape_at(view_, operand, user);
  InnerLoop* home = shape.form == Shape::varying ? inner_loop_of(function_[operand].block) : nullptr;
  if (home && home->diverges && !flow_.contains(flow_[home->id], user) && !home->kept.contains(operand))
    home->kept.push_back(operand);
  return shape;
}

const char* Planner::plan_value(Value value) {
  const Instruction& instruction = function_[value];
  if (instruction.op == Op::phi && instruction.block == view_.loop.header) return plan_carried(value);
  Shape shape = shape_of(value);
  settled_ &= std::exchange(row(value).shape, shape) == shape || plan_.inner_loops.empty();
  if (instruction.op == Op::jump) return nullptr;
  if (instruction.op == Op::branch)
    if (const char* reason = plan_exit(instruction.block, shape)) return reason;

  bool is_access = instruction.op == Op::load || instruction.op == Op::store;
  if (shape.form != Shape::varying) {
    if (instruction.op == Op::load && shape.form != Shape::invariant) plan_.accesses.push_back(value);
    if (instruction.op == Op::store) return "each iteration stores to the same place";
    bool can_run_ahead = has(instruction.op, OpInfo::pure) || has_vector_form(target_, function_, instruction) ||
                         instruction.op == Op::check_divide || instruction.op == Op::div || instruction.op == Op::rem;
    return can_run_ahead && (!is_access || is_plain_access(function_, instruction)) ? nullptr : has_no_vector_form;
  }
  if (instruction.op == Op::length && row(instruction.inputs[0]).reduction == 0) return plan_gather(value);
  if (!has_vector_form(target_, function_, instruction)) return has_no_vector_form;
  for (Value operand : function_.operands(value))
    if (!view_.is_invariant(operand) && row(operand).reduction != 0) return plan_step(value);
  return is_access ? plan_access(value) : nullptr;
}

Shape Planner::shape_of(Value value) {
  const Instruction& instruction = function_[value];
  Block block = instruction.block;
  if (instruction.op == Op::phi && flow_.is_header(block)) {
    LoopView inner{view_.function, flow_, flow_[flow_.loop_of(block)]};
    Shape first = shape_at(inner.start_of(value), block);
    return joined(first, sweep_ == 0 ? first : shape_at(inner.next_of(value), block));
  }
  SmallVector<Shape, 4> operands;
  Shape::Form form = Shape::invariant;
  for (Value operand : function_.operands(value)) {
    operands.push_back(shape_at(operand, block));
    form = std::max(form, operands.back().form);
  }
  if (instruction.op == Op::phi) return varying;
  if (form == Shape::linear && instruction.type == Type::i32 && operands.size() == 2)
    return linear_shape(instruction, operands[0], operands[1]);
  if (form >= Shape::linear) return varying;
  bool rereads = instruction.op == Op::load && (class_set(instruction.memory_class()) & written_);
  return form == Shape::uniform || rereads ? uniform : Shape();
}

Shape Planner::linear_shape(const Instruction& instruction, Shape a, Shape b) {
  Op op = instruction.op;
  if (op == Op::rem && a.stride == 1 && plan_.counted && instruction.inputs[1] == plan_.counted->limit) {
    plan_.wraps_around = true;
    return {Shape::linear, 0, 1};
  }
  auto right = op == Op::add || op == Op::sub          ? std::optional<int64_t>(b.stride)
               : op == Op::mul || op == Op::shift_left ? function_.constant_bits(instruction.inputs[1])
                                                       : std::nullopt;
  if (!right) return varying;
  int64_t stride = *evaluate_binary(op, Type::i32, a.stride, *right);
  if (std::abs(stride) > largest_stride) return varying;
  int terms = a.terms == 0 || b.terms == 0 || a.terms + b.terms > most_terms ? 0 : a.terms + b.terms;
  return stride == 0 ? uniform : Shape{Shape::linear, uint8_t(terms), int32_t(stride)};
}

const char* Planner::plan_exit(Block block, Shape test) {
  InnerLoop* inner = inner_loop_of(block);
  if (!inner || !inner->exits.contains(block)) return nullptr;
  if (!inner->diverges && (!test.is_uniform() || inner->exits.size() != 1 || !plan_.is_full(view_, block))) {
    inner->diverges = true;
    settled_ = false;
  }
  const Instruction& branch = function_.terminator(block);
  bool leaves_if_true = !flow_.contains(flow_[inner->id], function_[block].successors[0]);
  // Searches take such different times that most lanes would idle.
  if (!test.is_uniform() && inner->exits.size() > 1 &&
      branch.condition == (leaves_if_true ? Condition::eq : Condition::ne) &&
      function_[branch.inputs[0]].op != Op::bit_and)
    return "an inner loop searches";
  return inner->diverges && !flow_[inner->id].innermost ? is_too_large : nullptr;
}

const char* Planner::plan_access(Value value) {
  const Instruction& access = function_[value];
  uint32_t size = element_size(function_, access);
  Shape base = shape_at(access.inputs[0], access.block);
  Shape index = shape_at(access.inputs[1], access.block);
  if (!is_plain_access(function_, access)) return jumps_about;
  int64_t step = int64_t(index.stride) * access.scale;
  bool is_in_reach = step != 0 && step % size == 0 && step >= -int64_t(size) && step <= widest_spacing * size;
  if (!base.is_uniform() || !is_in_reach) {
    bool may_change = !base.is_uniform() && (class_set(access.memory_class()) & written_);
    // A byte comes with the three before it, which only an array is sure to have.
    if (access.op == Op::store || may_change || (size == 1 && access.scale == 0)) return jumps_about;
    plan_.accesses.push_back(value);
    return plan_gather(value);
  }
  if (access.op == Op::store && (base.form != Shape::invariant || index.terms == 0)) return jumps_about;
  int32_t direction = step > 0 ? 1 : -1;
  if (access.op == Op::store && std::exchange(store_direction_, direction) == -direction)
    return "it stores in both directions";
  if (access.op == Op::store || plan_.direction == 0) plan_.direction = direction;
  plan_.accesses.push_back(value);
  return nullptr;
}

const char* Planner::plan_gather(Value value) {
  plan_.has_gathers = row(value).is_gathered = true;
  return target_.masked_access && !plan_.ends_early && !inner_loop_of(function_[value].block) ? nullptr : jumps_about;
}

Shape VectorPlan::shape_at(const LoopView& view, Value value, Block user) const {
  Shape shape = shape_of(view, value);
  const InnerLoop* home = shape.form == Shape::invariant ? nullptr : inner_loop_of(view, view.function[value].block);
  return home && home->diverges && !view.flow.contains(view.flow[home->id], user) ? Shape{Shape::varying, 0} : shape;
}

bool VectorPlan::is_full(const LoopView& view, Block block) const {
  const InnerLoop* inner = inner_loop_of(view, block);
  if (!inner) return view.runs_every_iteration(block);
  const Loop& loop = view.flow[inner->id];
  return !inner->diverges && view.flow.dominates(block, loop.latch) && is_full(view, loop.preheader);
}

bool VectorPlan::tests_window(const LoopView& view, const Instruction& check) const {
  return check.failure == abi::Failure::index && is_full(view, check.block) &&
         shape_at(view, check.inputs[0], check.block).form == Shape::linear &&
         shape_at(view, check.inputs[1], check.block).is_uniform();
}

const char* plan_lanes(const LoopView& view, const Target& target, VectorPlan& plan) {
  const char* reason = Planner(view, target, plan).run();
  if (reason != Planner::carries_a_value) return reason;
  for (Value phi : view.function.phis(view.loop.header))
    if (view.function[phi].type == Type::f64) return "a sum of doubles must keep its order";
  return reason;
}

}  // namespace c0n::ir
