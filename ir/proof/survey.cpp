#include "ir/proof/survey.h"

#include <algorithm>

namespace c0n::ir::proof {
namespace {

constexpr uint32_t deepest_summary = 200;

bool starts_before(const CodeRange& a, const CodeRange& b) {
  return std::pair(a.function, a.begin) < std::pair(b.function, b.begin);
}

}  // namespace

Construct::Construct(const Module& module, Site site)
    : Site(site),
      owner(module[function]),
      loop(module.parallel_loops[owner[value].subject]),
      operands(owner.operands(value)),
      body(owner[operands[loop_operand::body]].callee()),
      captures(owner.operands(operands[loop_operand::body])) {}

Value reduced_value(const Function& owner, Value construct, uint32_t number) {
  Value totals = owner.operands(construct)[loop_operand::totals];
  Value store = totals;
  while (owner[store].op != Op::store || owner[store].inputs[0] != totals ||
         owner[store].offset != total_offset(number))
    store = Value(index_of(store) + 1);
  return owner[store].inputs[2];
}

Guards::Guards(const Function& function) : function_(function), of_block_(function.block_count(), Guard::none) {
  flow_.update(function);
  for (Block block : flow_.dominator_order().subspan(1)) {
    Block above = flow_.immediate_dominator(block);
    of_block_[block] = function[block].predecessors.size() == 1 ? of_edge(above, block) : of(above);
  }
}

Guard Guards::of_edge(Block from, Block to) const {
  if (function_.terminator(from).op != Op::branch) return of(from);
  return Guard(2 * index_of(from) + function_[from].successors.find(to));
}

Survey::Survey(const Module& module, bool with_contracts) : module_(module) {
  if (with_contracts) return;
  contracts_ = module.source_notes.contracts;
  std::ranges::sort(contracts_, starts_before);
}

bool Survey::is_in_contract(FunctionId function, Value value) const {
  auto next = std::upper_bound(contracts_.begin(), contracts_.end(), CodeRange{function, value}, starts_before);
  return next != contracts_.begin() && next[-1].function == function && next[-1].contains(value);
}

const Guards& Survey::guards(FunctionId function) {
  return guards_.try_emplace(function, module_[function]).first->second;
}

Effects Survey::effects_of(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  switch (instruction.op) {
    case Op::load: return {.reads = class_set(instruction.memory_class())};
    case Op::store: return {.writes = class_set(instruction.memory_class())};
    case Op::sync: return {};
    case Op::call:
    case Op::call_closure: {
      const Function& callee = module_[instruction.callee()];
      if (!callee.has_body()) return callee.effects.reads == 0 ? callee.effects : Effects::anything();
      return depth_ < deepest_summary ? summary(instruction.callee()).effects : Effects::anything();
    }
    default: return has(instruction.op, OpInfo::barrier | OpInfo::calls) ? Effects::anything() : Effects();
  }
}

// While it is being made, a summary says that anything may happen, which is what a recursive call then finds.
const Summary& Survey::summary(FunctionId id) {
  auto [entry, is_new] = summaries_.try_emplace(id);
  Summary& summary = entry->second;
  if (!is_new) return summary;
  summary.effects = Effects::anything();
  const Function& function = module_[id];
  Effects effects;
  ++depth_;
  for (Value value : IdRange<Value>(function.value_count())) {
    const Instruction& instruction = function[value];
    if (!has(instruction.op, OpInfo::reads | OpInfo::effect) || instruction.block == Block::none || skips(id, value))
      continue;
    effects |= effects_of(function, value);
    summary.weight += has(instruction.op, OpInfo::reads | OpInfo::calls) || instruction.op == Op::store;
    if (instruction.op == Op::ret) summary.returns.push_back(value);
    if (instruction.op == Op::store && function[instruction.inputs[2]].type == Type::ptr)
      summary.pointer_stores.push_back(value);
  }
  --depth_;
  summary.effects = effects;
  return summary;
}

void Survey::reach(FunctionId function, std::vector<FunctionId>& pending) {
  if (!uses_->is_reached[function]) pending.push_back(function);
  uses_->is_reached[function] = true;
}

void Survey::note_use(const Instruction& instruction, Site site, std::vector<FunctionId>& pending) {
  if (instruction.op == Op::call_value) uses_->value_calls[instruction.subject].push_back(site);
  if (!(info(instruction.op).fields & OpInfo::callee) || !module_[instruction.callee()].has_body()) return;
  FunctionId used = instruction.callee();
  reach(used, pending);
  if (is_direct_call(instruction.op)) uses_->calls[used].push_back(site);
  if (instruction.op == Op::closure) uses_->closures[used].push_back(site);
  // An outlined block has no signature.
  bool makes_value = instruction.op == Op::closure || instruction.op == Op::function_value;
  if (!makes_value || module_[used].signature == 0 || uses_->is_value[used]) return;
  uses_->is_value[used] = true;
  uses_->values[module_[used].signature].push_back(used);
}

Survey::Uses& Survey::uses() {
  if (uses_) return *uses_;
  uses_ = std::make_unique<Uses>();
  uses_->is_reached.assign(module_.function_count(), false);
  uses_->is_value.assign(module_.function_count(), false);
  std::vector<FunctionId> pending;
  reach(module_.main, pending);
  for (FunctionId id : module_.source_notes.loop_holders) reach(id, pending);
  while (!pending.empty()) {
    FunctionId id = pending.back();
    pending.pop_back();
    const Function& function = module_[id];
    for (Value value : IdRange<Value>(function.value_count())) {
      if (function[value].block == Block::none || skips(id, value)) continue;
      note_use(function[value], {id, value}, pending);
      for (Value operand : function.operands(value))
        if (function[operand].block == Block::none) note_use(function[operand], {id, value}, pending);
    }
  }
  return *uses_;
}

}  // namespace c0n::ir::proof
