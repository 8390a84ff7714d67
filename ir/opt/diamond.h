// A branch whose ways meet again after at most one block each, and which might therefore become straight code.
#pragma once

#include <optional>

#include "ir/builder.h"

namespace c0n::ir {

struct Diamond {
  Block fork;
  Block join;
  // The predecessor of the join on the true way and on the false one: an arm, or the fork itself.
  Block sides[2];

  bool has_arm(int side) const { return sides[side] != fork; }
};

std::optional<Diamond> diamond_at(const Function& function, Block fork);
// The one that the fork would have if its ways were these.
std::optional<Diamond> diamond_of(const Function& function, Block fork, Block if_true, Block if_false);

// As in `a && b`: the block that only the first one's branch leads to, if it too branches to `shared` and gives its
// phis the same values. Otherwise `none`.
Block second_test(const Function& function, Block first, Block shared);

// The condition of the block's branch, as 0 or 1.
Value condition_of(Builder& build, Block block);

}  // namespace c0n::ir
