// Timing, printing, verifying and switching off all come from here, never from a pass.
#pragma once

#include "ir/opt/pass_table.h"

namespace c0n::ir {

// Applies passes to one function.
class PassRunner {
public:
  PassRunner(Program& program, FunctionId id, const PipelineOptions& options, PipelineReport& report)
      : context(program, id, options.explain ? &report.remarks : nullptr), options_(options), report_(report) {}

  ~PassRunner() { context.function.apply_replacements(); }

  // Says whether the pass may have changed the function. What it has replaced may be left for the next to resolve.
  bool operator()(ListedPass pass) { return apply(*pass.row); }
  void run_named(std::string_view name);
  // Ends the process if the function is not valid.
  void verify_after(std::string_view culprit) const;

  Context context;

private:
  bool apply(const Pass& pass);

  const PipelineOptions& options_;
  PipelineReport& report_;
};

EnabledParts enabled_parts(const PipelineOptions& options);

}  // namespace c0n::ir
