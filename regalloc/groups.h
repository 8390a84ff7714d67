// Joins phis with their inputs into groups of values that are never live at once.
//
// A group shares one slot and aims at one register, so that its phis cost no moves. The most frequent edges join
// first. A group whose lifetime has grown too ragged takes no more members, which bounds the work per edge.
#pragma once

#include "regalloc/liveness.h"

namespace c0n::regalloc {

class Groups {
public:
  void compute(const Function& function, const Liveness& liveness);

  // The member that stands for the value's group.
  Virtual operator[](Virtual value) const { return rows_[value].parent; }
  // These take such a member.
  bool has_several(Virtual group) const { return rows_[group].ranges.size() > 0; }
  std::span<const Range> ranges(Virtual group) const {
    return has_several(group) ? rows_[group].ranges.of(ranges_) : liveness_->ranges(group);
  }

private:
  struct Row {
    Virtual parent;
    Slice ranges;
  };
  struct Edge {
    float frequency;
    Virtual phi;
    Virtual input;
  };

  Virtual find(Virtual value);
  void try_to_join(Virtual first, Virtual second);

  const Liveness* liveness_ = nullptr;
  Table<Virtual, Row> rows_;
  std::vector<Range> ranges_;
  std::vector<Range> merged_;
  std::vector<Edge> edges_;
};

}  // namespace c0n::regalloc
