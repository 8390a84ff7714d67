#include "ir/opt/pass_runner.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "ir/opt/passes.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"
#include "support/timing.h"

namespace c0n::ir {
namespace {

struct Pass {
  std::string_view name;
  PassFunction run;
  bool required = false;
};

constexpr Pass passes[] = {
    {"split-spawns", split_spawns, true},
    {"late-frame-init", delay_spawn_frame},
    {"lower-spawns", lower_spawns, true},
    {"short-parallel", copy_short_loops},
    {"lower-parallel", lower_parallel_loops, true},
    {"simplify", simplify},
    {"dead-code", remove_dead_code},
    {"branches", simplify_branches},
    {"loop-form", form_loops, true},
    {"inline", inline_calls},
    {"devirtualize", devirtualize},
    {"split-objects", split_objects},
    {"inline-repeats", inline_repeats},
    {"inline-overlap", inline_overlapping_recursion},
    {"inline-forks", inline_forking_recursion},
    {"tail-calls", loop_tail_calls},
    {"inline-spawns", inline_looped_spawns},
    {"join-returns", join_returns},
    {"if-convert", convert_ifs},
    {"inline-recursion", inline_recursion},
    {"inline-base-cases", inline_base_cases},
    {"known-arguments", use_known_arguments},
    {"exit-flags", test_flags_early},
    {"bit-tables", tabulate_bit_loops},
    {"unroll-short", unroll_short_loops},
    {"filled-arrays", mark_filled_arrays},
    {"reassociate", reassociate},
    {"hoist", hoist_invariants},
    {"closed-forms", close_forms},

    {"vectorize-outer", vectorize_outer_loops},
    {"version", version_loops},
    {"reuse", reuse_outcomes},
    {"unswitch", unswitch_loops},
    {"promote", promote_places},
    {"carry", carry_in_registers},
    {"vectorize-bytes", vectorize_byte_loops},
    {"vectorize", vectorize_loops},
    {"wrap-around", guess_wrap_arounds},
    {"division", reduce_divisions},
    {"predicate", predicate_branches},
    {"join-tests", join_tests},
    {"merge-descents", merge_descents},
    {"strength", reduce_strength},
    {"unroll", unroll_loops},
    {"addressing", simplify_addresses},
    {"rotate", rotate_loops},
    {"split-returns", split_returns},
    {"stack-objects", allocate_on_stack},
    {"jump-tables", make_jump_tables},
    {"explain", explain_remains, true},
    {"variable-slots", give_variables_slots, true},
    {"lower", lower, true},
    {"layout", lay_out, true},
};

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

// The sweep that applies replacements is spared where the next pass resolves operands as it comes to them.
bool precedes_simplify(PassFunction run) { return run == inline_calls || run == use_known_arguments; }
bool resolves_operands(PassFunction run) { return run == simplify || run == use_known_arguments; }

}  // namespace

bool PassRunner::operator()(PassFunction run) {
  const Pass& pass = *std::ranges::find(passes, run, &Pass::run);
  if (!resolves_operands(run)) context.function.apply_replacements();
  if (std::ranges::contains(options_.disabled_passes, pass.name)) return false;
  Stage stage(pass.name, context.function.name);
  bool changed = run(context);
  bool is_watched = options_.verify || !options_.print_after.empty() || !options_.only_passes.empty();
  if (is_watched || !precedes_simplify(run)) context.function.apply_replacements();
  if (std::ranges::contains(options_.print_after, pass.name))
    report_.printed.append("; after ").append(pass.name).append("\n").append(print(context.module, context.id));
  if (options_.verify && changed) verify_after(pass.name);
  return changed;
}

void PassRunner::run_named(std::string_view name) {
  for (const Pass& pass : passes)
    if (pass.name == name) (*this)(pass.run);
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
  for (const Pass& pass : passes) names.push_back({pass.name, pass.required});
  for (const Part& part : parts) names.push_back({part.name, false});
  return names;
}

}  // namespace c0n::ir
