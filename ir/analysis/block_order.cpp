#include "ir/analysis/block_order.h"

namespace c0n::ir {

void BlockOrder::update(const Function& function) {
  if (function_ == &function && edge_version_ == function.edge_version()) return;
  function_ = &function;
  edge_version_ = function.edge_version();
  marks_.assign(function.block_count(), {});
  search(function);
  headers_.clear();
  for (uint32_t rank = 0; Block block : blocks_) {
    marks_[block].rank = rank++;
    if (marks_[block].is_header) headers_.push_back(block);
  }
}

// Successors are visited last to first, which leaves the blocks in the order of the source. Until the search is over,
// a block's rank counts the successors that it has left.
void BlockOrder::search(const Function& function) {
  // The path grows from the front of the list and the order from its back. No block is in both, so they never meet.
  blocks_.resize(function.block_count());
  size_t depth = 0;
  size_t first = blocks_.size();
  auto open = [&](Block block) { marks_[block] = {.rank = function[block].successors.size(), .is_on_path = true}; };
  open(Block::entry);
  for (Block block = Block::entry;;) {
    Mark& mark = marks_[block];
    if (mark.rank > 0) {
      Block next = function[block].successors[--mark.rank];
      marks_[next].is_header |= marks_[next].is_on_path;
      if (marks_[next].rank != unreached) continue;
      open(next);
      blocks_[depth++] = std::exchange(block, next);
      continue;
    }
    mark.is_on_path = false;
    blocks_[--first] = block;
    if (depth == 0) break;
    block = blocks_[--depth];
  }
  blocks_.erase(blocks_.begin(), blocks_.begin() + ptrdiff_t(first));
}

}  // namespace c0n::ir
