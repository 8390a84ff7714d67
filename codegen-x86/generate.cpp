#include "codegen-x86/generate.h"

#include "codegen-x86/emit/emitter.h"
#include "codegen-x86/select/selector.h"

namespace c0n::x86 {
namespace {

class Stages final : public regalloc::Target {
public:
  Stages(Cpu cpu, bool verify) : cpu_(cpu), verify_(verify) {}

  const regalloc::Convention& convention() const override { return convention_for(cpu_.level); }
  std::unique_ptr<regalloc::Selector> make_selector(const ir::Module& module,
                                                    const regalloc::Symbols& symbols) const override {
    return std::make_unique<Selector>(module, symbols, cpu_.level);
  }
  std::unique_ptr<regalloc::Emitter> make_emitter(const ir::Module& module,
                                                  const regalloc::Symbols& symbols) const override {
    return std::make_unique<Emitter>(module, symbols, cpu_, verify_);
  }

private:
  Cpu cpu_;
  bool verify_;
};

}  // namespace

ir::Target describe_target(CpuLevel cpu) {
  RegisterSet registers = convention_for(cpu).registers.allocatable;
  ir::Target target;
  target.vector_bytes = cpu >= CpuLevel::v4 ? 64 : cpu >= CpuLevel::v3 ? 32 : 0;
  target.vector_registers = uint32_t((registers & RegisterSet::of(regalloc::Bank::vector)).count());
  target.general_registers = uint32_t((registers & RegisterSet::of(regalloc::Bank::general)).count());
  target.masked_access = cpu >= CpuLevel::v4;
  target.multiplies_long_lanes = true;
  target.divide_traps = true;
  return target;
}

object::Program generate(ir::Pipeline& pipeline, Cpu cpu, const regalloc::Options& options) {
  return regalloc::compile_module(pipeline, Stages(cpu, options.verify), options);
}

}  // namespace c0n::x86
