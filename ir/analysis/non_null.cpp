#include "ir/analysis/non_null.h"

#include "ir/fold.h"

namespace c0n::ir {
namespace {

constexpr int most_search_steps = 32;

}  // namespace

void NonNull::learn_of_cells() {
  for (Block block : flow_.dominator_order()) {
    learn_on_entry(block);
    for (Value value : function_.instructions(block))
      if (function_[value].scale == 0 && function_[value].failure != abi::Failure::index) learn_from(value);
  }
}

void NonNull::learn_on_entry(Block block) {
  if (function_[block].predecessors.size() != 1) return;
  Block from = function_[block].predecessors[0];
  const Instruction& test = function_.terminator(from);
  if (test.op != Op::branch) return;
  Condition holding = function_[from].successors[0] == block ? test.condition : negated(test.condition);
  if (holding == Condition::ne && function_.is_constant(test.inputs[1], 0)) learn(test.inputs[0], block);
}

void NonNull::learn_from(Value value) {
  const Instruction& instruction = function_[value];
  if (instruction.op == Op::load || instruction.op == Op::store || instruction.failure == abi::Failure::null_pointer) {
    learn(instruction.inputs[0], instruction.block);
  } else if (instruction.failure == abi::Failure::index && function_[instruction.inputs[1]].op == Op::length) {
    learn(function_[instruction.inputs[1]].inputs[0], instruction.block);
  }
}

void NonNull::learn(Value pointer, Block block) {
  pointer = function_.resolve(pointer);
  if (function_[pointer].type != Type::ptr) return;
  if (!latest_.contains(pointer)) latest_.resize(function_.value_count());
  uint32_t& latest = latest_[pointer];
  if (latest != 0 && flow_.dominates(evidence_[latest].block, block)) return;
  evidence_.push_back({block, latest});
  latest = uint32_t(evidence_.size() - 1);
}

bool NonNull::holds(Value pointer, Block block) const {
  pointer = function_.resolve(pointer);
  if (is_object(function_, pointer)) return true;
  uint32_t next = latest_.contains(pointer) ? latest_[pointer] : 0;
  for (int budget = most_search_steps; next != 0 && budget > 0; next = evidence_[next].earlier, --budget)
    if (flow_.dominates(evidence_[next].block, block)) return true;
  return function_[pointer].op == Op::pin && holds(function_[pointer].inputs[0], block);
}

bool NonNull::can_load(const Instruction& load, Block block) {
  if (load.scale != 0 || load.memory_class() == MemoryClass::runtime) return false;
  if (!std::exchange(knows_cells_, true)) learn_of_cells();
  return holds(load.inputs[0], block);
}

}  // namespace c0n::ir
