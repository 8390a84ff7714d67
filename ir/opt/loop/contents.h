// What one place holds along the paths through an inner loop's body, as the blocks are visited in order.
#pragma once

#include "ir/opt/loop/shape.h"

namespace c0n::ir {

// `none` stands for a value that is not known.
class PlaceContents {
public:
  explicit PlaceContents(const LoopView& view) : view_(view) {}

  // For any block but the header. Without `may_add_phi`, a value that would take a new phi is not known.
  Value at_start(Block block, bool may_add_phi) const;
  Value at_end(Block block) const;
  void leave_block(Value held) { at_end_.push_back(held); }

private:
  const LoopView& view_;
  SmallVector<Value, 8> at_end_;
};

}  // namespace c0n::ir
