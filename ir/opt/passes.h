// The passes, one or a family to a file. Each says whether it may have changed the function.
#pragma once

#include "ir/opt/context.h"

namespace c0n::ir {

bool split_spawns(Context& context);
bool delay_spawn_frame(Context& context);
bool lower_spawns(Context& context);
bool copy_short_loops(Context& context);
bool lower_parallel_loops(Context& context);

bool simplify(Context& context);
bool simplify_branches(Context& context);
bool remove_dead_code(Context& context);
bool compact(Context& context);

bool inline_calls(Context& context);
bool inline_repeats(Context& context);
bool inline_overlapping_recursion(Context& context);
bool inline_forking_recursion(Context& context);
bool inline_looped_spawns(Context& context);
bool inline_recursion(Context& context);
bool inline_base_cases(Context& context);

bool use_known_arguments(Context& context);
bool devirtualize(Context& context);
bool loop_tail_calls(Context& context);
bool split_objects(Context& context);
bool allocate_on_stack(Context& context);
bool join_returns(Context& context);
bool convert_ifs(Context& context);
bool join_tests(Context& context);
bool has_descent(Context& context);  // changes nothing, and says whether the next would
bool merge_descents(Context& context);
bool split_returns(Context& context);
bool make_jump_tables(Context& context);
bool guess_wrap_arounds(Context& context);
bool reduce_divisions(Context& context);

bool form_loops(Context& context);
bool test_flags_early(Context& context);
bool mark_filled_arrays(Context& context);
bool reassociate(Context& context);
bool hoist_invariants(Context& context);
bool close_forms(Context& context);
bool tabulate_bit_loops(Context& context);
bool unroll_short_loops(Context& context);
bool vectorize_outer_loops(Context& context);
bool version_loops(Context& context);
bool reuse_outcomes(Context& context);
bool unswitch_loops(Context& context);
bool promote_places(Context& context);
bool carry_in_registers(Context& context);
bool vectorize_byte_loops(Context& context);
bool vectorize_loops(Context& context);
bool predicate_branches(Context& context);
bool reduce_strength(Context& context);
bool unroll_loops(Context& context);
bool simplify_addresses(Context& context);
bool rotate_loops(Context& context);

bool explain_remains(Context& context);
RuntimeFunctions declare_runtime_functions(Module& module);
bool give_variables_slots(Context& context);
bool lower(Context& context);
bool lay_out(Context& context);

}  // namespace c0n::ir
