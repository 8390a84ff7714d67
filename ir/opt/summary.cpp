#include "ir/opt/summary.h"

#include <algorithm>

#include "ir/opt/escape.h"

namespace c0n::ir {

void start_summaries(Program& program) {
  const CallGraph& calls = *program.calls;
  auto& summaries = program.summaries;
  summaries.assign(program.module.function_count(), {});
  ControlFlow flow;
  for (size_t position = calls.bottom_up().size(); position-- > 0;) {
    FunctionId id = calls.bottom_up()[position];
    summaries[id].hot |= calls[id].recursive || calls[id].is_value();
    if (summaries[id].hot) {
      for (FunctionId callee : calls.references(id)) summaries[callee].hot = true;
    } else if (!std::ranges::all_of(calls.references(id), [&](FunctionId callee) { return summaries[callee].hot; })) {
      const Function& function = program.module[id];
      flow.update(function);
      for (Value value : function.mentions())
        if (function[value].op == Op::call && flow.loop_depth(function[value].block) > 0)
          summaries[function[value].callee()].hot = true;
    }
  }
}

void summarise(Context& context) {
  const Function& function = context.function;
  FunctionSummary& summary = context.program.summaries[context.id];
  summary.size = code_size(function);
  summary.has_loop = !context.order().headers().empty();
  if ((*context.program.calls)[context.id].recursive)
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        summary.calls_itself |= is_direct_call(function[value].op) && function[value].callee() == context.id;
  summary.escaping_parameters = escaping_parameters(function, find_reach(context));
  summary.prepared = true;
}

uint32_t code_size(const Function& function) {
  uint32_t size = 0;
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      const Instruction& instruction = function[value];
      bool is_free = has(instruction.op, OpInfo::opener) || instruction.op == Op::jump || instruction.op == Op::ret ||
                     instruction.op == Op::length || instruction.failure == abi::Failure::null_pointer;
      if (!is_free) size += has(instruction.op, OpInfo::calls | OpInfo::fresh) ? 3 : 1;
    }
  }
  return size;
}

}  // namespace c0n::ir
