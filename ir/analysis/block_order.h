// The reachable blocks of a function in reverse postorder. That is the cheap half of ControlFlow, and enough to tell
// which edges lead back.
#pragma once

#include <span>
#include <vector>

#include "ir/function.h"

namespace c0n::ir {

class BlockOrder {
public:
  // Recomputes it, unless the function's edges are as they were the last time.
  void update(const Function& function);

  // Each comes after all its predecessors but those on back edges.
  std::span<const Block> blocks() const { return blocks_; }
  // The targets of back edges, in the same order.
  std::span<const Block> headers() const { return headers_; }

  // Blocks that were added since count as unreachable.
  bool is_reachable(Block block) const { return marks_.contains(block) && marks_[block].rank != unreached; }
  bool is_header(Block block) const { return marks_[block].is_header; }
  bool comes_before(Block one, Block other) const { return marks_[one].rank < marks_[other].rank; }

private:
  static constexpr uint32_t unreached = UINT32_MAX;

  struct Mark {
    uint32_t rank = unreached;
    bool is_on_path = false;
    bool is_header = false;
  };

  void search(const Function& function);

  const Function* function_ = nullptr;
  uint32_t edge_version_ = 0;
  Table<Block, Mark> marks_;
  std::vector<Block> blocks_;
  std::vector<Block> headers_;
};

}  // namespace c0n::ir
