// Walks the function, and copies its blocks and phis.
#include "regalloc/select/selector.h"

#include <algorithm>
#include <array>

namespace c0n::regalloc {
namespace {

using ir::Op;

// Folding a load keeps the registers of its address live instead of its result, so it does not move far.
constexpr uint32_t farthest_fold = 16;

bool fits_offset(int64_t offset) { return offset > INT32_MIN / 2 && offset < INT32_MAX / 2; }

}  // namespace

void Selector::run(ir::FunctionId id, Function& output) {
  id_ = id;
  source_ = &module_[id];
  output_ = &output;
  output.clear();
  numbers_.clear();
  pooled_.clear();
  // Growing step by step would touch twice the memory, which in a huge function costs more than selecting does.
  const uint32_t size = survey();
  output.values.reserve(size);
  output.instructions.reserve(size);
  output.operand_pool.reserve(3 * size_t(size));
  output.blocks.reserve(uint32_t(source_->layout.size()));
  if (source_->variable_area != ir::Value::none) object_offset(source_->variable_area);  // makes it the first
  copy_blocks();

  // The instructions come out backwards, and are turned round at the end.
  for (size_t index = source_->layout.size(); index-- > 0;) select_block(source_->layout[index]);
  std::ranges::reverse(output.instructions);
  uint32_t count = uint32_t(output.instructions.size());
  for (BlockData& block : output.blocks)
    block.instructions = {count - block.instructions.end, count - block.instructions.begin};
  facts_ = {};  // its memory serves the allocator
}

// Counts uses, and finds how far down each load may move: not past a write of its memory, and if it may fault, not
// past anything else that can be seen, nor past an access that counts on its check. Gives the number of instructions.
uint32_t Selector::survey() {
  facts_.assign(source_->value_count(), {});
  uint32_t position = source_->value_count();
  uint32_t next_effect = position;
  uint32_t next_barrier = position;
  std::array<uint32_t, 64> next_store;
  next_store.fill(position);
  auto store_of = [&](const ir::Instruction& access) -> uint32_t& {
    return next_store[access.subject % next_store.size()];
  };

  for (size_t index = source_->layout.size(); index-- > 0;) {
    for (ir::Value value = (*source_)[source_->layout[index]].last; value != ir::Value::none;
         value = at(value).previous) {
      const ir::Instruction& instruction = at(value);
      Facts& facts = facts_[value];
      facts.position = --position;
      for (ir::Value operand : source_->operands(value)) ++facts_[operand].uses;
      if (ir::is_vector(instruction.type))
        output_->widest_vector = std::max(output_->widest_vector, ir::size_of(instruction.type));

      if (instruction.op == Op::load && instruction.memory_class() != ir::MemoryClass::runtime) {
        facts.deadline = std::min({position + farthest_fold, next_barrier, store_of(instruction)});
        if (instruction.failure != abi::Failure::none)
          facts.deadline = std::min({facts.deadline, next_effect, facts_[instruction.inputs[0]].next_access});
      }
      if (instruction.op == Op::load || instruction.op == Op::address)
        facts_[instruction.inputs[0]].next_access = position;
      if (!instruction.has_effect()) continue;
      facts.is_needed = true;
      next_effect = position;
      if (instruction.op == Op::store || instruction.op == Op::store_masked) store_of(instruction) = position;
      if (ir::has(instruction.op, ir::OpInfo::calls | ir::OpInfo::barrier) || instruction.op == Op::keep_alive ||
          (instruction.op == Op::store && instruction.memory_class() == ir::MemoryClass::runtime))
        next_barrier = position;
    }
  }
  return source_->value_count() - position;
}

void Selector::copy_blocks() {
  blocks_.assign(source_->block_count(), Block::none);
  for (ir::Block block : source_->layout) {
    const ir::BlockData& data = (*source_)[block];
    blocks_[block] = output_->blocks.add(
        {.frequency = data.frequency, .cold = data.cold, .starts_inner_loop = data.starts_inner_loop});
  }
  std::vector<Block>& edges = output_->edge_pool;
  auto copy_edges = [&](std::span<const ir::Block> ends) {
    uint32_t begin = uint32_t(edges.size());
    for (ir::Block end : ends)
      if (blocks_[end] != Block::none) edges.push_back(blocks_[end]);
    return Slice{begin, uint32_t(edges.size())};
  };
  for (ir::Block block : source_->layout) {
    BlockData& data = output_->blocks[blocks_[block]];
    data.predecessors = copy_edges((*source_)[block].predecessors);
    data.successors = copy_edges((*source_)[block].successors);
  }
  for (ir::Block block : source_->layout) copy_phis(block);
}

void Selector::copy_phis(ir::Block block) {
  BlockData& data = output_->blocks[blocks_[block]];
  const auto& predecessors = (*source_)[block].predecessors;
  data.phis.begin = uint32_t(output_->phi_pool.size());
  for (ir::Value phi : source_->phis(block)) {
    if (facts_[phi].uses == 0) continue;
    std::span<const ir::Value> inputs = source_->operands(phi);
    Phi copy = {Virtual::none, uint32_t(output_->phi_inputs.size())};
    for (uint32_t position = 0; position < inputs.size(); ++position)
      if (blocks_[predecessors[position]] != Block::none) output_->phi_inputs.push_back(value_of(inputs[position]));
    copy.result = value_of(phi);
    if (data.predecessors.size() > 1) output_->phi_pool.push_back(copy);
  }
  data.phis.end = uint32_t(output_->phi_pool.size());
}

void Selector::select_block(ir::Block block) {
  std::vector<Instruction>& instructions = output_->instructions;
  uint32_t begin = uint32_t(instructions.size());
  auto turn_round = [&](size_t first) { std::reverse(instructions.begin() + ptrdiff_t(first), instructions.end()); };
  for (ir::Value value = (*source_)[block].last; value != ir::Value::none; value = at(value).previous) {
    const ir::Instruction& instruction = at(value);
    if (ir::has(instruction.op, ir::OpInfo::opener)) break;
    if (facts_[value].is_absorbed || !(is_wanted(value) || facts_[value].is_needed)) continue;
    size_t first = instructions.size();
    current_ = value;
    select_any(value);
    turn_round(first);
  }
  if (block == ir::Block::entry) {
    size_t first = instructions.size();
    select_entry();
    turn_round(first);
  }
  output_->blocks[blocks_[block]].instructions = {begin, uint32_t(instructions.size())};
}

void Selector::select_any(ir::Value value) {
  const ir::Instruction& instruction = at(value);
  switch (instruction.op) {
    case Op::jump: emit(CommonOpcode::jump); return;
    case Op::ret: return select_return(value);
    case Op::unreachable: emit(CommonOpcode::stop).flags |= Instruction::stops; return;
    case Op::call:
    case Op::call_closure:
    case Op::call_value: return select_call(value);
    case Op::keep_alive:
      if (Virtual kept = value_of(instruction.inputs[0]); !output_->values[kept].is_constant())
        emit(CommonOpcode::nothing, {use(kept, Operand::foldable)});
      return;
    default:
      if (!changes_no_bit(instruction) && !is_constant_data(instruction)) select(value);
  }
}

Address Selector::address_of(ir::Value access) const {
  auto parts_of = [&](const ir::Instruction& instruction) {
    Address address = {instruction.inputs[0], instruction.inputs[1], instruction.scale, instruction.offset};
    int64_t constant = 0;
    ir::Value rest = address.index;
    if (address.scale == 0 || at(rest).op == Op::constant) {
      constant = address.scale == 0 ? 0 : at(rest).bits();
      rest = ir::Value::none;
    } else if (at(rest).op == Op::add && at(rest).type == ir::Type::i64 && number(at(rest).inputs[1])) {
      // Not for an i32, whose other operand may be negative.
      constant = at(at(rest).inputs[1]).bits();
      rest = at(rest).inputs[0];
    }
    if (!fits_offset(constant) || !fits_offset(address.offset + constant * address.scale)) {
      if (address.scale != 0) return address;
    }
    return Address{address.base, rest, rest == ir::Value::none ? 0 : address.scale,
                   int32_t(address.offset + constant * address.scale)};
  };

  Address outer = parts_of(at(access));
  if (at(outer.base).op != Op::address) return outer;
  Address inner = parts_of(at(outer.base));
  bool has_index = inner.index != ir::Value::none;
  if (has_index && (outer.index != ir::Value::none || !is_private(outer.base, Op::address))) return outer;
  if (at(outer.base).block != at(current_).block || !fits_offset(int64_t(outer.offset) + inner.offset)) return outer;
  const Address& indexed = has_index ? inner : outer;
  return {inner.base, indexed.index, indexed.scale, outer.offset + inner.offset};
}

int32_t Selector::object_offset(ir::Value object) {
  uint32_t& offset_plus_one = facts_[object].deadline;
  if (offset_plus_one == 0) {
    offset_plus_one = output_->frame.object_bytes + 1;
    output_->frame.object_bytes += std::max((at(object).scale + 7) & ~7U, 8U);
  }
  return int32_t(offset_plus_one - 1);
}

}  // namespace c0n::regalloc
