// Takes a module from the front end's SSA to the form that a back end accepts.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/analysis/call_graph.h"
#include "ir/module.h"
#include "ir/target.h"

namespace c0n::ir {

struct PipelineOptions {
  bool optimise = true;
  bool verify = false;   // after every pass; a fault is an internal error
  bool explain = false;  // collect remarks
  std::vector<std::string> disabled_passes;
  std::vector<std::string> print_after;
  // For tests: run just these, in this order, on every function, and leave the module as they do.
  std::vector<std::string> only_passes;
};

// What the optimiser did at one place in the source, or why it did not.
struct Remark {
  Location location;
  std::string text;
};

// Into source order, without repeats.
void sort_remarks(std::vector<Remark>& remarks);

struct PipelineReport {
  std::string printed;          // the functions after each pass of `print_after`
  std::vector<Remark> remarks;  // in source order, without repeats
};

struct PassName {
  std::string_view name;
  bool required;  // so it cannot be disabled
};
std::vector<PassName> pass_names();

struct Program;
class PassRunner;

// The last passes are left to be asked for, so that a back end can take each function while it is in the cache.
class Pipeline {
public:
  // Does all that needs the whole program, and lists the functions to emit in Module::emission_order.
  Pipeline(Module& module, const Target& target, const PipelineOptions& options);
  ~Pipeline();

  Module& module() const { return module_; }
  // Of the work that is left, as a Crew measures it.
  uint64_t size() const;
  // Gives one of them its layout, and leaves no `high` op in it. It reads no other body, so any thread may call it.
  void finish(FunctionId id);
  void finish_all();
  PipelineReport report() const;

private:
  PassRunner runner_for(FunctionId id);
  std::span<const FunctionId> roots() const { return {&module_.main, 1}; }
  void lower_parallel_constructs();
  CallGraph graph_after_specialising();
  template <class Work>
  void bottom_up(const CallGraph& calls, Work work);
  void choose_functions();
  void run_chosen_passes(std::span<const FunctionId> functions);

  Module& module_;
  const PipelineOptions& options_;
  std::unique_ptr<Program> program_;
  std::optional<CallGraph> final_calls_;
  Table<FunctionId, PipelineReport> reports_;  // apart, so that threads do not decide their order
};

}  // namespace c0n::ir
