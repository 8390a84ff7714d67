#include "codegen-arm64/generate.h"

#include "codegen-arm64/emit/emitter.h"
#include "codegen-arm64/select/selector.h"

namespace c0n::arm64 {
namespace {

// What a thread's selector hands to its emitter.
Script& script_of_this_thread() {
  thread_local Script script;
  return script;
}

class Stages final : public regalloc::Target {
public:
  explicit Stages(const regalloc::Convention& convention) : convention_(convention) {}

  const regalloc::Convention& convention() const override { return convention_; }
  std::unique_ptr<regalloc::Selector> make_selector(const ir::Module& module,
                                                    const regalloc::Symbols& symbols) const override {
    return std::make_unique<Selector>(module, symbols, convention_, script_of_this_thread());
  }
  std::unique_ptr<regalloc::Emitter> make_emitter(const ir::Module& module,
                                                  const regalloc::Symbols& symbols) const override {
    return std::make_unique<Emitter>(module, symbols, convention_, script_of_this_thread());
  }

private:
  const regalloc::Convention& convention_;
};

}  // namespace

ir::Target describe_target() {
  auto count = [](regalloc::Bank bank) {
    return uint32_t((aapcs64.registers.allocatable & RegisterSet::of(bank)).count());
  };
  return {.vector_bytes = 16,
          .vector_registers = count(regalloc::Bank::vector),
          .general_registers = count(regalloc::Bank::general),
          .divide_traps = false,
          .fast_divide = true,
          .index_with_offset = false};
}

object::Program generate(ir::Pipeline& pipeline, Target target, const regalloc::Options& options) {
  return regalloc::compile_module(pipeline, Stages(target == Target::arm64_macos ? apple_arm64 : aapcs64), options);
}

}  // namespace c0n::arm64
