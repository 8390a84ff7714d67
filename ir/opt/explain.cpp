// Under --explain, reports the checks and indirect calls that the optimiser could not remove.
// Needs:  to run just before lowering.
// Leaves: the function untouched.
// Cost:   linear.

#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

const char* describe_check(const Instruction& check) {
  if (check.op == Op::check_divide) return "a check stays: the divisor is not known to be positive";
  if (check.failure == abi::Failure::index) return "a check stays: the index is not known to be in bounds";
  if (check.failure == abi::Failure::shift) return "a check stays: the shift count is not known to be in range";
  return check.failure == abi::Failure::tag ? "a check stays: the tag is not known" : nullptr;
}

std::string why_indirect(const Context& context, Value call) {
  if (!context.program.parts.direct_calls) return "the devirtualize pass is switched off";
  const Function& function = context.function;
  Op origin = function[function.operands(call)[0]].op;
  std::string reason = origin == Op::load           ? "the function value comes from memory"
                       : origin == Op::parameter    ? "no caller shows how the function value was made"
                       : has(origin, OpInfo::calls) ? "the function value is the result of a call that was not inlined"
                                                    : "the function value depends on the path taken";
  return reason + ", and " + std::to_string(context.program.calls->targets(function[call].subject).size()) +
         " functions of its type are used as values";
}

}  // namespace

bool explain_remains(Context& context) {
  if (!context.explains()) return false;
  const Function& function = context.function;
  for (Block block : function.blocks()) {
    if (function[block].cold) continue;
    for (Value value : function.instructions(block)) {
      const Instruction& instruction = function[value];
      if (instruction.op == Op::call_value)
        context.remark(value, "the call stays indirect: ", why_indirect(context, value));
      if (instruction.op != Op::check && instruction.op != Op::check_divide) continue;
      if (const char* text = describe_check(instruction)) context.remark(value, text);
    }
  }
  return false;
}

}  // namespace c0n::ir
