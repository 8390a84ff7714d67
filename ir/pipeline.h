// Takes a module from the front end's SSA to the form that a back end accepts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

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

// Afterwards Module::emission_order lists the functions to emit, each with its layout and with no `high` op left.
PipelineReport optimise(Module& module, const Target& target, const PipelineOptions& options);

}  // namespace c0n::ir
