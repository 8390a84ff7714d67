#include "ir/opt/inliner.h"

#include "ir/builder.h"
#include "ir/edit.h"

namespace c0n::ir {

bool Inliner::expand(Value call, const Function& callee) {
  if (function_.frames.size() + callee.frames.size() > UINT16_MAX) return false;
  Instruction instruction = function_[call];
  SmallVector<Value, 8> operands(function_.operands(call));
  bool has_record = instruction.op == Op::call_closure;
  Block rest = split_before(function_, call);
  Block entry =
      cloner_.copy_body(callee, has_record ? operands[0] : Value::none, std::span(operands).subspan(has_record),
                        {instruction.callee(), instruction.location, instruction.frame});
  Builder build(function_);
  build.speak_for(call);
  build.move_to_end(instruction.block);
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
  if (instruction.type == Type::none) {
    function_.remove(call);
  } else {
    function_.replace(call, results.size() == 1 ? results[0] : build.phi(rest, instruction.type, results));
  }
  return true;
}

}  // namespace c0n::ir
