// The front end's stages, in order.
#include "frontend/frontend.h"

#include "frontend/loader.h"
#include "frontend/lower/lower.h"
#include "support/timing.h"

namespace c0n::frontend {
namespace {

// The proof needs the body of every function that is used.
bool has_loops_to_prove(Program& program) {
  bool has_loops = false;
  for (const FunctionId id : program.functions.ids()) {
    const Function& function = program[id];
    if (!function.is_defined && id != program.main && function.first_use.begin != Location::none) return false;
    has_loops |= function.construct && function.construct->kind == NodeKind::parallel_for;
  }
  return has_loops;
}

}  // namespace

Result compile(const Options& options, Sources& sources, Diagnostics& diagnostics, ir::Module& module) {
  Program program(options, sources, diagnostics);
  Result result;
  read_program(program, result);
  result.ast = std::move(program.ast);
  if (!diagnostics.has_errors() && (!options.only_typecheck || has_loops_to_prove(program))) {
    const Stage stage("build-ssa");
    lower(program, module);
  }
  result.succeeded = !diagnostics.has_errors();
  return result;
}

}  // namespace c0n::frontend
