#include "ir/opt/thread_jumps.h"

#include <algorithm>
#include <tuple>

#include "ir/clone.h"
#include "ir/edit.h"

namespace c0n::ir {
namespace {

constexpr int largest_copy = 8;

bool still_exists(const Function& function, const DecidedEdge& edge) {
  const BlockData& through = function[edge.through];
  return function[edge.from].successors.contains(edge.through) && through.successors.size() == 2 &&
         through.predecessors.size() > 1;
}

// Any other way through a header would give the loop a second entry.
bool keeps_loops_whole(const ControlFlow& flow, const DecidedEdge& edge) {
  if (!flow.is_header(edge.through)) return true;
  const Loop& loop = flow[flow.loop_of(edge.through)];
  return flow.contains(loop, edge.from) && !flow.contains(loop, edge.to);
}

}  // namespace

bool can_thread(const Function& function, const ControlFlow& flow, Block from, Block through) {
  if (function.terminator(through).op != Op::branch || from == through) return false;
  if (flow.is_header(through) && !flow.dominates(through, from)) return false;
  Value value = function[through].last;
  for (int size = 0; size <= largest_copy; ++size) {
    value = function[value].previous;
    if (value == Value::none || function[value].op == Op::phi) return true;
    if (has(function[value].op, OpInfo::calls)) return false;
  }
  return false;
}

bool thread_jumps(Context& context, std::vector<DecidedEdge>& edges) {
  if (edges.empty()) return false;
  Function& function = context.function;
  const ControlFlow& flow = context.flow();
  std::erase_if(
      edges, [&](const DecidedEdge& edge) { return !still_exists(function, edge) || !keeps_loops_whole(flow, edge); });
  std::ranges::sort(edges, [](const DecidedEdge& a, const DecidedEdge& b) {
    return std::tie(a.through, a.to, a.from) < std::tie(b.through, b.to, b.from);
  });

  std::vector<std::span<const Block>> regions;
  for (const DecidedEdge& edge : edges)
    if (regions.empty() || regions.back()[0] != edge.through) regions.emplace_back(&edge.through, 1);
  close_regions(function, flow, regions);

  // Edges that go the same way share a copy.
  Cloner cloner(function);
  const DecidedEdge* copied = nullptr;
  for (const DecidedEdge& edge : edges) {
    if (!copied || copied->through != edge.through || copied->to != edge.to) {
      // The target may itself have been threaded, and then the edge to it is gone.
      if (!function[edge.through].successors.contains(edge.to)) continue;
      cloner.copy({&edge.through, 1});
      keep_only_successor(function, cloner[edge.through], edge.to);
      copied = &edge;
    }
    cloner.enter_copy(edge.from, edge.through);
  }
  return copied != nullptr;
}

}  // namespace c0n::ir
