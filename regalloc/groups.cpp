#include "regalloc/groups.h"

#include <algorithm>
#include <tuple>

namespace c0n::regalloc {
namespace {

constexpr size_t most_ranges = 64;

}  // namespace

void Groups::compute(const Function& function, const Liveness& liveness) {
  liveness_ = &liveness;
  rows_.resize(function.values.size());
  for (Virtual value : function.values.ids()) rows_[value] = {value, {}};
  ranges_.clear();

  edges_.clear();
  for (Block block : function.blocks.ids()) {
    std::span<const Block> predecessors = function.predecessors(block);
    for (const Phi& phi : function.phis(block)) {
      for (uint32_t position = 0; position < predecessors.size(); ++position) {
        Virtual input = function.input(phi, position);
        if (!function.values[input].is_constant())
          edges_.push_back({function.blocks[predecessors[position]].frequency, phi.result, input});
      }
    }
  }
  std::ranges::sort(edges_, [](const Edge& a, const Edge& b) {
    return std::tie(b.frequency, a.phi, a.input) < std::tie(a.frequency, b.phi, b.input);
  });
  for (const Edge& edge : edges_) try_to_join(find(edge.phi), find(edge.input));
  for (const Edge& edge : edges_) {
    rows_[edge.phi].parent = find(edge.phi);
    rows_[edge.input].parent = find(edge.input);
  }
}

Virtual Groups::find(Virtual value) {
  while (rows_[value].parent != value) value = rows_[value].parent = rows_[rows_[value].parent].parent;
  return value;
}

void Groups::try_to_join(Virtual first, Virtual second) {
  std::span<const Range> a = ranges(first);
  std::span<const Range> b = ranges(second);
  if (first == second || a.size() + b.size() > most_ranges) return;

  merged_.clear();
  while (!a.empty() || !b.empty()) {
    std::span<const Range>& earlier = b.empty() || (!a.empty() && a[0].from < b[0].from) ? a : b;
    Range range = earlier[0];
    earlier = earlier.subspan(1);
    if (merged_.empty() || merged_.back().to < range.from)
      merged_.push_back(range);
    else if (merged_.back().to == range.from)
      merged_.back().to = range.to;
    else
      return;
  }
  rows_[second].parent = first;
  rows_[first].ranges = {uint32_t(ranges_.size()), uint32_t(ranges_.size() + merged_.size())};
  ranges_.insert(ranges_.end(), merged_.begin(), merged_.end());
}

}  // namespace c0n::regalloc
