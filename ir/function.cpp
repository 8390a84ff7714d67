#include "ir/function.h"

#include <algorithm>

namespace c0n::ir {

Value Function::create(Instruction instruction, std::span<const Value> variadic_operands) {
  assert(info(instruction.op).operand_count == OpInfo::variadic);
  // A phi is mostly made empty and then given two operands.
  size_t capacity = std::max<size_t>(variadic_operands.size(), instruction.op == Op::phi ? 2 : 0);
  size_t start = operand_pool_.size();
  operand_pool_.resize(start + capacity);
  std::copy(variadic_operands.begin(), variadic_operands.end(), operand_pool_.data() + start);
  instruction.inputs = {Value(start), Value(variadic_operands.size()), Value(capacity)};
  return create(instruction);
}

void Function::add_operand(Value variadic, Value operand) {
  auto& pool = instructions_[variadic].inputs;
  uint32_t count = index_of(pool[pool_count]);
  if (pool[pool_count] == pool[pool_capacity]) {
    size_t start = operand_pool_.size();
    pool[pool_capacity] = Value(2 * count + 1);
    operand_pool_.resize(start + index_of(pool[pool_capacity]));
    std::copy_n(operand_pool_.data() + index_of(pool[pool_start]), count, operand_pool_.data() + start);
    pool[pool_start] = Value(start);
  }
  operand_pool_[index_of(pool[pool_start]) + count] = operand;
  pool[pool_count] = Value(count + 1);
}

void Function::drop_first_operand(Value variadic) {
  auto& pool = instructions_[variadic].inputs;
  pool = {Value(index_of(pool[pool_start]) + 1), Value(index_of(pool[pool_count]) - 1),
          Value(index_of(pool[pool_capacity]) - 1)};
}

Value Function::intern(const Instruction& floating) {
  Value& slot = constants_.slot(instructions_, floating);
  if (slot == Value::none) slot = create(floating);
  return slot;
}

Value Function::constant(Type type, int64_t bits) {
  Instruction instruction{.op = Op::constant, .type = type};
  instruction.set_bits(type == Type::i32 ? int32_t(bits) : bits);
  return intern(instruction);
}

void Function::insert(Value value, Block block, Value before) {
  BlockData& data = blocks_[block];
  Value& backward = before == Value::none ? data.last : instructions_[before].previous;
  Instruction& instruction = instructions_[value];
  instruction.block = block;
  instruction.previous = backward;
  instruction.next = before;
  (backward == Value::none ? data.first : instructions_[backward].next) = value;
  backward = value;
}

void Function::remove(Value value) {
  Instruction& instruction = instructions_[value];
  BlockData& data = blocks_[instruction.block];
  (instruction.previous == Value::none ? data.first : instructions_[instruction.previous].next) = instruction.next;
  (instruction.next == Value::none ? data.last : instructions_[instruction.next].previous) = instruction.previous;
  instruction.block = Block::none;
}

void Function::move_before(Value value, Value before) {
  remove(value);
  insert(value, instructions_[before].block, before);
}

void Function::replace(Value old, Value successor) {
  assert(resolve(successor) != old);
  remove(old);
  instructions_[old].op = Op::replaced;
  instructions_[old].inputs[0] = successor;
  has_replacements_ = true;
}

void Function::resolve_all_operands() {
  auto is_replaced = [&](Value operand) { return instructions_[operand].op == Op::replaced; };
  for (Value value : values())
    if (instructions_[value].block != Block::none && any_operand(value, is_replaced)) resolve_operands(value);
  has_replacements_ = false;
}

Block Function::add_block() {
  ++edge_version_;
  return blocks_.add({});
}

// The predecessor must lead to the block already.
void Function::set_predecessor(Block block, uint32_t number, Block predecessor) {
  blocks_[block].predecessors[number] = predecessor;
  blocks_[predecessor].arrivals[blocks_[predecessor].successors[0] != block] = number;
}

void Function::add_predecessor(Block block, Block predecessor) {
  blocks_[block].predecessors.push_back(predecessor);
  set_predecessor(block, blocks_[block].predecessors.size() - 1, predecessor);
}

void Function::add_edge(Block from, Block to) {
  blocks_[from].successors.push_back(to);
  add_predecessor(to, from);
  ++edge_version_;
}

void Function::drop_predecessor(Block block, Block predecessor) {
  uint32_t position = predecessor_number(predecessor, block);
  set_predecessor(block, position, blocks_[block].predecessors.back());
  blocks_[block].predecessors.pop_back();
  for (Value phi : phis(block)) {
    std::span<Value> inputs = operands(phi);
    inputs[position] = inputs.back();
    instructions_[phi].inputs[pool_count] = Value(inputs.size() - 1);
  }
  ++edge_version_;
}

void Function::remove_edge(Block from, Block to) {
  drop_predecessor(to, from);
  BlockData& data = blocks_[from];
  if (data.successors[0] == to) data.arrivals[0] = data.arrivals[1];
  Block* gap = data.successors.begin() + data.successors.find(to);
  std::copy(gap + 1, data.successors.end(), gap);
  data.successors.pop_back();
}

void Function::redirect_edge(Block from, Block old_to, Block new_to) {
  drop_predecessor(old_to, from);
  auto& successors = blocks_[from].successors;
  successors[successors.find(old_to)] = new_to;
  add_predecessor(new_to, from);
}

Block Function::split_edge(Block from, Block to) {
  Block middle = add_block();
  blocks_[middle].successors.push_back(to);
  set_predecessor(to, predecessor_number(from, to), middle);
  auto& successors = blocks_[from].successors;
  successors[successors.find(to)] = middle;
  add_predecessor(middle, from);
  const Instruction& leaving = terminator(from);
  insert(create({.op = Op::jump, .frame = leaving.frame, .location = leaving.location}), middle, Value::none);
  return middle;
}

void Function::move_successors(Block from, Block to) {
  assert(blocks_[to].successors.empty());
  for (Block successor : blocks_[from].successors)
    blocks_[successor].predecessors[predecessor_number(from, successor)] = to;
  blocks_[to].successors = std::move(blocks_[from].successors);
  blocks_[to].arrivals = blocks_[from].arrivals;
  ++edge_version_;
}

void Function::discard_body() {
  discard_graph();
  instructions_ = {};
  frames = Table<Frame, InlinedCall>(1);
}

void Function::discard_graph() {
  Function empty;
  std::swap(blocks_, empty.blocks_);
  std::swap(operand_pool_, empty.operand_pool_);
  std::swap(mentions_, empty.mentions_);
  std::swap(constants_, empty.constants_);
  std::swap(layout, empty.layout);
  ++edge_version_;
}

}  // namespace c0n::ir
