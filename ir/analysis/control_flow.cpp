#include "ir/analysis/control_flow.h"

#include <algorithm>
#include <ranges>

namespace c0n::ir {

void ControlFlow::update(const Function& function) {
  if (function_ == &function && edge_version_ == function.edge_version()) return;
  function_ = &function;
  edge_version_ = function.edge_version();
  nodes_.assign(function.block_count(), {});
  loops_.clear();
  cursors_.resize(function.block_count());
  order_.update(function);
  find_dominators(function);
  number_dominator_tree();
  for (Block header : order_.headers() | std::views::reverse) find_loop(function, header);
  if (!loops_.empty()) nest_loops();
}

// One sweep is enough, since back edges of a reducible graph change no dominator.
void ControlFlow::find_dominators(const Function& function) {
  for (Block block : order_.blocks().subspan(1)) {
    Node& node = nodes_[block];
    for (Block from : function[block].predecessors)
      if (order_.comes_before(from, block))
        node.dominator = node.dominator == Block::none ? from : common_dominator(node.dominator, from);
    // Two leaps of one length join into a longer one, like the digits of a skew binary number.
    const Node& parent = nodes_[node.dominator];
    const Node& far = nodes_[parent.leap];
    node.depth = parent.depth + 1;
    node.leap = parent.depth - far.depth == far.depth - nodes_[far.leap].depth ? far.leap : node.dominator;
  }
}

Block ControlFlow::common_dominator(Block a, Block b) const {
  if (nodes_[a].depth < nodes_[b].depth) std::swap(a, b);
  for (uint32_t depth = nodes_[b].depth; nodes_[a].depth > depth;)
    a = nodes_[nodes_[a].leap].depth >= depth ? nodes_[a].leap : nodes_[a].dominator;
  while (a != b) {
    bool leaps = nodes_[a].leap != nodes_[b].leap;
    a = leaps ? nodes_[a].leap : nodes_[a].dominator;
    b = leaps ? nodes_[b].leap : nodes_[b].dominator;
  }
  return a;
}

void ControlFlow::number_dominator_tree() {
  for (size_t rank = order_.blocks().size(); rank-- > 0;) {
    Node& node = nodes_[order_.blocks()[rank]];
    ++node.tree_size;
    if (node.dominator != Block::none) nodes_[node.dominator].tree_size += node.tree_size;
  }
  dominator_order_.resize(order_.blocks().size());
  for (Block block : order_.blocks()) {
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
      if (order_.comes_before(predecessor, block)) stack_.push_back(predecessor);
  }
}

void ControlFlow::nest_loops() {
  nested_order_.resize(order_.blocks().size());
  uint32_t outside_cursor = 0;
  auto cursor = [&](LoopId loop) -> uint32_t& {
    return loop == LoopId::none ? outside_cursor : cursors_[index_of(loop)];
  };
  for (Block block : order_.blocks()) {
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
