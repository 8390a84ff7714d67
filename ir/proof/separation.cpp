#include "ir/proof/separation.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/edit.h"

namespace c0n::ir::proof {
namespace {

bool is_invariant(const Function& body, const ControlFlow& flow, LoopId loop, Value value, uint32_t depth = 6) {
  const Instruction& instruction = body[value];
  if (instruction.block == Block::none || !flow.contains(flow[loop], instruction.block)) return true;
  if (instruction.op == Op::load) return instruction.memory_class() == MemoryClass::immutable && instruction.scale == 0;
  auto operands = body.operands(value);
  return depth > 0 && has(instruction.op, OpInfo::pure) && std::ranges::all_of(operands, [&](Value operand) {
           return is_invariant(body, flow, loop, operand, depth - 1);
         });
}

// Whether an innermost loop stores to the array, reads another of its class, and keeps coming back to one place in
// either, which could then stay in a register.
bool is_useful(const Function& body, const ControlFlow& flow, const Separable& separable) {
  struct Use {
    bool stores = false;
    bool reads_other = false;
    bool comes_back = false;
  };
  std::set<Value> own(separable.accesses.begin(), separable.accesses.end());
  std::map<LoopId, Use> uses;
  for (Value value : IdRange<Value>(own.empty() ? 0 : body.value_count())) {
    const Instruction& access = body[value];
    if ((access.op != Op::load && access.op != Op::store) || access.subject != body[*own.begin()].subject) continue;
    LoopId loop = flow.loop_of(access.block);
    if (loop == LoopId::none || !flow[loop].innermost) continue;
    Use& use = uses[loop];
    use.stores |= access.op == Op::store && own.contains(value);
    use.reads_other |= access.op == Op::load && !own.contains(value);
    use.comes_back |=
        is_invariant(body, flow, loop, access.inputs[0]) && is_invariant(body, flow, loop, access.inputs[1]);
    if (use.stores && use.reads_other && use.comes_back) return true;
  }
  return false;
}

void give_own_classes(Module& module, Function& body, const Plan& plan) {
  for (const Separable& separable : plan.separated) {
    MemoryClass own = module.add_memory_class();
    for (Value access : separable.accesses) body[access].subject = index_of(own);
  }
}

}  // namespace

void keep_useful_separations(const Module& module, Survey& survey, const Construct& construct, Plan& plan) {
  const auto& nesting = module.parallel_functions;
  if (plan.cases.size() != 1 || plan.may_have_other_cases || std::ranges::contains(nesting, construct.body))
    plan.separated.clear();
  std::erase_if(plan.separated, [&](const Separable& separable) {
    return !is_useful(module[construct.body], survey.guards(construct.body).flow(), separable);
  });
}

void separate(Module& module, const Construct& construct, const Plan& plan, Value outcome) {
  if (!plan.needs_test()) return give_own_classes(module, module[construct.body], plan);
  FunctionId copy = module.add_function({});
  module[copy] = module[construct.body];
  give_own_classes(module, module[copy], plan);

  Function& owner = module[construct.function];
  Block before = owner[construct.value].block;
  Block after = split_before(owner, owner[construct.value].next);
  Block plain = split_before(owner, construct.value);
  Block apart = owner.add_block();
  Builder build(owner);
  build.speak_for(construct.value);
  build.move_to_end(before);
  build.branch(Condition::eq, outcome, build.i32(int64_t(Outcome::at_once_and_separate)), apart, plain);
  build.move_to_end(plain);
  build.jump(after);
  build.move_to_end(apart);
  auto operands = construct.operands;
  operands[loop_operand::body] = build.closure(copy, construct.captures);
  build.emit({.op = Op::parallel_for, .subject = owner[construct.value].subject}, operands);
  build.jump(after);
}

}  // namespace c0n::ir::proof
