#include "ir/edit.h"

#include "ir/fold.h"

namespace c0n::ir {
namespace {

bool is_longer(const Function& function, Block block, uint32_t length) {
  Value value = function[block].first;
  for (; value != Value::none && length > 0; --length) value = function[value].next;
  return value != Value::none;
}

}  // namespace

Block split_before(Function& function, Value first_moved) {
  Block head = function[first_moved].block;
  Block tail = function.add_block();
  for (Value value = first_moved; value != Value::none;) {
    Value next = function[value].next;
    function.remove(value);
    function.insert(value, tail, Value::none);
    value = next;
  }
  function.move_successors(head, tail);
  return tail;
}

void continue_if(Builder& build, Condition condition, Value a, Value b, Block otherwise) {
  if (decide(build.function(), condition, a, b) == true) return;
  Block next = build.function().add_block();
  build.branch(condition, a, b, next, otherwise);
  build.move_to_end(next);
}

void continue_if_readable(Builder& build, const Instruction& load, Block otherwise) {
  Place place = place_of(load);
  if (place.scale == 0) return continue_if(build, Condition::ne, place.base, build.null(), otherwise);
  continue_if(build, Condition::ult, place.index, build.length(place.base), otherwise);
}

void keep_only_successor(Function& function, Block block, Block kept) {
  const auto& successors = function[block].successors;
  for (uint32_t position = successors.size(); position-- > 0;)
    if (successors[position] != kept) function.remove_edge(block, successors[position]);
  // The old terminator may still be a key in a table of values, so it is left as it is.
  const Instruction& old = function.terminator(block);
  Value jump = function.create({.op = Op::jump, .frame = old.frame, .location = old.location});
  function.remove(function[block].last);
  function.insert(jump, block, Value::none);
}

void absorb_successors(Function& function, Block block, uint32_t longest) {
  while (function[block].successors.size() == 1) {
    Block next = function[block].successors[0];
    if (function[next].predecessors.size() > 1 || (function[next].cold && !function[block].cold)) return;
    if (longest < function.value_count() && is_longer(function, next, longest)) return;
    remove_trivial_phis(function, next);
    function.remove(function[block].last);
    function.remove_edge(block, next);
    for (Value value : function.instructions(next)) {
      function.remove(value);
      function.insert(value, block, Value::none);
    }
    function.move_successors(next, block);
  }
}

bool agree_on_phis(const Function& function, Block target, Block one, Block other) {
  for (Value phi : function.phis(target))
    if (function.resolve(function.incoming(phi, one)) != function.resolve(function.incoming(phi, other))) return false;
  return true;
}

void clear_block(Function& function, Block block) {
  while (!function[block].successors.empty()) function.remove_edge(block, function[block].successors.back());
  for (Value value : function.instructions(block)) function.remove(value);
}

void clear_unreachable_blocks(Function& function, const BlockOrder& order) {
  for (Block block : function.blocks())
    if (function[block].first != Value::none && !order.is_reachable(block)) clear_block(function, block);
}

Block funnel(Function& function, Block block, std::span<const Block> predecessors) {
  if (predecessors.size() == 1) return function.split_edge(predecessors[0], block);
  Block merge = function.add_block();
  Builder build(function);
  SmallVector<Value, 8> merged;
  for (Value phi : function.phis(block)) {
    SmallVector<Value, 8> inputs;
    for (Block predecessor : predecessors) inputs.push_back(function.incoming(phi, predecessor));
    merged.push_back(build.phi(merge, function[phi].type, inputs));
  }
  for (Block predecessor : predecessors) function.redirect_edge(predecessor, block, merge);
  build.move_to_end(merge);
  build.speak_for(function[predecessors[0]].last);
  build.jump(block);
  for (uint32_t number = 0; Value phi : function.phis(block)) function.add_operand(phi, merged[number++]);
  remove_trivial_phis(function, merge);
  return merge;
}

bool remove_trivial_phis(Function& function, Block block) {
  bool removed = false;
  for (Value phi : function.phis(block)) {
    function.resolve_operands(phi);
    Value only = Value::none;
    bool trivial = true;
    for (Value operand : function.operands(phi)) {
      if (operand == phi || operand == only) continue;
      trivial &= only == Value::none;
      only = operand;
    }
    if (!trivial || only == Value::none) continue;
    function.replace(phi, only);
    removed = true;
  }
  return removed;
}

}  // namespace c0n::ir
