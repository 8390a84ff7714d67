#include "ir/analysis/control_flow.h"

#include <algorithm>

namespace c0n::ir {

void ControlFlow::update(const Function& function) {
  if (function_ == &function && edge_version_ == function.edge_version()) return;
  function_ = &function;
  edge_version_ = function.edge_version();
  nodes_.assign(function.block_count(), {});
  loops_.clear();
  rank_blocks(function);
  find_dominators(function);
  number_dominator_tree();
  for (size_t rank = postorder_reversed_.size(); rank-- > 0;) find_loop(function, postorder_reversed_[rank]);
  if (!loops_.empty()) nest_loops();
}

// Successors are visited last to first, which leaves the blocks in the order of the source.
void ControlFlow::rank_blocks(const Function& function) {
  postorder_reversed_.clear();
  cursors_.assign(function.block_count(), 0);
  stack_.assign(1, Block::entry);
  nodes_[Block::entry].rank = 0;
  while (!stack_.empty()) {
    Block block = stack_.back();
    const auto& successors = function[block].successors;
    uint32_t visited = cursors_[index_of(block)]++;
    if (visited == successors.size()) {
      postorder_reversed_.push_back(block);
      stack_.pop_back();
    } else if (Block next = successors[successors.size() - 1 - visited]; nodes_[next].rank == unreached) {
      nodes_[next].rank = 0;
      stack_.push_back(next);
    }
  }
  std::reverse(postorder_reversed_.begin(), postorder_reversed_.end());
  for (uint32_t rank = 0; Block block : postorder_reversed_) nodes_[block].rank = rank++;
}

// One sweep is enough, since back edges of a reducible graph change no dominator.
void ControlFlow::find_dominators(const Function& function) {
  for (Block block : postorder_reversed_) {
    stack_.clear();
    for (Block predecessor : function[block].predecessors)
      if (nodes_[predecessor].rank < nodes_[block].rank) stack_.push_back(predecessor);
    // Taking the latest first climbs a long else-if chain once instead of once per arm.
    if (stack_.size() > 2)
      std::sort(stack_.begin(), stack_.end(), [&](Block a, Block b) { return nodes_[a].rank > nodes_[b].rank; });
    Block common = stack_.empty() ? Block::none : stack_[0];
    for (Block other : stack_) {
      while (other != common) {
        Block& later = nodes_[other].rank > nodes_[common].rank ? other : common;
        later = nodes_[later].dominator;
      }
    }
    nodes_[block].dominator = common;
  }
}

void ControlFlow::number_dominator_tree() {
  for (size_t rank = postorder_reversed_.size(); rank-- > 0;) {
    Node& node = nodes_[postorder_reversed_[rank]];
    ++node.tree_size;
    if (node.dominator != Block::none) nodes_[node.dominator].tree_size += node.tree_size;
  }
  dominator_order_.resize(postorder_reversed_.size());
  for (Block block : postorder_reversed_) {
    Node& node = nodes_[block];
    node.tree_start = 0;
    if (node.dominator != Block::none) {
      node.tree_start = cursors_[index_of(node.dominator)];
      cursors_[index_of(node.dominator)] += node.tree_size;
    }
    cursors_[index_of(block)] = node.tree_start + 1;
    dominator_order_[node.tree_start] = block;
  }
}

// Walks back from the latches. Inner loops are already known, and are crossed in one step.
void ControlFlow::find_loop(const Function& function, Block header) {
  const auto& ways_in = function[header].predecessors;
  stack_.clear();
  Block outside = Block::none;
  for (Block predecessor : ways_in) {
    if (dominates(header, predecessor)) {
      stack_.push_back(predecessor);
    } else {
      outside = predecessor;
    }
  }
  if (stack_.empty()) return;

  LoopId id = loops_.add({.header = header, .size = 1});
  Loop& loop = loops_[id];
  if (stack_.size() == 1) loop.latch = stack_[0];
  if (ways_in.size() == stack_.size() + 1 && function[outside].successors.size() == 1) loop.preheader = outside;
  nodes_[header].loop = id;
  while (!stack_.empty()) {
    Block block = stack_.back();
    stack_.pop_back();
    LoopId found = nodes_[block].loop;
    if (found == LoopId::none) {
      nodes_[block].loop = id;
      ++loop.size;
    } else {
      while (loops_[found].parent != LoopId::none) found = loops_[found].parent;
      if (found == id) continue;
      loops_[found].parent = id;
      loop.size += loops_[found].size;
      loop.innermost = false;
      block = loops_[found].header;
    }
    for (Block predecessor : function[block].predecessors)
      if (nodes_[predecessor].rank < nodes_[block].rank) stack_.push_back(predecessor);
  }
}

void ControlFlow::nest_loops() {
  nested_order_.resize(postorder_reversed_.size());
  uint32_t outside_cursor = 0;
  auto cursor = [&](LoopId loop) -> uint32_t& {
    return loop == LoopId::none ? outside_cursor : cursors_[index_of(loop)];
  };
  for (Block block : postorder_reversed_) {
    LoopId id = nodes_[block].loop;
    if (is_header(block)) {
      Loop& loop = loops_[id];
      loop.depth = loop.parent == LoopId::none ? 1 : loops_[loop.parent].depth + 1;
      loop.start = cursor(id) = cursor(loop.parent);
      cursor(loop.parent) += loop.size;
    }
    nodes_[block].nested_position = cursor(id)++;
    nested_order_[nodes_[block].nested_position] = block;
  }
}

}  // namespace c0n::ir
