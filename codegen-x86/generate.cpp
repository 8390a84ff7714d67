#include "codegen-x86/generate.h"

#include "codegen-x86/emit/emitter.h"
#include "codegen-x86/select/selector.h"
#include "regalloc/compile.h"

namespace c0n::x86 {

ir::Target describe_target(CpuLevel cpu) {
  RegisterSet registers = system_v.registers.allocatable;
  ir::Target target;
  target.vector_bytes = cpu >= CpuLevel::v3 ? 32 : 0;
  target.vector_registers = uint32_t((registers & RegisterSet::of(regalloc::Bank::vector)).count());
  target.general_registers = uint32_t((registers & RegisterSet::of(regalloc::Bank::general)).count());
  target.divide_traps = true;
  return target;
}

object::Program generate(const ir::Module& module, const Options& options) {
  object::Program program;
  regalloc::Symbols symbols(module, program, system_v.registers.caller_saved());
  Selector selector(module, symbols, options.cpu);
  Emitter emitter(module, symbols, options.cpu >= CpuLevel::v3, options.verify);
  regalloc::compile_functions(module, symbols, selector, emitter, options.verify, program);
  return program;
}

}  // namespace c0n::x86
