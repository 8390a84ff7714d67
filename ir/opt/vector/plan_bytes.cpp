// Finds whether every value that a round needs fits in a byte, so that each lane can serve four iterations.
#include "ir/fold.h"
#include "ir/opt/vector/plan.h"

namespace c0n::ir {
namespace {

constexpr Interval any_byte{INT8_MIN, INT8_MAX};
constexpr Interval truth{0, 1};
constexpr uint32_t most_byte_parts = 4;
constexpr int64_t largest_term = UINT8_MAX / (4 * most_byte_parts);  // an i32's terms from all parts add up in one byte
constexpr size_t largest_unrolled_round = 16;

class BytePlanner {
public:
  BytePlanner(const LoopView& view, VectorPlan& plan)
      : view_(view), plan_(plan), function_(view.function), ranges_(plan.rows.size()) {}

  bool run() {
    for (const LaneReduction& reduction : plan_.reductions) {
      if (reduction.op != Op::add || reduction.factor != 1 || function_[reduction.phi].type != Type::i32) return false;
      ranges_[plan_.slots[reduction.phi]] = {0, 0};
    }
    for (Block block : view_.blocks())
      for (Value value : function_.instructions(block))
        if (plan_[value].shape.form == Shape::varying && !plan_value(value)) return false;
    return std::ranges::all_of(plan_.reductions, [&](const LaneReduction& reduction) {
      return range_of(view_.next_of(reduction.phi)).value_or(any_byte).within({0, largest_term});
    });
  }

private:
  // Arithmetic that does not fit in a byte is left out, and so must be all that needs its result.
  bool plan_value(Value value) {
    const Instruction& instruction = function_[value];
    if (instruction.op == Op::phi && instruction.block == view_.loop.header) return true;
    std::optional<Interval>& range = ranges_[plan_.slots[value]] = compute_range(value);
    plan_.rows[plan_.slots[value]].is_left_out = !range;
    switch (instruction.op) {
      case Op::branch: return plan_.is_count_test(view_, instruction.block) || can_compare(instruction);
      case Op::check: return plan_.tests_window(view_, instruction) || can_compare(instruction);
      case Op::store: return is_side_by_side(instruction) && range_of(instruction.inputs[2]);
      default: return range || has(instruction.op, OpInfo::pure);
    }
  }

  std::optional<Interval> compute_range(Value value) {
    const Instruction& instruction = function_[value];
    std::span<const Value> operands = function_.operands(value);
    switch (instruction.op) {
      case Op::load: return is_side_by_side(instruction) ? std::optional(any_byte) : std::nullopt;
      case Op::compare: return can_compare(instruction) ? std::optional(truth) : std::nullopt;
      case Op::phi: return hull_of(operands);
      case Op::select: return range_of(operands[0]) ? hull_of(operands.subspan(1)) : std::nullopt;
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor:
        return hull_of(operands).transform([](Interval both) { return both.within(truth) ? truth : any_byte; });
      case Op::add: {
        const Interval a = range_of(operands[0]).value_or(any_byte), b = range_of(operands[1]).value_or(any_byte);
        const bool may_carry = a.low < 0 || b.low < 0 || a.high + b.high > INT8_MAX;
        return may_carry ? std::nullopt : std::optional(Interval{a.low + b.low, a.high + b.high});
      }
      default: return std::nullopt;
    }
  }

  std::optional<Interval> hull_of(std::span<const Value> values) {
    Interval hull{INT8_MAX, INT8_MIN};
    for (Value value : values) {
      const std::optional<Interval> range = range_of(value);
      if (!range) return std::nullopt;
      hull = hull.joined(*range);
    }
    return hull;
  }

  std::optional<Interval> range_of(Value value) {
    const Instruction& instruction = function_[value];
    const Shape::Form form = plan_.shape_of(view_, value).form;
    if (form == Shape::varying) return ranges_[plan_.slots[value]];
    if (form == Shape::linear || instruction.type != Type::i32) return std::nullopt;
    if (auto bits = function_.constant_bits(value))
      return any_byte.contains(*bits) ? std::optional(Interval{*bits, *bits}) : std::nullopt;
    if (is_boolean(function_, value)) return truth;
    if (instruction.op == Op::load && instruction.has_flag(Instruction::byte)) return any_byte;
    if (form != Shape::invariant) return std::nullopt;
    if (!std::ranges::contains(plan_.assumed_bytes, value)) plan_.assumed_bytes.push_back(value);
    return any_byte;
  }

  bool can_compare(const Instruction& test) {
    auto [a, b, unused] = test.inputs;
    if (!is_unsigned(test.condition)) return range_of(a) && range_of(b);
    const std::optional<ByteTest> between = as_byte_test(function_, test.condition, a, b);
    return between && range_of(between->tested);
  }

  bool is_side_by_side(const Instruction& access) const {
    return access.has_flag(Instruction::byte) && plan_.spacing_of(view_, access) == 1 &&
           !plan_.runs_backwards(view_, access);
  }

  const LoopView& view_;
  VectorPlan& plan_;
  const Function& function_;
  std::vector<std::optional<Interval>> ranges_;  // of the varying values that fit
};

}  // namespace

std::optional<ByteTest> as_byte_test(const Function& function, Condition condition, Value a, Value b) {
  const auto [tested, addend] = as_sum(function, a);
  const int64_t limit = function.constant_bits(b).value_or(-1);
  const bool stops_short = condition == Condition::ult || condition == Condition::uge;
  if (tested == Value::none || function[a].type != Type::i32 || limit < 1) return std::nullopt;
  const Interval inside{-addend, -addend + limit - stops_short};
  if (!inside.within(any_byte)) return std::nullopt;
  return ByteTest{tested, inside, condition == Condition::ult || condition == Condition::ule};
}

bool plan_bytes(const LoopView& view, const Target& target, VectorPlan& plan) {
  const bool is_plain = plan.counted && plan.direction != 0 && !plan.has_gathers && !plan.ends_early &&
                        !plan.wraps_around && plan.generators.empty() && plan.held.empty() && plan.delayed.empty();
  if (!is_plain || !BytePlanner(view, plan).run()) return false;
  plan.packs_bytes = true;
  plan.masks_accesses = false;
  plan.lanes = target.vector_bytes;
  if (plan.rows.size() <= largest_unrolled_round) plan.stages.push_back({most_byte_parts, false});
  plan.stages.push_back({});
  return true;
}

}  // namespace c0n::ir
