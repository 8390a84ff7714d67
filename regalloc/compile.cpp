#include "regalloc/compile.h"

#include <algorithm>

#include "regalloc/allocator.h"
#include "regalloc/layout.h"
#include "regalloc/tails.h"
#include "support/crew.h"
#include "support/internal_fault.h"
#include "support/timing.h"

namespace c0n::regalloc {
namespace {

constexpr size_t huge_function = 10'000;  // in instructions

// What one thread reuses from function to function.
class Worker {
public:
  Worker(const ir::Module& module, const Target& target, const Symbols& symbols)
      : selector_(target.make_selector(module, symbols)),
        emitter_(target.make_emitter(module, symbols)),
        registers_(target.convention().registers) {}

  object::FunctionCode compile(ir::FunctionId id, ir::Function& source, const Options& options) {
    const std::string_view name = source.name;
    {
      Stage stage("select", name);
      selector_->run(id, function_);
      source.discard_graph();
    }
    {
      Stage stage("regalloc", name);
      function_.is_optimised = options.optimise;
      if (!allocator_) allocator_.emplace(registers_);
      if (!options.verify)
        allocator_->allocate(function_);
      else if (std::string fault = allocator_->allocate_and_check(function_); !fault.empty())
        internal_fault(fault);
      if (function_.instructions.size() > huge_function) allocator_.reset();  // its memory serves what follows
      lay_out_blocks(function_);
      if (options.optimise) copy_tails(function_);
    }
    Stage stage("emit", name);
    object::FunctionCode code = emitter_->emit_function(id, function_);
    code.variables_offset = function_.frame.outgoing_bytes;
    return code;
  }

  RegisterSet last_clobbers() const { return function_.clobbered; }
  Emitter& emitter() { return *emitter_; }

private:
  std::unique_ptr<Selector> selector_;
  std::unique_ptr<Emitter> emitter_;
  const RegisterFile& registers_;
  std::optional<Allocator> allocator_;
  Function function_;
};

bool refers_to(const object::Program& program, object::Symbol symbol) {
  for (const object::FunctionCode& code : program.functions)
    for (const object::Relocation& relocation : code.relocations)
      if (relocation.symbol == symbol) return true;
  return false;
}

}  // namespace

object::Program compile_module(ir::Pipeline& pipeline, const Target& target, const Options& options) {
  ir::Module& module = pipeline.module();
  const std::vector<ir::FunctionId>& order = module.emission_order;
  Crew crew(uint32_t(order.size()), pipeline.size());

  object::Program program;
  Symbols symbols(module, program, crew, target.convention().registers.caller_saved());
  program.functions.reserve(order.size() + 1);
  program.functions.resize(order.size());
  std::vector<std::unique_ptr<Worker>> workers(crew.thread_count());
  auto worker_for = [&](uint32_t thread) -> Worker& {
    if (!workers[thread]) workers[thread] = std::make_unique<Worker>(module, target, symbols);
    return *workers[thread];
  };
  crew.run([&](uint32_t job, uint32_t thread) {
    pipeline.finish(order[job]);
    Worker& worker = worker_for(thread);
    program.functions[job] = worker.compile(order[job], module[order[job]], options);
    symbols.set_clobbers(order[job], worker.last_clobbers());
    module[order[job]].discard_body();  // its memory serves the next
  });
  if (refers_to(program, symbols.refill)) program.functions.push_back(worker_for(0).emitter().emit_refill());
  return program;
}

}  // namespace c0n::regalloc
