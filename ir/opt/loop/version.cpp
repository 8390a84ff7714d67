// Gives an inner loop a copy without its checks. Tests in front establish that no invariant check, and no check of a
// linear index, can fail in any iteration. If one of them does not pass, a cold copy of the loop as it was runs
// instead, so a failure comes exactly where it would have.
// Needs:  form_loops.
// Leaves: what those checks held back moved out of the fast copy, in among the tests.
// Cost:   linear.

#include <algorithm>

#include "ir/access.h"
#include "ir/analysis/non_null.h"
#include "ir/analysis/side_effects.h"
#include "ir/clone.h"
#include "ir/fold.h"
#include "ir/opt/loop/linear.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_versioned_loop = 400;
constexpr uint32_t size_per_saving = 14;
constexpr size_t most_pairs = 8;

// Checks that `base + addend` lies below one limit, for several addends.
struct Window {
  Value base;
  Value limit;
  int64_t least_addend;
  int64_t most_addend;
};

struct Plan {
  std::optional<CountedLoop> counted;
  std::vector<Value> moved;    // invariant, in order; a check among them becomes a test
  std::vector<Value> dropped;  // checks that a test covers
  std::vector<Window> windows;
  std::vector<std::pair<Value, Value>> apart;  // objects that must differ, so that a load can move past stores
  uint32_t savings = 0;
  bool wants_second_look = false;
};

class Versioner {
public:
  explicit Versioner(Context& context)
      : context_(context),
        function_(context.function),
        flow_(context.flow()),
        writes_(loop_writes(context.module, function_, flow_)),
        non_null_(function_, flow_),
        cloner_(function_) {}

  bool run() {
    std::vector<LoopView> chosen;
    for (const LoopView& view : hot_inner_loops(function_, flow_)) {
      uint32_t size = view.size();
      if (size > largest_versioned_loop || always_calls(view) || view.has_vectors()) continue;
      Plan plan = make_plan(view);
      if (plan.savings * size_per_saving >= size && (plan.savings >= 2 || !plan.windows.empty()))
        chosen.push_back(view);
    }
    close_loops(chosen);
    // Closing may have changed the operands that the plans spoke of.
    for (const LoopView& view : chosen) carry_out(view, make_plan(view));
    return !chosen.empty();
  }

private:
  bool always_calls(const LoopView& view) const {
    for (Block block : view.blocks())
      if (view.runs_every_iteration(block))
        for (Value value : function_.instructions(block))
          if (has(function_[value].op, OpInfo::calls)) return true;
    return false;
  }

  Plan make_plan(const LoopView& view) {
    known_invariant_.clear();
    Plan plan = plan_once(view);
    if (!plan.wants_second_look) return plan;
    known_invariant_ = std::move(plan.moved);
    plan = plan_once(view);
    // Moving more may make a branch invariant, and hold back an object that the first look moved.
    auto is_on_hand = [&](const auto& objects) { return linear_.is_invariant(objects.second); };
    if (std::ranges::all_of(plan.apart, is_on_hand)) return plan;
    known_invariant_.clear();
    return plan_once(view);
  }

  Plan plan_once(const LoopView& view) {
    Plan plan;
    linear_.start(view);
    // A branch on such values may be what keeps a check from failing, and then a test in front would seldom pass.
    bool branched_on_invariant = false;
    bool branched_on_linear = false;
    for (Block block : view.blocks()) {
      if (function_[block].cold) continue;
      bool always = view.runs_every_iteration(block);
      for (Value value : function_.instructions(block)) {
        const Instruction& instruction = function_[value];
        if (instruction.op == Op::branch && block != view.loop.header) {
          branched_on_invariant |= has_invariant_operands(value);
          branched_on_linear |= linear_.is_linear(instruction.inputs[0]) || linear_.is_linear(instruction.inputs[1]);
        } else if (has(instruction.op, OpInfo::opener | OpInfo::terminator) || !has_invariant_operands(value)) {
          linear_.classify(value);
          plan_varying(plan, value, always || !branched_on_invariant,
                       always || !(branched_on_linear || branched_on_invariant));
        } else if (can_move(view, plan, value, always, always || !branched_on_invariant)) {
          linear_.declare_invariant(value);
          plan.moved.push_back(value);
          plan.savings += !has(instruction.op, OpInfo::pure);
        }
      }
      if (block == view.loop.header) plan.counted = count_of(view);
    }
    return plan;
  }

  // A search is likely to end long before its limit, which may even lie past the array.
  std::optional<CountedLoop> count_of(const LoopView& view) const {
    auto counted = as_counted(function_, flow_, view.loop);
    bool usable = counted && function_[counted->limit].type == Type::i32 && linear_.is_invariant(counted->limit) &&
                  view.exits_only_at_header(true);
    return usable ? counted : std::nullopt;
  }

  bool has_invariant_operands(Value value) const {
    auto operands = function_.operands(value);
    return std::ranges::all_of(operands, [&](Value operand) { return linear_.is_invariant(operand); });
  }

  bool can_move(const LoopView& view, Plan& plan, Value value, bool always, bool likely_to_pass) {
    const Instruction& instruction = function_[value];
    switch (instruction.op) {
      case Op::check: return likely_to_pass && instruction.failure < abi::Failure::assertion;
      case Op::check_divide: return likely_to_pass;
      case Op::div:
      case Op::rem: return always || can_speculate(function_, instruction);
      case Op::load:
        if (!is_plain_access(function_, instruction)) return false;
        if (!likely_to_pass && !non_null_.can_load(instruction, view.loop.preheader)) return false;
        return !(class_set(instruction.memory_class()) & writes_[flow_.loop_of(view.loop.header)]) ||
               (always && keep_apart(view, plan, instruction));
      default: return has(instruction.op, OpInfo::pure);
    }
  }

