// Starts the compiler's short-lived threads.
#pragma once

#include <pthread.h>

#include <optional>

namespace c0n {

// How many this thread may run on.
int processor_count();

// On another processor than the caller's, if there is one. Left to itself, Linux may queue a new thread behind its
// parent for longer than the work takes.
std::optional<pthread_t> start_beside(void* (*work)(void*), void* argument);

}  // namespace c0n
