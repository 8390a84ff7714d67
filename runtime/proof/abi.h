// The contract between compiled code and the runtime, for entry tests and --race-check. It is freestanding, and the
// compiler includes it too.
#pragma once

#include <stdint.h>

namespace c0n::abi {

// An object's owner is an iteration: its number in the low half. These two are no iteration, and differ.
constexpr int64_t whole_loop = -1;
constexpr int64_t any_iteration = -2;

// Sites count from 1. An access or call in a library has none, and is put down to the user's call.
constexpr uint32_t no_site = 0;

namespace symbol {

// A table of the objects that a loop changes. Two different owners of one object are a conflict.
constexpr char open_claims[] = "c0n_open_claims";    // Claims* ()
constexpr char claim[] = "c0n_claim";                // void (Claims*, object, i64 owner)
constexpr char check_claim[] = "c0n_check_claim";    // the same, but not entered; these come after all claims
constexpr char close_claims[] = "c0n_close_claims";  // i32 (Claims*): 1 if there was no conflict

// The table also keeps the work list of a search, which gets each object once for each way of reaching it.
constexpr char reach[] = "c0n_reach";        // void (Claims*, object or NULL, i32 way)
constexpr char next_way[] = "c0n_next_way";  // i32 (Claims*): takes the next from the list; -1 if there is none
constexpr char reached[] = "c0n_reached";    // object (Claims*): the one that it took

constexpr char note_in_order[] = "c0n_note_in_order";  // void (string reason): once for each loop

// `sites` holds a function's name and a position for each site, each ended by a NUL.
constexpr char race_start[] = "c0n_race_start";          // void (string sites, i32 has_threads)
constexpr char race_read[] = "c0n_race_read";            // void (address, i32 site)
constexpr char race_write[] = "c0n_race_write";          // likewise
constexpr char race_write_all[] = "c0n_race_write_all";  // void (array, i32 size of an element, i32 site)
constexpr char race_forget[] = "c0n_race_forget";        // void (new object, i32 count, i32 size)
constexpr char race_enter[] = "c0n_race_enter";          // i32 (i32 site): before a call
constexpr char race_leave[] = "c0n_race_leave";          // void (what race_enter gave)
constexpr char race_lock[] = "c0n_race_lock";            // void (mutex)
constexpr char race_unlock[] = "c0n_race_unlock";        // void (mutex)
// All that ran between a fork and its latest `next` is parallel with what follows, until a sync to an earlier mark.
constexpr char race_mark[] = "c0n_race_mark";    // i32 ()
constexpr char race_fork[] = "c0n_race_fork";    // void (i32 is_parallel)
constexpr char race_next[] = "c0n_race_next";    // void ()
constexpr char race_sync[] = "c0n_race_sync";    // void (i32 mark)
constexpr char race_pause[] = "c0n_race_pause";  // void (i32 change): 1 before a region, and -1 after it

}  // namespace symbol
}  // namespace c0n::abi
