// Every pass, with the name that the command line knows it by.
#pragma once

#include <string_view>

#include "ir/opt/passes.h"

namespace c0n::ir {

using PassFunction = bool (*)(Context&);

struct Pass {
  enum Trait : uint8_t {
    required = 1 << 0,
    resolves = 1 << 1,  // operands as it comes to them, which spares the sweep that applies replacements
  };

  std::string_view name;
  PassFunction run;
  uint8_t traits = 0;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

inline constexpr Pass passes[] = {
    {"split-spawns", split_spawns, Pass::required},
    {"late-frame-init", delay_spawn_frame},
    {"lower-spawns", lower_spawns, Pass::required},
    {"short-parallel", copy_short_loops},
    {"lower-parallel", lower_parallel_loops, Pass::required},
    {"simplify", simplify, Pass::resolves},
    {"dead-code", remove_dead_code},
    {"branches", simplify_branches},
    {"compact", compact},
    {"loop-form", form_loops, Pass::required},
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
    {"known-arguments", use_known_arguments, Pass::resolves},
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
    {"explain", explain_remains, Pass::required},
    {"variable-slots", give_variables_slots, Pass::required},
    {"lower", lower, Pass::required | Pass::resolves},
    {"layout", lay_out, Pass::required},
};

// A pass's row, found while c0n is built. So a pass that the table lacks is an error then.
struct ListedPass {
  consteval ListedPass(PassFunction run) : row(passes) {
    while (row->run != run) ++row;
  }

  const Pass* row;
};

}  // namespace c0n::ir