  // Plans a test that the load is of another object than each store of its class. Whether those objects are invariant
  // is not known before the whole loop has been seen, so a first plan collects them for a second.
  bool keep_apart(const LoopView& view, Plan& plan, const Instruction& load) const {
    plan.wants_second_look = true;
    SmallVector<Value, 4> others;
    for (Block block : view.blocks()) {
      for (Value value : function_.instructions(block)) {
        const Instruction& writer = function_[value];
        if (!(effects_of(context_.module, writer).writes & class_set(load.memory_class()))) continue;
        Value object = writer.inputs[0];
        if (writer.op != Op::store || object == load.inputs[0] || function_[object].op == Op::address) return false;
        if (!view.is_invariant(object) && !std::ranges::contains(known_invariant_, object)) return false;
        others.push_back(object);
      }
    }
    if (plan.apart.size() + others.size() > most_pairs) return false;
    for (Value other : others) plan.apart.emplace_back(load.inputs[0], other);
    return true;
  }

  void plan_varying(Plan& plan, Value value, bool divisor_is_likely, bool window_is_likely) const {
    const Instruction& check = function_[value];
    if (check.op == Op::check_divide && divisor_is_likely && linear_.is_invariant(check.inputs[1])) {
      plan.moved.push_back(value);
      ++plan.savings;
    }
    if (check.op != Op::check || check.condition != Condition::ult || !plan.counted) return;
    Value limit = check.inputs[1];
    if (!linear_.is_linear(check.inputs[0]) || !linear_.is_invariant(limit)) return;
    if (!window_is_likely && check.inputs[0] != plan.counted->counter.phi) return;

    auto [base, addend] = as_sum(function_, check.inputs[0]);
    plan.dropped.push_back(value);
    if (check.failure != abi::Failure::stack_overflow) plan.savings += 2;
    for (Window& window : plan.windows) {
      if (window.base != base || window.limit != limit) continue;
      window.least_addend = std::min(window.least_addend, addend);
      window.most_addend = std::max(window.most_addend, addend);
      return;
    }
    plan.windows.push_back({base, limit, addend, addend});
  }

  void carry_out(const LoopView& view, const Plan& plan) {
    context_.remark(function_[view.loop.header].last, "the loop has a copy without checks, chosen by a test in front");
    Guards guards(view);
    guards.enter_copy_otherwise(cloner_);
    function_[guards.otherwise()].cold = true;
    for (Block block : view.blocks()) function_[cloner_[block]].cold = true;
    for (Value value : plan.moved) move_to_guards(guards, value);
    for (auto [one, other] : plan.apart) guards.require(Condition::ne, one, other);
    if (!plan.windows.empty()) {
      Value last_iteration = guards.require_count(*plan.counted);
      for (const Window& window : plan.windows) require_inside(guards, window, last_iteration);
    }
    for (Value check : plan.dropped) function_.remove(check);
    guards.builder().jump(guards.way_in());
  }

  // Each load and division gets a test of its own, which `simplify` drops if a check has said the same.
  void move_to_guards(Guards& guards, Value value) {
    Builder& build = guards.builder();
    Instruction instruction = function_[value];
    Value a = instruction.inputs[0];
    Value b = instruction.inputs[1];
    function_.remove(value);
    if (instruction.op == Op::check) return guards.require(instruction.condition, a, b);
    if (instruction.op == Op::load) continue_if_readable(build, instruction, guards.otherwise());
    bool divides = instruction.op == Op::check_divide ||
                   (has(instruction.op, OpInfo::guarded) && !can_speculate(function_, instruction));
    if (divides) guards.require(Condition::gt, b, build.constant(build.type_of(b), 0));
    if (instruction.op != Op::check_divide) function_.insert(value, build.block(), Value::none);
  }

  // One corner of the window is found in wrapping arithmetic. Once that is inside, the others follow exactly in 64
  // bits.
  void require_inside(Guards& guards, const Window& window, Value last_iteration) {
    Builder& build = guards.builder();
    auto stride = linear_.constant_stride(window.base);
    Value corner = build.binary(Op::add, linear_.first(build, window.base), window.least_addend);
    guards.require(Condition::ge, corner, build.i32(0));
    corner = build.unary(Op::zero_extend, Type::i64, corner);
    Value travel = build.binary(Op::mul, last_iteration,
                                build.unary(Op::sign_extend, Type::i64, linear_.stride(build, window.base)));
    Value far_corner = build.binary(Op::add, corner, travel);
    Value limit = build.unary(Op::sign_extend, Type::i64, window.limit);
    int64_t width = window.most_addend - window.least_addend;
    if (!stride || *stride >= 0) guards.require(Condition::lt, build.binary(Op::add, far_corner, width), limit);
    if (!stride || *stride < 0) {
      guards.require(Condition::lt, build.binary(Op::add, corner, width), limit);
      guards.require(Condition::ge, far_corner, build.i64(0));
    }
  }

  Context& context_;
  Function& function_;
  const ControlFlow& flow_;
  Table<LoopId, ClassSet> writes_;
  NonNull non_null_;
  Cloner cloner_;
  LinearValues linear_;
  std::vector<Value> known_invariant_;
};

}  // namespace

bool version_loops(Context& context) { return Versioner(context).run(); }

}  // namespace c0n::ir
