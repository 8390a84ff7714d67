// The front end's stages, in order.
#include "frontend/frontend.h"

#include "frontend/loader.h"
#include "frontend/lower/lower.h"
#include "support/timing.h"

namespace c0n::frontend {

Result compile(const Options& options, Sources& sources, Diagnostics& diagnostics, ir::Module& module) {
  Program program(options, sources, diagnostics);
  Result result;
  read_program(program, result);
  result.ast = std::move(program.ast);
  if (!diagnostics.has_errors() && !options.only_typecheck) {
    const Stage stage("build-ssa");
    lower(program, module);
  }
  result.succeeded = !diagnostics.has_errors();
  return result;
}

}  // namespace c0n::frontend
