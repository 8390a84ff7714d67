// The contract between compiled code and the scheduler. It is freestanding, and the compiler includes it too.
//
// A piece of work is a closure `Totals* (Totals*, i32 low, i32 high)` that runs the iterations low..high. It adds to
// the totals that it is given, or to new ones if those are null, and gives them back. A region's thread is one
// iteration, and a spawned call ignores all three. The scheduler reaches such a closure through `enter`, a function
// value with no captures that takes the closure and then its arguments, so it need not know how closures are called.
#pragma once

#include <stdint.h>

namespace c0n::abi {

// The head of a record of reduction variables. After a loop or a region, the caller's leads to the parts that it must
// add to itself, in order.
struct Totals {
  Totals* next;
};

enum class Split : uint32_t {
  never,
  freely,
  in_fixed_groups,  // the totals hold doubles, so their grouping must depend on the number of iterations alone
  in_few_groups,    // likewise, and they hold an array, of which each group needs a copy
};

namespace symbol {

constexpr char parallel_for[] =
    "c0n_parallel_for";                        // void (enter, closure, i32 low, i32 high, Totals*, Split, helpers)
constexpr char region[] = "c0n_region";        // void (enter, closure, i32 size, Totals*)
constexpr char team_size[] = "c0n_team_size";  // i32 (i32 wanted): the size for a region here; may fail
constexpr char workers[] = "c0n_workers";      // i32 ()

// A function's mark is 0 until one of its spawns has gone through the scheduler, and again after a sync.
constexpr char spawn[] = "c0n_spawn";  // i64 mark (enter, closure, i64 mark)
constexpr char sync[] = "c0n_sync";    // void (i64 mark)

}  // namespace symbol
}  // namespace c0n::abi
