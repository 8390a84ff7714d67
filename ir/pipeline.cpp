// The order of the passes. Functions are first prepared bottom-up, so that each is small and summarised before its
// callers decide whether to inline it. Only those that are still needed after that get the loop passes and lowering.

#include "ir/pipeline.h"

#include <algorithm>
#include <tuple>

#include "ir/analysis/side_effects.h"
#include "ir/opt/pass_runner.h"
#include "ir/opt/specialise.h"
#include "ir/opt/summary.h"
#include "support/crew.h"
#include "support/timing.h"

namespace c0n::ir {
namespace {

constexpr int most_inlining_rounds = 4;
constexpr int most_overlap_rounds = 2;
constexpr int most_splitting_rounds = 3;
constexpr int most_unswitching_rounds = 3;
constexpr uint32_t largest_rewalked = 20000;   // in values
constexpr uint32_t growth_by_loop_passes = 3;  // of the values, which is seldom exceeded
constexpr int deepest_nest = 3;                // that is taken apart from within
// Optimising and emitting a function is this many times the work of preparing it, or of emitting it as it is.
constexpr uint32_t optimising_weight = 5;

bool may_have_threads(const Module& module) {
  for (FunctionId id : module.functions())
    if (module[id].linkage == Linkage::external && module[id].effects == Effects::anything()) return true;
  return !module.parallel_functions.empty();
}

void tidy(PassRunner& run) {
  run(remove_dead_code);
  run(simplify_branches);
}

void clean_up(PassRunner& run) {
  run(simplify);
  tidy(run);
}

// In a huge function every pass finds some loop to change, and the whole would be walked again after each.
void touch_up(PassRunner& run) {
  if (run.context.function.value_count() <= largest_rewalked) run(simplify);
  tidy(run);
}

void prepare(PassRunner& run) {
  // Chains of && and || are best seen as the source has them, before threading takes them apart.
  if (run.context.function.block_count() > 2) {
    run(join_returns);
    run(simplify_branches);
    run(convert_ifs);
  }
  run(inline_calls);
  run(use_known_arguments);
  clean_up(run);
  // Inlining shows which closures are called, and inlining those may show more.
  for (int round = 0; round < most_inlining_rounds && run.context.program.calls->has_function_values(); ++round) {
    bool direct = run(devirtualize);
    if (!run(inline_calls) && !direct) break;
    clean_up(run);
  }
  if (run(inline_repeats)) clean_up(run);
  for (int round = 0; round < most_splitting_rounds && run(split_objects); ++round) clean_up(run);
  bool recurses = (*run.context.program.calls)[run.context.id].recursive;
  for (int round = 0; recurses && round < most_overlap_rounds && run(inline_overlapping_recursion); ++round)
    clean_up(run);
  bool forks = recurses && run(inline_forking_recursion);
  if (forks) clean_up(run);
  if (recurses && run(loop_tail_calls)) {
    clean_up(run);
    if (run(inline_looped_spawns)) clean_up(run);
  }
  if (run(convert_ifs)) tidy(run);
  if (!recurses || has_descent(run.context)) return;
  if (!forks && run(inline_recursion)) clean_up(run);
  if (run(inline_base_cases)) clean_up(run);
}

void optimise_loops(PassRunner& run) {
  auto on_loops = [&](ListedPass pass) {
    run(form_loops);
    return run(pass);
  };
  run.context.function.reserve_values(run.context.function.value_count() * growth_by_loop_passes);
  if (on_loops(test_flags_early)) touch_up(run);
  if (on_loops(tabulate_bit_loops)) clean_up(run);
  for (int round = 0; round < deepest_nest && on_loops(unroll_short_loops); ++round) {
    clean_up(run);
    if (run(split_objects)) clean_up(run);
  }
  for (int round = 1;; ++round) {
    on_loops(reassociate);
    on_loops(hoist_invariants);
    if (round > deepest_nest || !on_loops(close_forms)) break;
    touch_up(run);
  }
  on_loops(mark_filled_arrays);
  if (on_loops(vectorize_outer_loops)) {
    touch_up(run);
    on_loops(hoist_invariants);
  }
  if (on_loops(version_loops)) on_loops(hoist_invariants);
  on_loops(reuse_outcomes);
  for (int round = 0; round < most_unswitching_rounds && on_loops(unswitch_loops); ++round) {
    run(simplify_branches);
    on_loops(hoist_invariants);
  }
  clean_up(run);
  if (on_loops(promote_places)) {
    tidy(run);
    on_loops(hoist_invariants);
  }
  if (run(convert_ifs)) tidy(run);
  on_loops(carry_in_registers);
  bool grew = on_loops(vectorize_byte_loops);
  grew |= on_loops(vectorize_loops);
  run(guess_wrap_arounds);
  grew |= on_loops(reduce_divisions);
  if (on_loops(predicate_branches)) touch_up(run);
  if (grew) {
    run(remove_dead_code);
    on_loops(hoist_invariants);
  }
  on_loops(reduce_strength);
  on_loops(unroll_loops);
  on_loops(simplify_addresses);
  run(join_tests);
  on_loops(rotate_loops);
  run(merge_descents);
  run(split_returns);
  run(use_known_arguments);  // for the lengths that tests have asked for since
  clean_up(run);
}

void run_last_passes(PassRunner& run, bool optimising) {
  if (optimising) {
    if (run(use_known_arguments)) clean_up(run);
    if (run.context.flow().loops().empty()) {
      bool straightened = run(join_tests);
      if (run(merge_descents) || straightened) clean_up(run);
      run(split_returns);
      run(guess_wrap_arounds);
      run(reduce_divisions);
    } else {
      optimise_loops(run);
    }
    run(allocate_on_stack);
    run(make_jump_tables);
  }
  run(explain_remains);
  if (!optimising) run(give_variables_slots);
  run(lower);
  run(lay_out);
}

}  // namespace

Pipeline::Pipeline(Module& module, const Target& target, const PipelineOptions& options)
    : module_(module), options_(options), program_(new Program{module, target, enabled_parts(options)}) {
  std::vector<FunctionId> defined;
  for (FunctionId id : module_.functions())
    if (module_[id].has_body()) defined.push_back(id);
  reports_.resize(module_.function_count());
  if (options_.verify)
    for (FunctionId id : defined) runner_for(id).verify_after("the front end");

  if (options_.only_passes.empty()) {
    program_->runtime = declare_runtime_functions(module_);
    lower_parallel_constructs();
    if (options_.optimise) {
      const CallGraph calls = graph_after_specialising();
      program_->array_makers = ArrayMakers(module_, calls);
      program_->known_arguments = find_known_arguments(module_, calls, program_->array_makers);
      bottom_up(calls, [](PassRunner& run) {
        prepare(run);
        run(compact);
      });
    }
    choose_functions();
  } else {
    run_chosen_passes(defined);
  }
}

Pipeline::~Pipeline() = default;

void Pipeline::finish(FunctionId id) {
  PassRunner run = runner_for(id);
  run_last_passes(run, options_.optimise);
}

void Pipeline::finish_all() {
  const std::vector<FunctionId>& order = module_.emission_order;
  Crew(uint32_t(order.size()), size()).run([&](uint32_t number, uint32_t) { finish(order[number]); });
}

uint64_t Pipeline::size() const {
  return final_calls_ ? final_calls_->size() / (options_.optimise ? 1 : optimising_weight) : 0;
}

PipelineReport Pipeline::report() const {
  PipelineReport all;
  auto& remarks = all.remarks;
  for (const PipelineReport& report : reports_) {
    all.printed += report.printed;
    remarks.insert(remarks.end(), report.remarks.begin(), report.remarks.end());
  }
  sort_remarks(remarks);
  return all;
}

PassRunner Pipeline::runner_for(FunctionId id) { return {*program_, id, options_, reports_[id]}; }

// Last to first, since a body comes after the function that it was cut from, and is copied into its loop.
void Pipeline::lower_parallel_constructs() {
  if (module_.parallel_functions.empty()) return;
  program_->scheduler = declare_scheduler(module_);
  for (size_t number = module_.parallel_functions.size(); number-- > 0;) {
    PassRunner run = runner_for(module_.parallel_functions[number]);
    run(split_spawns);
    if (options_.optimise) run(delay_spawn_frame);
    run(lower_spawns);
    if (options_.optimise) run(copy_short_loops);
    run(lower_parallel_loops);
  }
}

CallGraph Pipeline::graph_after_specialising() {
  Stage stage("call-graph");
  CallGraph first(module_, roots());
  if (!first.has_function_values() || !program_->parts.direct_calls) return first;
  specialise(module_, first);
  CallGraph second(module_, roots());
  return {module_, roots(), &second};
}

template <class Work>
void Pipeline::bottom_up(const CallGraph& calls, Work work) {
  Stage stage("summaries");
  program_->calls = &calls;
  start_summaries(*program_);
  reports_.resize(module_.function_count());
  Crew crew(calls.component_count(), calls.size() / optimising_weight);
  crew.run([&](uint32_t number, uint32_t) {
    auto component = calls.component(number);
    for (FunctionId id : component)
      for (FunctionId callee : calls.references(id))
        if (calls[callee].component != number) crew.wait_for(calls[callee].component);
    if (calls[component[0]].recursive) infer_effects(module_, component);
    for (FunctionId id : component) {
      PassRunner run = runner_for(id);
      work(run);
      summarise(run.context);
    }
    infer_effects(module_, component);
  });
}

void Pipeline::choose_functions() {
  Stage stage("call-graph");
  const CallGraph& calls = final_calls_.emplace(module_, roots());
  program_->calls = &calls;
  module_.emission_order = calls.bottom_up();
  program_->has_threads = may_have_threads(module_);
  if (options_.optimise) program_->known_arguments = find_known_arguments(module_, calls, program_->array_makers);
  reports_.resize(module_.function_count());
  for (FunctionId id : module_.functions())
    if (module_[id].has_body() && !calls.reaches(id)) module_[id].discard_body();
}

void Pipeline::run_chosen_passes(std::span<const FunctionId> functions) {
  const auto& names = options_.only_passes;
  if (std::ranges::contains(names, "lower")) program_->runtime = declare_runtime_functions(module_);
  bottom_up(CallGraph(module_, functions), [&](PassRunner& run) {
    for (const std::string& name : names) run.run_named(name);
  });
}

void sort_remarks(std::vector<Remark>& remarks) {
  auto key = [](const Remark& remark) { return std::tie(remark.location, remark.text); };
  std::ranges::sort(remarks, [&](const Remark& a, const Remark& b) { return key(a) < key(b); });
  auto same = [&](const Remark& a, const Remark& b) { return key(a) == key(b); };
  remarks.erase(std::unique(remarks.begin(), remarks.end(), same), remarks.end());
}

}  // namespace c0n::ir
