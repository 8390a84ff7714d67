// The back end's pipeline: select, allocate and emit each function, callees first.
#pragma once

#include "regalloc/select/selector.h"

namespace c0n::regalloc {

// A target's last stage.
class Emitter {
public:
  virtual ~Emitter() = default;
  virtual object::FunctionCode emit_function(ir::FunctionId id, const Function& function) = 0;
  // Defines Symbols::refill. It is asked for last, and only if some function refers to it.
  virtual object::FunctionCode emit_refill() = 0;
};

// With `verify`, a fault in an allocation is an internal error.
void compile_functions(const ir::Module& module, Symbols& symbols, Selector& selector, Emitter& emitter, bool verify,
                       object::Program& program);

}  // namespace c0n::regalloc
