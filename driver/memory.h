// The process's own memory. Page faults are a quarter of a compile, so both the heap and the stack are set up for few.
#pragma once

namespace c0n::driver {

void prepare_heap();

// For a large program, has another thread fault in the memory that the front end, which runs on one, is about to need.
void expect_source(const char* path);

// The front end may need more stack than a process is given. Switching stacks is far cheaper than starting a thread.
// The function must not return.
[[noreturn]] void run_on_large_stack(void (*function)());
// Gives back what a deep recursion on that stack has touched.
void release_deep_stack();

}  // namespace c0n::driver
