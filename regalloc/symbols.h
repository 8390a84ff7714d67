// The symbols of the program being generated, and what is known of the functions generated so far.
#pragma once

#include "ir/module.h"
#include "object/code.h"
#include "regalloc/registers.h"
#include "support/crew.h"

namespace c0n::regalloc {

class Symbols {
public:
  // Fills in all of the program but its functions' code. `c_clobbers` is what an unknown function may change.
  Symbols(const ir::Module& module, object::Program& program, const Crew& crew, RegisterSet c_clobbers);

  static object::Symbol code(ir::FunctionId function) { return object::Symbol(2 * index_of(function)); }
  static object::Symbol record(ir::FunctionId function) { return object::Symbol(2 * index_of(function) + 1); }
  object::Symbol string(ir::StringId text) const { return object::Symbol(first_string_ + index_of(text)); }

  // Exact if the callee is emitted before the caller; this waits until the crew has done so.
  RegisterSet clobbers(ir::FunctionId caller, ir::FunctionId callee) const;
  void set_clobbers(ir::FunctionId function, RegisterSet registers) { callees_[function].clobbers = registers; }

  // The runtime's.
  object::Symbol zeros;
  object::Symbol thread;
  object::Symbol current_thread;
  object::Symbol alloc_slow;
  // A function for the target to define, if any code needs it: it calls alloc_slow and keeps every general register
  // and every double. So an inline allocation clobbers only vectors, and needs no frame.
  object::Symbol refill;

private:
  struct Callee {
    uint32_t job = UINT32_MAX;
    RegisterSet clobbers{};
  };

  const Crew& crew_;
  RegisterSet c_clobbers_;
  uint32_t first_string_;
  Table<ir::FunctionId, Callee> callees_;
};

}  // namespace c0n::regalloc
