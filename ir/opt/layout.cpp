// Orders the blocks for a back end and estimates how often each runs.
// Needs:  no unreachable block.
// Leaves: Function::layout, each block's frequency, loop depth and coldness, and no critical edge.
// Cost:   linear.

#include <algorithm>

#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr float cold_chance = 1.0f / 256;
constexpr float largest_frequency = 1e12f;

float expected_iterations(const BlockData& header) { return header.few_iterations ? 2 : 8; }

void split_critical_edges(Function& function) {
  SmallVector<std::array<Block, 2>, 16> critical;
  for (Block block : function.blocks())
    for (Block successor : function[block].successors)
      if (function[block].successors.size() > 1 && function[successor].predecessors.size() > 1)
        critical.push_back({block, successor});
  function.reserve_values(function.value_count() + critical.size());  // the last values, so not worth a doubling
  for (auto [from, to] : critical) function.split_edge(from, to);
}

// A block is cold if it can only end in a failure, if it only jumps to a cold block, or if only cold blocks lead to it.
void spread_coldness(Function& function, const ControlFlow& flow) {
  auto order = flow.nested_order();
  auto is_cold = [&](Block block) { return function[block].cold; };
  for (size_t position = order.size(); position-- > 1;) {
    BlockData& data = function[order[position]];
    bool only_leads_to_cold = std::ranges::all_of(data.successors, is_cold);
    data.cold |= only_leads_to_cold && function[data.last].op != Op::ret &&
                 (flow.loop_depth(order[position]) == 0 || function[data.first].op == Op::jump);
    data.cold |= function[data.last].op == Op::unreachable;
  }
  function[Block::entry].cold = false;
  for (Block block : order.subspan(1)) {
    const auto& predecessors = function[block].predecessors;
    function[block].cold |=
        std::ranges::all_of(predecessors, [&](Block from) { return is_cold(from) || flow.dominates(block, from); });
  }
}

// How likely an edge is, relative to the others out of its block.
float weight(const Function& function, const ControlFlow& flow, Block from, Block to) {
  if (function[to].cold && !function[from].cold) return cold_chance;
  if (LoopId loop = flow.loop_of(from); loop != LoopId::none && !flow.contains(flow[loop], to))
    return 1 / (expected_iterations(function[flow[loop].header]) - 1);
  // A loop seldom runs no iteration at all.
  const auto& onwards = function[to].successors;
  if (onwards.size() == 1 && flow.loop_depth(onwards[0]) > flow.loop_depth(to) && !function[onwards[0]].few_iterations)
    return 3;
  // Two values are seldom equal, and a pointer is seldom NULL.
  const Instruction& test = function.terminator(from);
  if (test.op != Op::branch || !is_equality(test.condition)) return 1;
  bool is_truth_value = function[test.inputs[0]].type == Type::i32 && function.is_constant(test.inputs[1], 0);
  bool when_equal = (function[from].successors[0] == to) == (test.condition == Condition::eq);
  return when_equal && !is_truth_value ? 0.6f : 1;
}

void estimate_frequencies(Function& function, const ControlFlow& flow) {
  for (Block block : flow.nested_order()) function[block].frequency = block == Block::entry ? 1 : 0;
  for (Block block : flow.nested_order()) {
    BlockData& data = function[block];
    LoopId loop = flow.loop_of(block);
    data.loop_depth = uint8_t(std::min(flow.loop_depth(block), uint32_t(UINT8_MAX)));
    data.starts_inner_loop = flow.is_header(block) && flow[loop].innermost && !data.few_iterations;
    if (flow.is_header(block)) {
      data.frequency = std::min(data.frequency * expected_iterations(data), largest_frequency);
    } else {
      data.frequency = std::min(data.frequency, loop == LoopId::none ? 1 : function[flow[loop].header].frequency);
    }
    data.frequency = std::max(data.frequency, 1 / largest_frequency);

    if (data.successors.size() == 1) {
      if (!flow.dominates(data.successors[0], block)) function[data.successors[0]].frequency += data.frequency;
      continue;
    }
    float total = 0;
    for (Block successor : data.successors) total += weight(function, flow, block, successor);
    for (Block successor : data.successors)
      if (!flow.dominates(successor, block))
        function[successor].frequency += data.frequency * weight(function, flow, block, successor) / total;
  }
}

}  // namespace

bool lay_out(Context& context) {
  Function& function = context.function;
  split_critical_edges(function);
  const ControlFlow& flow = context.flow();
  spread_coldness(function, flow);
  estimate_frequencies(function, flow);
  function.layout.assign(flow.nested_order().begin(), flow.nested_order().end());
  return true;
}

}  // namespace c0n::ir
