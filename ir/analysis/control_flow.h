// The shape of a function's graph: block orders, dominators and loops. The graph is always reducible, so an edge is a
// back edge exactly if its target dominates its source. Blocks added after the analysis count as unreachable.
#pragma once

#include <span>
#include <vector>

#include "ir/analysis/block_order.h"

namespace c0n::ir {

enum class LoopId : uint32_t { none = UINT32_MAX };

struct Loop {
  Block header = Block::none;
  Block preheader = Block::none;  // the only way in, if there is just one and it leads nowhere else
  Block latch = Block::none;      // the source of the back edge, if there is just one
  LoopId parent = LoopId::none;
  uint32_t depth = 1;
  uint32_t start = 0;  // in the nested order
  uint32_t size = 0;
  bool innermost = true;

  bool is_canonical() const { return preheader != Block::none && latch != Block::none; }
};

class ControlFlow {
public:
  // Recomputes everything, unless the function's edges are as they were the last time.
  void update(const Function& function);
  // Recomputes only the order. Nothing else may be asked until the next `update`.
  void update_order(const Function& function) { order_.update(function); }
  const BlockOrder& order() const { return order_; }

  // Both orders hold each reachable block, after all its predecessors but those on back edges.
  // Here a block is followed at once by all that it dominates,
  std::span<const Block> dominator_order() const { return dominator_order_; }
  // and here a header by the rest of its loop.
  std::span<const Block> nested_order() const { return loops_.empty() ? order_.blocks() : nested_order_; }

  bool is_reachable(Block block) const { return order_.is_reachable(block); }
  Block immediate_dominator(Block block) const { return nodes_[block].dominator; }
  bool dominates(Block above, Block below) const {
    return nodes_[below].tree_start - nodes_[above].tree_start < nodes_[above].tree_size;
  }

  // Inner loops come before the loops around them.
  const Table<LoopId, Loop>& loops() const { return loops_; }
  const Loop& operator[](LoopId loop) const { return loops_[loop]; }
  LoopId loop_of(Block block) const { return nodes_.contains(block) ? nodes_[block].loop : LoopId::none; }
  uint32_t loop_depth(Block block) const { return loop_of(block) == LoopId::none ? 0 : loops_[loop_of(block)].depth; }
  bool is_header(Block block) const { return loop_of(block) != LoopId::none && loops_[loop_of(block)].header == block; }
  std::span<const Block> blocks(const Loop& loop) const { return nested_order().subspan(loop.start, loop.size); }
  // False for `none`, the block of a constant.
  bool contains(const Loop& loop, Block block) const {
    return nodes_.contains(block) && nodes_[block].nested_position - loop.start < loop.size;
  }

private:
  static constexpr uint32_t unreached = UINT32_MAX;

  struct Node {
    Block dominator = Block::none;
    uint32_t depth = 0;               // in the dominator tree
    Block leap = Block::entry;        // a dominator further up, by which any other is reached in logarithmic time
    uint32_t tree_start = unreached;  // in the dominator order
    uint32_t tree_size = 0;
    LoopId loop = LoopId::none;  // the innermost
    uint32_t nested_position = unreached;
  };

  void find_dominators(const Function& function);
  Block common_dominator(Block a, Block b) const;
  void number_dominator_tree();
  void find_loop(const Function& function, Block header);
  void nest_loops();

  const Function* function_ = nullptr;
  uint32_t edge_version_ = 0;
  Table<Block, Node> nodes_;
  Table<LoopId, Loop> loops_;
  BlockOrder order_;
  std::vector<Block> dominator_order_;
  std::vector<Block> nested_order_;
  std::vector<Block> stack_;
  std::vector<uint32_t> cursors_;
};

}  // namespace c0n::ir
