// The front end's stages, in order.
#include "frontend/frontend.h"

#include "frontend/check/purity.h"
#include "frontend/loader.h"
#include "frontend/lower/lower.h"
#include "support/timing.h"

namespace c0n::frontend {
namespace {

void read_program(Program& program, Result& result) {
  const Stage stage("parse-and-check");
  Checker checker(program);
  Loader(program, checker, result).load_all();
  checker.finish();
  if (program.options.check_purity && !program.diagnostics.has_errors()) check_purity(program);
}

}  // namespace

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
