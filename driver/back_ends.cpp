#include "driver/back_ends.h"

#include "codegen-arm64/generate.h"
#include "codegen-x86/generate.h"

namespace c0n::driver {
namespace {

regalloc::Options effort(const Options& options) {
  return {.optimise = options.pipeline.optimise, .verify = options.pipeline.verify};
}

constexpr BackEnd x86_back_end = {
    [](const Options& options) { return x86::describe_target(options.cpu.level); },
    [](ir::Pipeline& pipeline, const Options& options) {
      return x86::generate(pipeline, options.cpu, effort(options));
    },
    x86::listing,
    "libzydis4.0",
};

constexpr BackEnd arm64_back_end = {
    [](const Options&) { return arm64::describe_target(); },
    [](ir::Pipeline& pipeline, const Options& options) {
      return arm64::generate(pipeline, options.target, effort(options));
    },
    arm64::listing,
    "libcapstone4",
};

}  // namespace

const BackEnd& back_end_for(Target target) { return target == Target::x86_64_linux ? x86_back_end : arm64_back_end; }

}  // namespace c0n::driver
