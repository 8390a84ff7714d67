#include "ir/opt/inliner.h"

#include "ir/builder.h"
#include "ir/edit.h"

namespace c0n::ir {

bool Inliner::expand(Value call, const Function& callee) {
  if (function_.frames.size() + callee.frames.size() > UINT16_MAX) return false;
  Instruction instruction = function_[call];
  SmallVector<Value, 8> operands(function_.operands(call));
  bool has_record = instruction.op == Op::call_closure;
  Value record = has_record ? operands[0] : Value::none;
  std::span<const Value> arguments = std::span(operands).subspan(has_record);
  InlinedCall site = {instruction.callee(), instruction.location, instruction.frame};
  // Most callees are one block, and every pass pays for a block far more than for an instruction.
  Value result = callee.terminator(Block::entry).op == Op::ret
                     ? cloner_.splice_body(callee, record, arguments, site, call)
                     : divert(call, callee, cloner_.copy_body(callee, record, arguments, site));
  instruction.type == Type::none ? function_.remove(call) : function_.replace(call, result);
  return true;
}

// Leads from just before the call through the callee's copy, and back. Gives what that returns.
Value Inliner::divert(Value call, const Function& callee, Block entry) {
  Block head = function_[call].block;
  Block rest = split_before(function_, call);
  Builder build(function_);
  build.speak_for(call);
  build.move_to_end(head);
  build.jump(entry);

  SmallVector<Value, 4> results;
  for (Block block : callee.blocks()) {
    if (callee[block].last == Value::none || callee.terminator(block).op != Op::ret) continue;
    Value ret = function_[cloner_[block]].last;
    results.append(function_.operands(ret));
    function_.remove(ret);
    build.move_to_end(cloner_[block]);
    build.jump(rest);
  }
  Type type = function_[call].type;
  return type == Type::none ? Value::none : results.size() == 1 ? results[0] : build.phi(rest, type, results);
}

}  // namespace c0n::ir
