// The order of the passes. Functions are first prepared bottom-up, so that each is small and summarised before its
// callers decide whether to inline it. Only those that are still needed after that get the loop passes and lowering.

#include "ir/pipeline.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "ir/analysis/side_effects.h"
#include "ir/opt/passes.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"
#include "support/timing.h"

namespace c0n::ir {
namespace {

using PassFunction = bool (*)(Context&);

struct Pass {
  std::string_view name;
  PassFunction run;
  bool required = false;
};

constexpr Pass passes[] = {
    {"simplify", simplify},    {"branches", simplify_branches},        {"dead-code", remove_dead_code},
    {"inline", inline_calls},  {"inline-recursion", inline_recursion}, {"lower", lower, true},
    {"layout", lay_out, true},
};

struct Part {
  std::string_view name;
  bool SimplifyParts::*enabled;
};

constexpr Part parts[] = {
    {"value-numbering", &SimplifyParts::value_numbering},
    {"memory", &SimplifyParts::memory},
    {"ranges", &SimplifyParts::ranges},
    {"thread-jumps", &SimplifyParts::thread_jumps},
};

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

class Pipeline {
public:
  Pipeline(Module& module, const Target& target, const PipelineOptions& options)
      : module_(module),
        options_(options),
        program_{.module = module, .target = target, .summaries = {}, .runtime = {}, .parts = {}} {
    for (const Part& part : parts) program_.parts.*part.enabled = !lists(options.disabled_passes, part.name);
    program_.parts.direct_calls = !lists(options.disabled_passes, "devirtualize");
    program_.parts.inlining = !lists(options.disabled_passes, "inline");
  }

  PipelineReport run() {
    if (options_.verify)
      for (FunctionId id : module_.functions()) check(id, "the front end");
    if (options_.only_passes.empty()) {
      compile_program();
    } else {
      run_chosen_passes();
    }
    auto key = [](const Remark& remark) { return std::tie(remark.location, remark.text); };
    auto& remarks = report_.remarks;
    std::sort(remarks.begin(), remarks.end(), [&](const Remark& a, const Remark& b) { return key(a) < key(b); });
    auto same = [&](const Remark& a, const Remark& b) { return key(a) == key(b); };
    remarks.erase(std::unique(remarks.begin(), remarks.end(), same), remarks.end());
    return std::move(report_);
  }

private:
  void compile_program() {
    program_.runtime = declare_runtime_functions(module_);
    if (options_.optimise) prepare_all({&module_.main, 1});
    CallGraph calls(module_, {&module_.main, 1});
    program_.calls = &calls;
    Table<FunctionId, uint8_t> needed(module_.function_count());
    for (FunctionId id : calls.bottom_up()) needed[id] = true;
    for (FunctionId id : module_.functions())
      if (!needed[id] && module_[id].has_body()) module_[id].discard_body();
    for (FunctionId id : calls.bottom_up()) finish(id);
    module_.emission_order = calls.bottom_up();
  }

  void prepare_all(std::span<const FunctionId> roots) {
    CallGraph calls(module_, roots);
    program_.calls = &calls;
    find_hot_functions(calls);
    for (uint32_t number = 0; number < calls.component_count(); ++number) {
      auto component = calls.component(number);
      if (calls[component[0]].recursive) infer_effects(module_, component);
      for (FunctionId id : component) prepare(id);
      infer_effects(module_, component);
    }
  }

  void find_hot_functions(const CallGraph& calls) {
    program_.summaries.assign(module_.function_count(), {});
    ControlFlow flow;
    for (size_t position = calls.bottom_up().size(); position-- > 0;) {
      FunctionId id = calls.bottom_up()[position];
      bool& hot = program_.summaries[id].hot;
      hot |= calls[id].recursive || calls[id].is_value();
      if (hot) {
        for (FunctionId callee : calls.references(id)) program_.summaries[callee].hot = true;
      } else if (!calls.references(id).empty()) {
        const Function& function = module_[id];
        flow.update(function);
        for (Block block : flow.nested_order())
          if (flow.loop_depth(block) > 0)
            for (Value value : function.instructions(block))
              if (function[value].op == Op::call) program_.summaries[function[value].callee()].hot = true;
      }
    }
  }

  void prepare(FunctionId id) {
    Context context = context_for(id);
    apply(context, inline_calls);
    clean_up(context);
    if (apply(context, inline_recursion)) clean_up(context);
    summarise(context);
  }

  void summarise(Context& context) {
    FunctionSummary& summary = program_.summaries[context.id];
    summary.size = code_size(context.function);
    summary.has_loop = !context.flow().loops().empty();
    summary.calls_itself = (*program_.calls)[context.id].recursive;
    summary.prepared = true;
  }

  void finish(FunctionId id) {
    Context context = context_for(id);
    apply(context, lower);
    apply(context, lay_out);
  }

  void clean_up(Context& context) {
    apply(context, simplify);
    apply(context, remove_dead_code);
    apply(context, simplify_branches);
  }

  void run_chosen_passes() {
    std::vector<FunctionId> all;
    for (FunctionId id : module_.functions())
      if (module_[id].has_body()) all.push_back(id);
    if (lists(options_.only_passes, "lower")) program_.runtime = declare_runtime_functions(module_);
    CallGraph calls(module_, all);
    program_.calls = &calls;
    find_hot_functions(calls);
    for (uint32_t number = 0; number < calls.component_count(); ++number) {
      infer_effects(module_, calls.component(number));
      for (FunctionId id : calls.component(number)) {
        Context context = context_for(id);
        for (const std::string& name : options_.only_passes)
          for (const Pass& pass : passes)
            if (pass.name == name) apply(context, pass.run);
        summarise(context);
      }
    }
  }

  Context context_for(FunctionId id) { return {program_, id, options_.explain ? &report_.remarks : nullptr}; }

  bool apply(Context& context, PassFunction run) {
    const Pass& pass =
        *std::find_if(std::begin(passes), std::end(passes), [&](const Pass& row) { return row.run == run; });
    if (lists(options_.disabled_passes, pass.name)) return false;
    Stage stage(pass.name, context.function.name);
    bool changed = run(context);
    context.function.apply_replacements();
    if (lists(options_.print_after, pass.name))
      report_.printed.append("; after ").append(pass.name).append("\n").append(print(module_, context.id));
    if (options_.verify) check(context.id, pass.name);
    return changed;
  }

  void check(FunctionId id, std::string_view culprit) const {
    auto fault = module_[id].has_body() ? verify(module_, module_[id]) : std::nullopt;
    if (!fault) return;
    std::fprintf(stderr, "%sinvalid IR from %.*s: %s\n", print(module_, id).c_str(), int(culprit.size()),
                 culprit.data(), fault->c_str());
    std::abort();
  }

  Module& module_;
  const PipelineOptions& options_;
  Program program_;
  PipelineReport report_;
};

}  // namespace

std::vector<PassName> pass_names() {
  std::vector<PassName> names;
  for (const Pass& pass : passes) names.push_back({pass.name, pass.required});
  for (const Part& part : parts) names.push_back({part.name, false});
  return names;
}

PipelineReport optimise(Module& module, const Target& target, const PipelineOptions& options) {
  return Pipeline(module, target, options).run();
}

}  // namespace c0n::ir
