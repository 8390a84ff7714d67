// Leads the returns of a small function that only computes, such as a three-way comparison, to one block. Its branches
// can then become selects, which fold with the tests that callers make of the result.
// Needs:  valid SSA.
// Leaves: one return.
// Cost:   constant.

#include "ir/builder.h"
#include "ir/opt/passes.h"

namespace c0n::ir {

bool join_returns(Context& context) {
  constexpr uint32_t largest_function = 64;  // in values
  Function& function = context.function;
  if (!is_integer(function.result) || function.value_count() > largest_function) return false;
  SmallVector<Value, 4> returns;
  SmallVector<Value, 4> results;
  for (Block block : function.blocks()) {
    for (Value value : function.instructions(block)) {
      Op op = function[value].op;
      if (op == Op::store || has(op, OpInfo::calls | OpInfo::fresh)) return false;
      if (op != Op::ret) continue;
      returns.push_back(value);
      results.push_back(function.operands(value)[0]);
    }
  }
  if (returns.size() < 2 || !context.flow().loops().empty()) return false;
  Builder build(function);
  Block end = function.add_block();
  for (Value ret : returns) {
    build.speak_for(ret);
    build.move_to_end(function[ret].block);
    function.remove(ret);
    build.jump(end);
  }
  build.move_to_end(end);
  build.ret(build.phi(end, function.result, results));
  return true;
}

}  // namespace c0n::ir
