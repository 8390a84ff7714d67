// Puts a copy of a function's body in the place of a call.
#pragma once

#include "ir/clone.h"

namespace c0n::ir {

class Inliner {
public:
  explicit Inliner(Function& function) : function_(function), cloner_(function) {}

  // Calls are best taken last to first, so that splitting their block moves each instruction once. Says whether there
  // was room to record another inlined call.
  bool expand(Value call, const Function& callee);
  // What the latest expansion made of a value of the body.
  Value operator[](Value value) const { return cloner_[value]; }

private:
  Value divert(Value call, const Function& callee, Block entry);

  Function& function_;
  Cloner cloner_;
};

}  // namespace c0n::ir
