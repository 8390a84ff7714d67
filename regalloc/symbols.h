// The symbols of the program being generated, and what is known of the functions generated so far.
#pragma once

#include "ir/module.h"
#include "object/code.h"
#include "regalloc/registers.h"

namespace c0n::regalloc {

class Symbols {
public:
  // Fills in all of the program but its functions' code. `c_clobbers` is what an unknown function may change.
  Symbols(const ir::Module& module, object::Program& program, RegisterSet c_clobbers);

  static object::Symbol code(ir::FunctionId function) { return object::Symbol(2 * index_of(function)); }
  static object::Symbol record(ir::FunctionId function) { return object::Symbol(2 * index_of(function) + 1); }
  object::Symbol string(ir::StringId text) const { return object::Symbol(first_string_ + index_of(text)); }

  RegisterSet clobbers(ir::FunctionId function) const { return clobbers_[function]; }
  void set_clobbers(ir::FunctionId function, RegisterSet registers) { clobbers_[function] = registers; }

  // The runtime's.
  object::Symbol zeros;
  object::Symbol thread;
  object::Symbol current_thread;
  object::Symbol alloc_slow;
  // A function for the target to define, if any code needs it: it calls alloc_slow and keeps every register. So an
  // inline allocation clobbers nothing, and needs no frame.
  object::Symbol refill;

private:
  uint32_t first_string_;
  Table<ir::FunctionId, RegisterSet> clobbers_;
};

}  // namespace c0n::regalloc
