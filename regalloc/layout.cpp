#include "regalloc/layout.h"

#include <algorithm>

namespace c0n::regalloc {
namespace {

constexpr float unlikely_share = 0.7F;
constexpr float least_skipping_share = 0.4F;

bool only_jumps(const Function& function, Block block) {
  const BlockData& data = function.blocks[block];
  return block != Block::entry && data.successors.size() == 1 && data.instructions.size() == 1 &&
         function.moves_before(data.instructions.begin).empty() && data.framed_on_entry == data.framed &&
         data.framed == data.framed_on_exit;
}

// From the last block to the first, so that the destination of a forward jump is known.
void find_destinations(Function& function) {
  for (uint32_t number = function.blocks.size(); number-- > 0;) {
    Block block = Block(number);
    Block destination = block;
    if (only_jumps(function, block)) {
      Block next = function.successors(block)[0];
      if (next > block)
        destination = function.blocks[next].destination;
      else if (!only_jumps(function, next))
        destination = next;
    }
    function.blocks[block].destination = destination;
  }
}

// Whether branches often skip to the block from further up.
bool is_skipped_to(const Function& function, Block block) {
  float skips = 0;
  for (Block from : function.predecessors(block))
    if (function.blocks[from].destination == block) skips += function.blocks[from].frequency;
  return skips >= least_skipping_share * function.blocks[block].frequency;
}

// The block that saves a jump by standing in front of a loop's header. It either jumps back from just after a branch
// that leaves the loop, or is that branch and is often skipped to.
Block closing_block(const Function& function, Block header) {
  Block last = header;
  for (Block from : function.predecessors(header))
    if (from > last && !function.blocks[from].cold) last = from;
  if (last == header) return Block::none;
  std::span<const Block> predecessors = function.predecessors(last);
  if (predecessors.size() != 1 || index_of(predecessors[0]) + 1 != index_of(last)) return Block::none;
  std::span<const Block> choices = function.successors(predecessors[0]);
  if (choices.size() != 2) return Block::none;
  Block other = choices[choices[0] == last];
  if (other <= last || function.blocks[other].cold) return Block::none;
  if (function.blocks[last].destination == last) return last;
  Block latch = predecessors[0];
  bool is_worth_it = latch != header && function.blocks[header].starts_inner_loop && is_skipped_to(function, latch);
  return is_worth_it ? latch : Block::none;
}

// Whether the block is the whole of the less likely arm of a branch, and all that parts the branch from the other arm.
bool is_in_the_way(const Function& function, Block before, Block block, Block after) {
  const BlockData& data = function.blocks[block];
  std::span<const Block> choices = function.successors(before);
  if (choices.size() != 2 || data.successors.size() > 1 || (choices[0] != block && choices[1] != block)) return false;
  const BlockData& other = function.blocks[choices[choices[0] == block]];
  bool falls_through =
      data.successors.size() == 1 && function.blocks[function.successors(block)[0]].destination == after;
  return other.destination == after && !falls_through && data.frequency < unlikely_share * other.frequency;
}

// Moves such blocks to the end, so that the likely way takes no jump.
void set_aside_unlikely_arms(Function& function) {
  std::vector<Block>& layout = function.layout;
  std::vector<Block> aside;
  size_t kept = 1;
  for (size_t position = 1; position < layout.size(); ++position) {
    Block block = layout[position];
    if (position + 1 < layout.size() && is_in_the_way(function, layout[kept - 1], block, layout[position + 1]))
      aside.push_back(block);
    else
      layout[kept++] = block;
  }
  std::copy(aside.begin(), aside.end(), layout.begin() + ptrdiff_t(kept));
}

void find_loop_ends(Function& function) {
  const std::vector<Block>& layout = function.layout;
  for (size_t position = 0; position < layout.size(); ++position) {
    Block header = layout[position];
    const BlockData& data = function.blocks[header];
    if (!data.starts_inner_loop || data.cold) continue;
    Block last = header;
    for (Block from : function.predecessors(header)) last = std::max(last, from);
    while (position + 1 < layout.size() && layout[position + 1] > header && layout[position + 1] <= last &&
           !function.blocks[layout[position + 1]].cold)
      ++position;
    function.blocks[data.closed_by == Block::none ? header : data.closed_by].last_in_loop = layout[position];
  }
}

}  // namespace

void lay_out_blocks(Function& function) {
  find_destinations(function);
  function.layout.clear();
  for (bool cold : {false, true}) {
    for (Block block : function.blocks.ids()) {
      BlockData& data = function.blocks[block];
      if (data.destination != block || (data.cold && block != Block::entry) != cold) continue;
      if (data.leads_its_header) continue;
      if (!cold && data.predecessors.size() > 1) data.closed_by = closing_block(function, block);
      if (data.closed_by != Block::none) {
        function.layout.push_back(data.closed_by);
        function.blocks[data.closed_by].leads_its_header = true;
      }
      function.layout.push_back(block);
    }
    if (!cold && function.is_optimised) set_aside_unlikely_arms(function);
  }
  if (function.is_optimised) find_loop_ends(function);
}

}  // namespace c0n::regalloc
