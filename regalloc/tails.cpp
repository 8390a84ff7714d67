#include "regalloc/tails.h"

#include <algorithm>

#include "support/small_vector.h"

namespace c0n::regalloc {
namespace {

// In instructions and moves.
constexpr uint32_t longest_latch = 5;
constexpr uint32_t longest_dispatch = 24;
constexpr float least_share = 0.1F;  // of the runs of a latch

using Tail = SmallVector<Block, 4>;

uint32_t size_of(const Function& function, Block block) {
  Slice instructions = function.blocks[block].instructions;
  return instructions.size() + function.first_move[instructions.end] - function.first_move[instructions.begin];
}

Block destination(const Function& function, Block block) { return function.blocks[block].destination; }

bool is_table_jump(const Function& function, Block block) { return function.successors(block).size() > 2; }

// Whether it is small, and ends a loop's iteration with a test.
bool is_latch(const Function& function, Block block) {
  std::span<const Block> choices = function.successors(block);
  auto goes_back = [&](Block next) {
    std::span<const Block> onwards = function.successors(next);
    return onwards.size() == 1 && onwards[0] <= block && function.blocks[next].instructions.size() == 1;
  };
  return choices.size() == 2 && size_of(function, block) <= longest_latch && std::ranges::any_of(choices, goes_back);
}

// The short way from a block to a table jump, past the tests that guard the table. Empty if there is none.
Tail dispatch_from(const Function& function, Block block) {
  Tail tail;
  for (uint32_t size = size_of(function, block); size <= longest_dispatch; size += size_of(function, block)) {
    tail.push_back(block);
    if (is_table_jump(function, block)) return tail;
    std::span<const Block> choices = function.successors(block);
    if (choices.empty()) break;
    auto rank = [&](Block next) { return std::pair(is_table_jump(function, next), function.blocks[next].frequency); };
    block = destination(function, rank(choices.front()) >= rank(choices.back()) ? choices.front() : choices.back());
  }
  return {};
}

Tail tail_for(const Function& function, Block jumping, Block target) {
  // A table that is not in a loop is passed just once.
  bool repeats = function.blocks[target].frequency > 1;
  if (Tail tail = repeats && !function.jump_tables.empty() ? dispatch_from(function, target) : Tail(); !tail.empty())
    return tail;
  bool is_frequent = function.blocks[jumping].frequency >= least_share * function.blocks[target].frequency;
  return is_frequent && is_latch(function, target) ? Tail{target} : Tail();
}

// Leads the edge from one block to `original` into a new copy.
Block copy_after(Function& function, Block from, Block original) {
  BlockData data = function.blocks[original];
  std::vector<Block>& edges = function.edge_pool;
  // The edges of a table end a tail and so stay as they are, which lets all copies share them.
  if (!is_table_jump(function, original)) {
    uint32_t begin = uint32_t(edges.size());
    for (uint32_t edge = data.successors.begin; edge < data.successors.end; ++edge) edges.push_back(edges[edge]);
    data.successors = {begin, uint32_t(edges.size())};
  }
  data.predecessors = data.phis = {};
  data.last_in_loop = data.closed_by = Block::none;
  data.destination = Block(function.blocks.size());
  Block copy = function.blocks.add(data);

  // The edge may lead to an earlier copy by now.
  Slice successors = function.blocks[from].successors;
  for (uint32_t edge = successors.begin; edge < successors.end; ++edge)
    if (successors.size() == 1 || destination(function, edges[edge]) == original) edges[edge] = copy;
  return copy;
}

}  // namespace

void copy_tails(Function& function) {
  // All are chosen first, since a copy changes the edges that the others follow.
  std::vector<std::pair<size_t, Tail>> chosen;
  std::vector<Block>& layout = function.layout;
  for (size_t position = 0; position < layout.size(); ++position) {
    const BlockData& data = function.blocks[layout[position]];
    if (data.cold || data.successors.size() != 1) continue;
    Block target = destination(function, function.successors(layout[position])[0]);
    if (position + 1 < layout.size() && layout[position + 1] == target) continue;
    if (Tail tail = tail_for(function, layout[position], target); !tail.empty())
      chosen.emplace_back(position, std::move(tail));
  }
  if (chosen.empty()) return;
  uint32_t block_count = function.blocks.size();
  for (const auto& [position, tail] : chosen) block_count += tail.size();
  function.blocks.reserve(block_count);

  std::vector<Block> plain = std::exchange(layout, {});
  auto next = chosen.begin();
  for (size_t position = 0; position < plain.size(); ++position) {
    layout.push_back(plain[position]);
    if (next == chosen.end() || next->first != position) continue;
    for (Block original : next++->second) layout.push_back(copy_after(function, layout.back(), original));
  }
}

}  // namespace c0n::regalloc
