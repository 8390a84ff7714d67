// Moves a loop's test to its end, with a copy in front for the first iteration, so that an iteration takes one jump.
// Needs:  form_loops.
// Leaves: loops that the other loop passes no longer recognise as counting, so it comes after them.
// Cost:   linear.

#include "ir/clone.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr int largest_header = 14;

bool exits_from(const Function& function, const ControlFlow& flow, const Loop& loop, Block block) {
  const auto& successors = function[block].successors;
  return function.terminator(block).op == Op::branch &&
         flow.contains(loop, successors[0]) != flow.contains(loop, successors[1]);
}

bool seldom_iterates(const Context& context, const Loop& loop) {
  const BlockData& header = context.function[loop.header];
  return header.cold || (header.few_iterations && !context.is_hot(loop));
}

bool can_rotate(const Function& function, const ControlFlow& flow, const Loop& loop) {
  if (!loop.is_canonical() || !exits_from(function, flow, loop, loop.header)) return false;
  const BlockData& latch = function[loop.latch];
  bool tests_last = latch.first == latch.last && latch.predecessors.size() == 1 &&
                    exits_from(function, flow, loop, latch.predecessors[0]);
  int size = 0;
  for (Value value : function.instructions(loop.header)) size += function[value].op != Op::phi;
  return !tests_last && size <= largest_header;
}

}  // namespace

bool rotate_loops(Context& context) {
  Function& function = context.function;
  const ControlFlow& flow = context.flow();
  std::vector<std::span<const Block>> headers;
  for (const Loop& loop : flow.loops())
    if (!seldom_iterates(context, loop) && can_rotate(function, flow, loop)) headers.emplace_back(&loop.header, 1);
  close_regions(function, flow, headers);

  Cloner cloner(function);
  for (std::span<const Block> header : headers) {
    const Loop& loop = flow[flow.loop_of(header[0])];
    cloner.copy(header);
    cloner.enter_copy(loop.preheader, loop.header);
    for (Block successor : function[loop.header].successors)
      if (flow.contains(loop, successor)) function[successor].few_iterations = function[loop.header].few_iterations;
  }
  return !headers.empty();
}

}  // namespace c0n::ir
