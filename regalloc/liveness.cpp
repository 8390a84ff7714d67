#include "regalloc/liveness.h"

#include <algorithm>

namespace c0n::regalloc {
namespace {

constexpr uint32_t most_clobbers_inspected = 12;
constexpr float rare_share = 0.125F;  // of the frequency of a definition

}  // namespace

void Liveness::compute(const Function& function) {
  lifetimes_.assign(function.values.size(), {});
  blocks_.assign(function.blocks.size(), {});
  ranges_.clear();
  travellers_.clear();
  collect_uses(function);
  bool has_loop = find_loops(function);

  find_ranges(function, !has_loop || !has_side_entry(function));
  for (Virtual value : function.values.ids()) {
    const Lifetime& lifetime = lifetimes_[value];
    if (clobbers_from_[instruction_at(lifetime.start + 1)] > clobbers_from_[instruction_at(lifetime.end)])
      find_crossings(function, value);
  }
  if (has_loop && function.is_optimised) find_pressure(function);
}

// Goes backwards, so that each value's list of uses comes out in order.
void Liveness::collect_uses(const Function& function) {
  uses_.resize(function.operand_pool.size() + function.phi_inputs.size());
  use_count_ = 0;
  ranges_.reserve(function.values.size());
  ties_.clear();
  clobbers_.clear();
  clobbers_from_.resize(function.instructions.size() + 1);
  clobbers_from_.back() = 0;

  for (uint32_t number = function.blocks.size(); number-- > 0;) {
    Block block = Block(number);
    const BlockData& data = function.blocks[block];
    if (data.successors.size() == 1) {
      for (const Phi& phi : function.phis(function.successors(block)[0]))
        add_use(function.input(phi, data.position), end_of(data) - 1, block, data.frequency);
    }
    for (uint32_t index = data.instructions.end; index-- > data.instructions.begin;)
      note_instruction(function, block, index);
    for (const Phi& phi : function.phis(block)) add_definition(phi.result, start_of(data), block);
  }
}

inline void Liveness::note_instruction(const Function& function, Block block, uint32_t index) {
  const Instruction& instruction = function.instructions[index];
  float frequency = function.blocks[block].frequency;
  RegisterSet clobbers = instruction.clobbers;
  Virtual result = Virtual::none;
  for (const Operand& operand : function.operands(instruction)) {
    Lifetime& lifetime = lifetimes_[operand.value];
    if (operand.has(Operand::defines)) {
      add_definition(operand.value, write_point(index), block);
      if (result == Virtual::none) result = operand.value;
      if (operand.has(Operand::fixed) && index > 0) clobbers |= operand.reg;
      continue;
    }
    add_use(operand.value, read_point(index), block, frequency * reload_share(operand));
    if (operand.has(Operand::fixed) && !function.blocks[block].cold) lifetime.fixed_use = operand.reg;
    if (operand.has(Operand::tied) && result != Virtual::none) ties_.push_back({result, operand.value});
  }
  if (instruction.has(Instruction::calls)) blocks_[block].has_call = true;
  if (!clobbers.empty()) clobbers_.push_back({clobbers, frequency});
  clobbers_from_[index] = uint32_t(clobbers_.size());
}

inline void Liveness::add_use(Virtual value, Point point, Block block, float cost) {
  Lifetime& lifetime = lifetimes_[value];
  uint32_t index = use_count_++;
  uses_[index] = {point, lifetime.first_use, block, cost};
  if (lifetime.first_use == Use::none) lifetime.last_use = index;
  lifetime.first_use = index;
}

// All the value's uses have been seen by now.
inline void Liveness::add_definition(Virtual value, Point point, Block block) {
  Lifetime& lifetime = lifetimes_[value];
  lifetime.block = block;
  lifetime.start = point;
  if (lifetime.last_use == Use::none)
    set_range(value, point + 1);
  else if (uses_[lifetime.last_use].block == block)
    set_range(value, uses_[lifetime.last_use].point + 1);
  else
    travellers_.push_back(value);
}

// A loop is the run of blocks from the target of a backward edge to its source. Tells whether there is any.
bool Liveness::find_loops(const Function& function) {
  loops_.assign(function.blocks.size(), {});
  std::vector<OpenLoop>& outermost = open_loops_;  // among the loops that start after this block, the first on top
  outermost.clear();
  for (uint32_t number = function.blocks.size(); number-- > 0;) {
    Block block = Block(number);
    blocks_[block].loops_end = end_of(function.blocks[block]);
    LoopShape& loop = loops_[block];
    for (Block from : function.predecessors(block))
      if (from >= block && (loop.last == Block::none || from > loop.last)) loop.last = from;
    if (loop.last == Block::none) continue;
    for (; !outermost.empty() && outermost.back().header <= loop.last; outermost.pop_back()) {
      const LoopShape& inner = loops_[outermost.back().header];
      loop.height = std::max(loop.height, inner.height + 1);
      loop.last = std::max(loop.last, inner.last);
    }
    outermost.push_back({block, 0});
  }
  for (auto [header, unused] : outermost) {
    Block last = loops_[header].last;
    for (uint32_t number = index_of(header); number <= index_of(last); ++number)
      blocks_[Block(number)].loops_end = end_of(function.blocks[last]);
  }
  return !outermost.empty();
}

bool Liveness::has_side_entry(const Function& function) {
  open_loops_.clear();
  for (Block block : function.blocks.ids()) {
    while (!open_loops_.empty() && loops_[open_loops_.back().header].last < block) open_loops_.pop_back();
    for (Block from : function.predecessors(block))
      if (!open_loops_.empty() && from < open_loops_.back().header) return true;
    if (loops_[block].last != Block::none) open_loops_.push_back({block, 0});
  }
  return false;
}

void Liveness::find_crossings(const Function& function, Virtual value) {
  Lifetime& lifetime = lifetimes_[value];
  float rare = std::min(function.blocks[lifetime.block].frequency, 1.0F) * rare_share;
  uint32_t inspected = 0;
  for (Range range : ranges(value)) {
    // An instruction is crossed if the range holds both of its points.
    uint32_t first = instruction_at(range.from + 1);
    uint32_t past = std::max(first, instruction_at(range.to));
    for (uint32_t index = clobbers_from_[first]; index-- > clobbers_from_[past];) {
      if (++inspected > most_clobbers_inspected) return;
      if (clobbers_[index].frequency < rare) continue;
      lifetime.clobbered |= clobbers_[index].registers;
      lifetime.crossings += clobbers_[index].frequency;
    }
  }
}

void Liveness::find_pressure(const Function& function) {
  pressure_.assign(read_point(uint32_t(function.instructions.size())) + 1, {0, 0});
  for (Virtual value : function.values.ids()) {
    size_t bank = size_t(function.values[value].bank);
    for (Range range : ranges(value)) {
      ++pressure_[range.from][bank];
      --pressure_[range.to][bank];
    }
  }
  for (size_t point = 1; point < pressure_.size(); ++point) {
    pressure_[point][0] += pressure_[point - 1][0];
    pressure_[point][1] += pressure_[point - 1][1];
  }
}

}  // namespace c0n::regalloc
