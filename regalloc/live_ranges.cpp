// Finds the ranges of the values that outlive their block.
//
// In SSA form whose loops are entered only through their headers, nothing needs iterating: a sweep backwards that
// ignores backward edges is right at each header, and what is live there is live all through the loop.
#include <algorithm>

#include "regalloc/liveness.h"

namespace c0n::regalloc {
namespace {

constexpr size_t batch_size = 64;
constexpr uint32_t long_journey = 256;  // in blocks; such values are traced apart, so as not to stretch every batch
constexpr int64_t budget_per_instruction = 4;
constexpr int64_t least_budget = 1 << 16;

template <class Visit>
void for_each_member(uint64_t batch, Visit visit) {
  for (; batch != 0; batch &= batch - 1) visit(uint32_t(std::countr_zero(batch)));
}

}  // namespace

void Liveness::find_ranges(const Function& function, bool is_exact) {
  budget_ = is_exact ? least_budget + budget_per_instruction * int64_t(function.instructions.size()) : 0;
  if (function.blocks.size() > long_journey) {
    std::stable_partition(travellers_.begin(), travellers_.end(), [&](Virtual value) {
      return index_of(uses_[lifetimes_[value].last_use].block) - index_of(lifetimes_[value].block) < long_journey;
    });
  }
  std::span<const Virtual> rest = travellers_;
  while (!rest.empty() && budget_ > 0) {
    size_t count = std::min(rest.size(), batch_size);
    trace(function, rest.first(count));
    rest = rest.subspan(count);
  }
  for (Virtual value : rest) set_range(value, blocks_[uses_[lifetimes_[value].last_use].block].loops_end);
}

void Liveness::trace(const Function& function, std::span<const Virtual> batch) {
  Block first = Block::none;
  Block last = Block::entry;
  for (uint32_t member = 0; member < batch.size(); ++member) {
    const Lifetime& lifetime = lifetimes_[batch[member]];
    blocks_[lifetime.block].defined |= Batch(1) << member;
    for (uint32_t index = lifetime.first_use; index != Use::none; index = uses_[index].next)
      blocks_[uses_[index].block].live_in |= Batch(1) << member;
    first = std::min(first, lifetime.block);
    last = std::max(last, uses_[lifetime.last_use].block);
  }
  sweep_backwards(function, first, last);
  Block end = sweep_forwards(function, batch, first, last);
  budget_ -= int64_t(index_of(end) - index_of(first) + pieces_.size());
  collect_pieces(batch);
}

void Liveness::sweep_backwards(const Function& function, Block first, Block last) {
  for (uint32_t number = index_of(last) + 1; number-- > index_of(first);) {
    BlockFacts& facts = blocks_[Block(number)];
    for (Block next : function.successors(Block(number)))
      if (next > Block(number)) facts.live_out |= blocks_[next].live_in;
    facts.live_in = (facts.live_in | facts.live_out) & ~facts.defined;
  }
}

// Notes where each value starts and stops being live, and leaves the blocks' bits clear. Gives the block it stopped at.
Block Liveness::sweep_forwards(const Function& function, std::span<const Virtual> batch, Block first, Block last) {
  std::array<Point, batch_size> since;
  std::array<uint32_t, batch_size> next_use;
  for (size_t member = 0; member < batch.size(); ++member) next_use[member] = lifetimes_[batch[member]].first_use;
  pieces_.clear();
  open_loops_.clear();

  Batch live = 0;
  Block block = first;
  Point point = 0;
  auto stop_here = [&](uint32_t member) { pieces_.push_back({member, {since[member], point}}); };
  for (; block <= last; block = Block(index_of(block) + 1)) {
    BlockFacts& facts = blocks_[block];
    while (!open_loops_.empty() && loops_[open_loops_.back().header].last < block) open_loops_.pop_back();
    Batch around = open_loops_.empty() ? 0 : open_loops_.back().live;
    Batch live_in = facts.live_in | around;
    if (loops_[block].last != Block::none && live_in != 0) {
      open_loops_.push_back({block, around = live_in});
      last = std::max(last, loops_[block].last);
    }

    point = start_of(function.blocks[block]);
    for_each_member(live & ~live_in, stop_here);
    for_each_member(live_in & ~live, [&](uint32_t member) { since[member] = point; });
    for_each_member(facts.defined, [&](uint32_t member) { since[member] = lifetimes_[batch[member]].start; });
    live = facts.live_out | around;
    for_each_member((live_in | facts.defined) & ~live, [&](uint32_t member) {
      for (uint32_t& index = next_use[member]; index != Use::none && uses_[index].block <= block;
           index = uses_[index].next)
        point = uses_[index].point + 1;
      stop_here(member);
    });
    facts.live_in = facts.live_out = facts.defined = 0;
  }
  point = end_of(function.blocks[last]);
  for_each_member(live, stop_here);
  return block;
}

// A counting sort by value, which keeps each one's pieces in order.
void Liveness::collect_pieces(std::span<const Virtual> batch) {
  std::array<uint32_t, batch_size> next{};
  for (const Piece& piece : pieces_) ++next[piece.member];
  uint32_t begin = uint32_t(ranges_.size());
  for (size_t member = 0; member < batch.size(); ++member) {
    lifetimes_[batch[member]].ranges = {begin, begin + next[member]};
    begin += std::exchange(next[member], begin);
  }
  ranges_.resize(begin);
  for (const Piece& piece : pieces_) ranges_[next[piece.member]++] = piece.range;
  for (Virtual value : batch) lifetimes_[value].end = ranges(value).back().to;
}

}  // namespace c0n::regalloc
