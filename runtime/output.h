// Printing. Standard output is C's own stream, so what C code prints comes out in program order.
#pragma once

#include "runtime/thread.h"
#include "runtime/values.h"

namespace c0n::runtime {

// One print, which comes out whole unless the thread's output is diverted.
void print_bytes(Stream stream, const char* bytes, size_t size);
// The same, ignoring any diversion. An empty print flushes. Standard output is flushed before the other is written.
void write_through(Stream stream, const char* bytes, size_t size);
// Flushes standard output, and ends the program with a message if any of it was lost.
void finish_output();

extern "C" {
void c0n_print_int(int32_t value);
void c0n_print_char(int32_t character);
}

}  // namespace c0n::runtime
