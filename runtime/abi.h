// The contract between compiled code and the runtime: thread state, entry points, and the tables behind failure
// reports. It is freestanding, and the compiler includes it too. Every call either way uses the C convention.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "runtime/failure_kind.h"

namespace c0n::abi {

// ---- Values

constexpr int length_offset = -4;  // of an array's or a string's 32-bit length, from element 0
constexpr int tag_shift = 48;      // a void* keeps its tag above this bit
constexpr uint64_t address_mask = (uint64_t{1} << tag_shift) - 1;

// An access within this many bytes of NULL, on either side, always faults.
constexpr uint32_t null_guard = 4096;

// A frame that is larger than this must touch the stack once every so many bytes, from the top down.
constexpr uint32_t stack_probe_interval = 256 * 1024;

// ---- Thread state and inline allocation

// Zeroed memory that one thread hands out in objects of one size:
//
//   object = run.cursor;  next = object + size;
//   if (next > run.limit) object = c0n_alloc_slow(index); else run.cursor = next;
//
// The collector may stop a thread between any two of these steps, and never changes the run of a stopped thread.
// From the store on, a register or the stack must hold an address inside the object: `next` does not keep it alive.
struct Run {
  char* cursor;
  char* limit;
};

// What a new array holds. The first two are zeros; the caller sets every element of the last.
enum class Contents : uint32_t { plain, pointers, unset };

constexpr uint32_t largest_inline_object = 128;
constexpr uint32_t size_class_count = 40;  // those past the inline ones serve the runtime's own calls

// The bytes that an inline allocation takes. An empty struct takes some too, since every allocation is distinct.
constexpr uint32_t inline_size(uint32_t bytes) { return bytes == 0 ? 8 : (bytes + 7) & ~7U; }

// `has_pointers`: the object holds a pointer, array, string, void* or function value.
constexpr uint32_t run_index(uint32_t bytes, bool has_pointers) {
  return (inline_size(bytes) / 8 - 1) * 2 + (has_pointers ? 1 : 0);
}

// On x86-64 this starts the local-exec TLS variable `c0n_thread`. On AArch64 x28 points at it.
struct ThreadState {
  Run runs[size_class_count * 2];
  // While this is not 0, a spawn is a plain call. Other threads clear it, so it is read afresh each time.
  alignas(64) uint32_t has_enough_on_offer;
};

constexpr uint32_t cursor_offset(uint32_t index) { return offsetof(ThreadState, runs) + index * sizeof(Run); }
constexpr uint32_t limit_offset(uint32_t index) { return cursor_offset(index) + offsetof(Run, limit); }

// ---- Symbols

namespace symbol {

// Defined by the compiled program. The runtime defines C's `main`.
constexpr char program_main[] = "c0n_main";  // int ()
constexpr char code[] = "c0n_code";          // the first byte of compiled code, which is one contiguous piece
constexpr char tables[] = "c0n_tables";      // a Tables, aligned to 4

// Defined by the runtime. Small arguments are passed as 32-bit values.
constexpr char thread[] = "c0n_thread";                  // x86-64 only
constexpr char current_thread[] = "c0n_current_thread";  // ThreadState* (): x28 for a thunk that C calls
constexpr char zeros[] = "c0n_zeros";                    // zero bytes, readable from offset -8 up to null_guard

constexpr char alloc_slow[] = "c0n_alloc_slow";    // void* (u32 run_index)
constexpr char alloc[] = "c0n_alloc";              // void* (u64 bytes, u32 has_pointers), for any size
constexpr char alloc_array[] = "c0n_alloc_array";  // T[] (i32 count, u64 element_bytes, Contents); may fail

constexpr char error[] = "c0n_error";  // noreturn (string): the error() statement
constexpr char abort[] = "c0n_abort";  // noreturn (string): reports the message and ends with SIGABRT

// noreturn (u32 Failure, string text): reports a failed check for code that has no site tables, which is LLVM's.
constexpr char fail_check[] = "c0n_fail_check";

constexpr char string_from_c[] = "c0n_string_from_c";  // string (const char*): a copy; NULL gives ""

// What a program's own `extern fn` of the C name binds to, with the same signature.
constexpr char pthread_create[] = "c0n_pthread_create";
constexpr char pthread_join[] = "c0n_pthread_join";

// The pieces of printf. These print.
constexpr char print[] = "c0n_print";            // void (string)
constexpr char print_int[] = "c0n_print_int";    // void (i32)
constexpr char print_char[] = "c0n_print_char";  // void (i32)

// The pieces of format. These are pure. `conversion` is a string such as "%-8.3f", as the program wrote it.
constexpr char string_join[] = "c0n_string_join";                  // string (string, string)
constexpr char string_from_int[] = "c0n_string_from_int";          // string (i32): plain %d
constexpr char string_from_char[] = "c0n_string_from_char";        // string (i32): plain %c
constexpr char format_int[] = "c0n_format_int";                    // string (conversion, i32): %d %x %c
constexpr char format_printed_char[] = "c0n_format_printed_char";  // the same for %c, but keeps a NUL
constexpr char format_long[] = "c0n_format_long";                  // string (conversion, i64): %ld %lx
constexpr char format_double[] = "c0n_format_double";              // string (conversion, f64): %f %e %g
constexpr char format_string[] = "c0n_format_string";              // string (conversion, string): %s

}  // namespace symbol

// ---- Tables
//
// They are one block of read-only bytes with no relocations: a `pc` counts from c0n_code, a Span from c0n_tables.

constexpr uint32_t none = UINT32_MAX;

// The offset of a NUL-terminated string in Tables::text, or `none`.
using Text = uint32_t;

struct Span {
  uint32_t offset;  // a multiple of 4
  uint32_t count;   // of rows
};

struct File {
  Text name;
  uint32_t is_library;  // a failure in one of c0n's own libraries is reported at the user's call
};

struct Position {
  uint32_t line;    // from 1; 0 when unknown
  uint16_t column;  // from 1; saturates
  uint16_t file;    // row of Tables::files
};

// One activation in the source: a compiled function itself, or a call that was inlined into `caller`.
struct Frame {
  Text function;    // `none` hides the frame from traces (thunks)
  uint32_t caller;  // row of Tables::frames, or `none`
  Position call;    // where in `caller`
};

struct Site {
  uint32_t pc;
  uint32_t frame;  // the innermost
  Position position;
};

// Where a compared value is at the moment of the trap.
struct [[gnu::packed]] Operand {
  enum Kind : uint8_t {
    unknown,
    constant,     // `number`
    in_register,  // the register plus `number`
    in_memory,    // at the address in the register plus `number`
  };
  int32_t number;
  Kind kind : 3;
  uint8_t hardware_register : 5;  // the encoding's number: rax = 0, rcx = 1, ...; x0 = 0, ..., sp = 31
};

// An instruction that may trap: `ud2` or `udf`, an access through a pointer that may be NULL, or an x86 division.
struct Check {
  Site site;
  Text text;
  Failure failure;
  bool is_wide;  // the operands have 64 bits, not 32
  Operand first;
  Operand second;
};
static_assert(sizeof(Check) == 32);

// From `pc` up to the next row, the return address lies `distance` bytes above sp, and the caller's sp is 8 more. So an
// AArch64 frame keeps its x29/x30 pair at the top; x29 points at that pair whenever it calls.
struct UnwindRow {
  static constexpr uint32_t in_link_register = none;  // AArch64 with no frame: sp is the caller's
  uint32_t pc;
  uint32_t distance;
};

struct Tables {
  uint32_t code_size;
  uint32_t cpu_level;  // the N of x86-64-vN, checked before main runs; 0 asks for nothing
  Span functions;      // Site, by pc: each function's first byte, own frame and place of definition
  Span calls;          // Site, by pc: the return address of each call, those into the runtime and C too
  Span checks;         // Check, by pc
  Span unwind;         // UnwindRow, by pc; each function starts with one
  Span frames;         // Frame
  Span files;          // File
  Span tags;           // Text: row N names the type of tag N, as in "int*"; row 0 is unused
  Span text;           // char
};

}  // namespace c0n::abi
