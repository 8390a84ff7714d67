#include "regalloc/liveness.h"

#include <algorithm>

namespace c0n::regalloc {
namespace {

constexpr size_t free_walk_blocks = 48;  // every value may visit this many without drawing on the budget
constexpr size_t budget_per_instruction = 12;
constexpr size_t least_budget = 1 << 14;
constexpr uint32_t most_clobbers_inspected = 12;
constexpr float rare_share = 0.125F;  // of the frequency of a definition

}  // namespace

void Liveness::compute(const Function& function) {
  lifetimes_.assign(function.values.size(), {});
  visits_.assign(function.blocks.size(), {});
  ranges_.clear();
  collect_uses(function);
  bool has_loop = find_loops(function);

  walk_budget_ = least_budget + budget_per_instruction * function.instructions.size();
  for (Virtual value : function.values.ids()) {
    if (lifetimes_[value].block == Block::none) continue;
    find_ranges(function, value);
    if (!clobbers_.empty()) find_crossings(function, value);
  }
  if (has_loop) find_pressure(function);
}

// Goes backwards, so that each value's list of uses comes out in order.
void Liveness::collect_uses(const Function& function) {
  uses_.clear();
  ties_.clear();
  clobbers_.clear();
  clobbers_from_.resize(function.instructions.size() + 1);
  clobbers_from_.back() = 0;

  // A phi's inputs are used in its predecessors, so each of those first learns its position among them.
  for (Block block : function.blocks.ids()) {
    uint32_t position = 0;
    for (Block predecessor : function.predecessors(block)) visits_[predecessor].live_until = position++;
  }
  for (uint32_t number = function.blocks.size(); number-- > 0;) {
    Block block = Block(number);
    const BlockData& data = function.blocks[block];
    if (data.successors.size() == 1) {
      for (const Phi& phi : function.phis(function.successors(block)[0]))
        add_use(function.input(phi, visits_[block].live_until), end_of(data) - 1, block, data.frequency);
    }
    for (uint32_t index = data.instructions.end; index-- > data.instructions.begin;)
      note_instruction(function, block, index);
    for (const Phi& phi : function.phis(block)) {
      lifetimes_[phi.result].block = block;
      lifetimes_[phi.result].start = start_of(data);
    }
  }
}

void Liveness::note_instruction(const Function& function, Block block, uint32_t index) {
  const Instruction& instruction = function.instructions[index];
  float frequency = function.blocks[block].frequency;
  RegisterSet clobbers = instruction.clobbers;
  Virtual result = Virtual::none;
  for (const Operand& operand : function.operands(instruction)) {
    Lifetime& lifetime = lifetimes_[operand.value];
    if (operand.has(Operand::defines)) {
      lifetime.block = block;
      lifetime.start = write_point(index);
      if (result == Virtual::none) result = operand.value;
      if (operand.has(Operand::fixed) && index > 0) clobbers |= operand.reg;
      continue;
    }
    add_use(operand.value, read_point(index), block, frequency * reload_share(operand));
    if (operand.has(Operand::fixed) && !function.blocks[block].cold) lifetime.fixed_use = operand.reg;
    if (operand.has(Operand::tied) && result != Virtual::none) ties_.push_back({result, operand.value});
  }
  if (instruction.has(Instruction::calls)) visits_[block].has_call = true;
  if (!clobbers.empty()) clobbers_.push_back({clobbers, frequency});
  clobbers_from_[index] = uint32_t(clobbers_.size());
}

void Liveness::add_use(Virtual value, Point point, Block block, float cost) {
  uint32_t& first = lifetimes_[value].first_use;
  uses_.push_back({point, first, block, cost});
  first = uint32_t(uses_.size() - 1);
}

// A loop is the run of blocks from the target of a backward edge to its source. Tells whether there is any.
bool Liveness::find_loops(const Function& function) {
  loops_.assign(function.blocks.size(), {});
  std::vector<Block>& outermost = reached_;  // among the loops that start after this block, the first on top
  outermost.clear();
  for (uint32_t number = function.blocks.size(); number-- > 0;) {
    Block block = Block(number);
    visits_[block].loops_end = end_of(function.blocks[block]);
    LoopShape& loop = loops_[block];
    for (Block from : function.predecessors(block))
      if (from >= block && (loop.last == Block::none || from > loop.last)) loop.last = from;
    if (loop.last == Block::none) continue;
    for (; !outermost.empty() && outermost.back() <= loop.last; outermost.pop_back()) {
      const LoopShape& inner = loops_[outermost.back()];
      loop.height = std::max(loop.height, inner.height + 1);
      loop.last = std::max(loop.last, inner.last);
    }
    outermost.push_back(block);
  }
  for (Block header : outermost) {
    Block last = loops_[header].last;
    for (uint32_t number = index_of(header); number <= index_of(last); ++number)
      visits_[Block(number)].loops_end = end_of(function.blocks[last]);
  }
  return !outermost.empty();
}

void Liveness::find_ranges(const Function& function, Virtual value) {
  Lifetime& lifetime = lifetimes_[value];
  const Use* last_use = nullptr;
  for (uint32_t index = lifetime.first_use; index != Use::none; index = last_use->next) last_use = &uses_[index];

  lifetime.ranges.begin = uint32_t(ranges_.size());
  if (!last_use) {
    ranges_.push_back({lifetime.start, lifetime.start + 1});
  } else if (last_use->block == lifetime.block) {
    ranges_.push_back({lifetime.start, last_use->point + 1});
  } else if (!walk_back_from_uses(function, value)) {
    ranges_.push_back({lifetime.start, visits_[last_use->block].loops_end});
  } else {
    std::sort(reached_.begin(), reached_.end());
    ranges_.push_back({lifetime.start, visits_[lifetime.block].live_until});
    for (Block block : std::span(reached_).subspan(1)) {
      Range range = {start_of(function.blocks[block]), visits_[block].live_until};
      if (ranges_.back().to == range.from)
        ranges_.back().to = range.to;
      else
        ranges_.push_back(range);
    }
  }
  lifetime.ranges.end = uint32_t(ranges_.size());
  lifetime.end = ranges_.back().to;
}

// Leaves the blocks where the value is live in `reached_`, unless they are too many.
bool Liveness::walk_back_from_uses(const Function& function, Virtual value) {
  const Lifetime& lifetime = lifetimes_[value];
  reached_.clear();
  for (uint32_t index = lifetime.first_use; index != Use::none; index = uses_[index].next)
    reach(value, uses_[index].block, uses_[index].point + 1);

  size_t allowance = free_walk_blocks + walk_budget_ / 8;
  size_t steps = 0;
  size_t done = 0;
  for (; done < reached_.size() && steps < allowance; ++done) {
    if (reached_[done] == lifetime.block) continue;
    for (Block from : function.predecessors(reached_[done])) {
      if (++steps > allowance) break;
      reach(value, from, end_of(function.blocks[from]));
    }
  }
  if (steps > free_walk_blocks) walk_budget_ -= std::min(walk_budget_, steps - free_walk_blocks);
  return done == reached_.size() && steps <= allowance;
}

void Liveness::reach(Virtual value, Block block, Point until) {
  Visit& visit = visits_[block];
  if (visit.value == value) {
    visit.live_until = std::max(visit.live_until, until);
    return;
  }
  visit.value = value;
  visit.live_until = until;
  reached_.push_back(block);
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
