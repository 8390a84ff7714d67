// The table of passes. Timing, printing, verifying and switching off all come from here, never from a pass.
#pragma once

#include "ir/opt/context.h"

namespace c0n::ir {

using PassFunction = bool (*)(Context&);

// Applies passes to one function.
class PassRunner {
public:
  PassRunner(Program& program, FunctionId id, const PipelineOptions& options, PipelineReport& report)
      : context(program, id, options.explain ? &report.remarks : nullptr), options_(options), report_(report) {}

  // Says whether the pass may have changed the function.
  bool operator()(PassFunction pass);
  void run_named(std::string_view name);
  // Ends the process if the function is not valid.
  void verify_after(std::string_view culprit) const;

  Context context;

private:
  const PipelineOptions& options_;
  PipelineReport& report_;
};

EnabledParts enabled_parts(const PipelineOptions& options);

}  // namespace c0n::ir
