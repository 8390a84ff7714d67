#include "ir/parallel/cost.h"

#include "ir/analysis/control_flow.h"

namespace c0n::ir {
namespace {

constexpr uint32_t cost_of_slow_instruction = 16;

std::optional<uint32_t> cost_of(const Module& module, const Instruction& instruction, uint32_t limit) {
  switch (instruction.op) {
    case Op::call:
    case Op::call_closure: return limit == 0 ? std::nullopt : bounded_cost(module, instruction.callee(), limit - 1);
    case Op::div:
    case Op::rem:
    case Op::square_root:
    case Op::allocate:
    case Op::closure: return cost_of_slow_instruction;
    case Op::call_value:
    case Op::allocate_array:
    case Op::spawn: return std::nullopt;
    default: return has(instruction.op, OpInfo::barrier) ? std::nullopt : std::optional(1U);
  }
}

}  // namespace

std::optional<uint32_t> bounded_cost(const Module& module, FunctionId id, uint32_t limit) {
  const Function& function = module[id];
  if (!function.has_body()) return std::nullopt;
  uint32_t total = 0;
  for (const Instruction& instruction : function.instruction_table()) {
    if (instruction.block == Block::none) continue;
    std::optional<uint32_t> cost = cost_of(module, instruction, limit - total);
    if (!cost || (total += *cost) > limit) return std::nullopt;
  }
  ControlFlow flow;
  flow.update(function);
  return flow.loops().empty() ? std::optional(total) : std::nullopt;
}

}  // namespace c0n::ir
