#include "ir/analysis/induction.h"

#include "ir/fold.h"

namespace c0n::ir {
namespace {

constexpr int64_t largest_step = 1 << 20;

bool approaches(Condition stay, int64_t step) {
  if (stay == Condition::ne) return step == 1 || step == -1;
  return step > 0 ? stay == Condition::lt || stay == Condition::le : stay == Condition::gt || stay == Condition::ge;
}

}  // namespace

std::optional<Induction> as_induction(const Function& function, const ControlFlow& flow, const Loop& loop, Value phi) {
  if (phi == Value::none || function[phi].op != Op::phi || function[phi].block != loop.header) return std::nullopt;
  if (!is_integer(function[phi].type)) return std::nullopt;
  Induction induction{phi, Value::none, 0};
  for (uint32_t number = 0; Block from : function[loop.header].predecessors) {
    Value operand = function.resolve(function.operands(phi)[number++]);
    if (!flow.contains(loop, from)) {
      if (induction.start != Value::none) return std::nullopt;
      induction.start = operand;
      continue;
    }
    Sum next = as_sum(function, operand);
    if (next.base != phi || next.addend == 0 || (induction.step != 0 && induction.step != next.addend))
      return std::nullopt;
    induction.step = next.addend;
  }
  bool modest = induction.step != 0 && -largest_step <= induction.step && induction.step <= largest_step;
  return modest && induction.start != Value::none ? std::optional(induction) : std::nullopt;
}

std::optional<CountedLoop> as_counted(const Function& function, const ControlFlow& flow, const Loop& loop) {
  const Instruction& test = function.terminator(loop.header);
  if (test.op != Op::branch) return std::nullopt;
  const auto& successors = function[loop.header].successors;
  bool stays_if_true = flow.contains(loop, successors[0]);
  if (stays_if_true == flow.contains(loop, successors[1])) return std::nullopt;

  Condition stay = stays_if_true ? test.condition : negated(test.condition);
  for (int side : {0, 1}) {
    Sum tested = as_sum(function, function.resolve(test.inputs[side]));
    auto counter = as_induction(function, flow, loop, tested.base);
    if (counter && approaches(stay, counter->step))
      return CountedLoop{*counter,
                         tested.addend,
                         stay,
                         function.resolve(test.inputs[1 - side]),
                         successors[stays_if_true ? 0 : 1],
                         successors[stays_if_true ? 1 : 0]};
    stay = swapped(stay);
  }
  return std::nullopt;
}

}  // namespace c0n::ir
