#include "ir/opt/pass_runner.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "ir/text/printer.h"
#include "ir/verifier.h"
#include "support/timing.h"

namespace c0n::ir {
namespace {

struct Part {
  std::string_view name;
  bool EnabledParts::* enabled;
};

constexpr Part parts[] = {
    {"value-numbering", &EnabledParts::value_numbering},
    {"memory", &EnabledParts::memory},
    {"ranges", &EnabledParts::ranges},
    {"thread-jumps", &EnabledParts::thread_jumps},
};

}  // namespace

bool PassRunner::apply(const Pass& pass) {
  if (!pass.has(Pass::resolves)) context.function.apply_replacements();
  if (std::ranges::contains(options_.disabled_passes, pass.name)) return false;
  Stage stage(pass.name, context.function.name);
  bool changed = pass.run(context);
  bool is_watched = options_.verify || !options_.print_after.empty() || !options_.only_passes.empty();
  if (is_watched) context.function.apply_replacements();
  if (std::ranges::contains(options_.print_after, pass.name))
    report_.printed.append("; after ").append(pass.name).append("\n").append(print(context.module, context.id));
  if (options_.verify && changed) verify_after(pass.name);
  return changed;
}

void PassRunner::run_named(std::string_view name) {
  for (const Pass& pass : passes)
    if (pass.name == name) apply(pass);
}

void PassRunner::verify_after(std::string_view culprit) const {
  auto fault = verify(context.module, context.function);
  if (!fault) return;
  std::string text = print(context.module, context.id).append("invalid IR after ").append(culprit);
  std::fprintf(stderr, "%s: %s\n", text.c_str(), fault->c_str());
  std::abort();
}

EnabledParts enabled_parts(const PipelineOptions& options) {
  EnabledParts enabled;
  for (const Part& part : parts) enabled.*part.enabled = !std::ranges::contains(options.disabled_passes, part.name);
  enabled.direct_calls = !std::ranges::contains(options.disabled_passes, "devirtualize");
  enabled.inlining = !std::ranges::contains(options.disabled_passes, "inline");
  enabled.vectors = !std::ranges::contains(options.disabled_passes, "vectorize");
  return enabled;
}

std::vector<PassName> pass_names() {
  std::vector<PassName> names;
  for (const Pass& pass : passes) names.push_back({pass.name, pass.has(Pass::required)});
  for (const Part& part : parts) names.push_back({part.name, false});
  return names;
}

}  // namespace c0n::ir
