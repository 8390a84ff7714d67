// Makes `a && b` and `a || b` a value that one branch tests, where b has checks of its own. A translation into C has to
// do the same, and LLVM turns `if (a && b) i++` into arithmetic only from that shape.
// Needs: the function as the front end made it, in which no value of b is used beyond its block but through a phi.

#include "ir/edit.h"
#include "ir/opt/diamond.h"
#include "ir/text/llvm_module.h"

namespace c0n::ir::llvm {
namespace {

bool has_check(const Function& function, Block block) {
  for (Value value : function.instructions(block))
    if (function[value].op == Op::check) return true;
  return false;
}

// The successor that the block's test shares with the test in front of it, if there is one.
Block shared_outcome(const Function& function, Block second) {
  const BlockData& data = function[second];
  if (data.predecessors.size() != 1) return Block::none;
  const Block first = data.predecessors[0];
  if (function.terminator(first).op != Op::branch) return Block::none;
  const Block shared = function[first].successors[function[first].successors[0] == second];
  return second_test(function, first, shared) == second ? shared : Block::none;
}

}  // namespace

void give_conditions_values(Function& function) {
  Builder build(function);
  for (Block second : function.blocks()) {
    const Block shared = shared_outcome(function, second);
    if (shared == Block::none || !has_check(function, second)) continue;
    const Block first = function[second].predecessors[0];
    const Value branch = function[second].last;
    const Value shortcut = build.i32(shared == function[second].successors[0]);

    const Block after = split_before(function, branch);
    function.redirect_edge(first, shared, after);
    build.move_to_end(second);
    const Value outcome = condition_of(build, after);
    build.jump(after);
    const auto inputs = Builder::inputs(build.phi(after, Type::i32, std::array{shortcut, outcome}), build.i32(0));
    function[branch].condition = Condition::ne;
    function[branch].inputs = inputs;
  }
}

}  // namespace c0n::ir::llvm
