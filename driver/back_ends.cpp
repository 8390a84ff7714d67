#include "driver/back_ends.h"

#include "codegen-arm64/generate.h"
#include "codegen-x86/generate.h"

namespace c0n::driver {
namespace {

constexpr BackEnd x86_back_end = {
    [](const Options& options) { return x86::describe_target(options.cpu); },
    [](const ir::Module& module, const Options& options) {
      return x86::generate(
          module, {.cpu = options.cpu, .optimise = options.pipeline.optimise, .verify = options.pipeline.verify});
    },
    [](const object::Program& program, const Sources& sources, const Options&) {
      return x86::listing(program, sources);
    },
};

constexpr BackEnd arm64_back_end = {
    [](const Options&) { return arm64::describe_target(); },
    [](const ir::Module& module, const Options& options) {
      return arm64::generate(
          module, {.target = options.target, .optimise = options.pipeline.optimise, .verify = options.pipeline.verify});
    },
    [](const object::Program& program, const Sources& sources, const Options&) {
      return arm64::listing(program, sources);
    },
};

}  // namespace

const BackEnd* back_end_for(Target target) { return target == Target::x86_64_linux ? &x86_back_end : &arm64_back_end; }

}  // namespace c0n::driver
