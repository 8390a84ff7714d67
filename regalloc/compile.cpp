#include "regalloc/compile.h"

#include "regalloc/allocator.h"
#include "regalloc/recorder.h"
#include "support/timing.h"

namespace c0n::regalloc {

void compile_functions(const ir::Module& module, Symbols& symbols, Selector& selector, Emitter& emitter, bool verify,
                       object::Program& program) {
  Allocator allocator(selector.convention().registers);
  Function function;
  bool needs_refill = false;
  for (ir::FunctionId id : module.emission_order) {
    std::string_view name = module[id].name;
    {
      Stage stage("select", name);
      selector.run(id, function);
    }
    {
      Stage stage("regalloc", name);
      if (!verify)
        allocator.allocate(function);
      else if (std::string fault = allocator.allocate_and_check(function); !fault.empty())
        internal_fault(fault);
    }
    symbols.set_clobbers(id, function.clobbered);
    Stage stage("emit", name);
    program.functions.push_back(emitter.emit_function(id, function));
    for (const object::Relocation& relocation : program.functions.back().relocations)
      needs_refill |= relocation.symbol == symbols.refill;
  }
  if (needs_refill) program.functions.push_back(emitter.emit_refill());
}

}  // namespace c0n::regalloc
