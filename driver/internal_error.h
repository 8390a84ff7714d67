// What a user sees when c0n itself goes wrong.
#pragma once

namespace c0n::driver {

constexpr int internal_error_status = 70;  // EX_SOFTWARE

// From now on a crash or a failed assertion names the stage and the function being compiled, asks for a report, and
// ends c0n with that status. Running out of memory is an ordinary error.
void catch_internal_errors();

[[noreturn]] void report_out_of_memory();

}  // namespace c0n::driver
