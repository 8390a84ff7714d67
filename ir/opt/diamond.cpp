#include "ir/opt/diamond.h"

#include "ir/edit.h"

namespace c0n::ir {

std::optional<Diamond> diamond_at(const Function& function, Block fork) {
  if (function[fork].last == Value::none || function.terminator(fork).op != Op::branch) return std::nullopt;
  return diamond_of(function, fork, function[fork].successors[0], function[fork].successors[1]);
}

std::optional<Diamond> diamond_of(const Function& function, Block fork, Block if_true, Block if_false) {
  auto end_of = [&](Block way) {
    const BlockData& data = function[way];
    bool is_arm = data.predecessors.size() == 1 && data.successors.size() == 1 && !data.cold &&
                  function[data.first].op != Op::phi;
    return is_arm ? data.successors[0] : way;
  };
  Block ways[] = {if_true, if_false};
  Block join = end_of(ways[0]);
  if (end_of(ways[1]) != join) return std::nullopt;
  return Diamond{fork, join, {ways[0] == join ? fork : ways[0], ways[1] == join ? fork : ways[1]}};
}

Block second_test(const Function& function, Block first, Block shared) {
  const Block second = function[first].successors[function[first].successors[0] == shared];
  const BlockData& data = function[second];
  const bool shares =
      data.predecessors.size() == 1 && function[data.last].op == Op::branch && data.successors.contains(shared);
  return shares && second != first && agree_on_phis(function, shared, first, second) ? second : Block::none;
}

Value condition_of(Builder& build, Block block) {
  Function& function = build.function();
  function.resolve_operands(function[block].last);
  const Instruction& test = function.terminator(block);
  return build.compare(test.condition, test.inputs[0], test.inputs[1]);
}

}  // namespace c0n::ir
