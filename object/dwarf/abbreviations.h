// The kinds of entry in .debug_info, and the .debug_abbrev that declares them.
#pragma once

#include <cstdint>
#include <string_view>

namespace c0n::object::dwarf {

enum class Entry : uint8_t {
  end_of_children,
  unit,
  plain_function,
  function,
  inlined_function,
  inlined_call,
  block,
  parameter,
  variable,
  base_type,
  pointer_type,
  void_pointer_type,
  type_name,
  struct_type,
  undefined_struct_type,
  field,
  array_type,
  array_length,
};

// An attribute and its form. Texts end in a NUL, numbers are LEB128, and sizes and references have 32 bits.
#define NAME "\x03\x08"
#define PRODUCER "\x25\x08"
#define FOLDER "\x1b\x08"
#define LANGUAGE "\x13\x0f"
#define LINES "\x10\x17"
#define START "\x11\x01"
#define CODE_SIZE "\x12\x06"
#define RANGES "\x55\x17"
#define FRAME_BASE "\x40\x18"
#define IS_INLINED "\x20\x0f"
#define ORIGIN "\x31\x13"
#define CALL_FILE "\x58\x0f"
#define CALL_LINE "\x59\x0f"
#define TYPE "\x49\x13"
#define PLACE "\x02\x18"
#define BYTES "\x0b\x0f"
#define ENCODING "\x3e\x0f"
#define IS_DECLARATION "\x3c\x19"
#define OFFSET "\x38\x0f"
#define COUNT "\x37\x18"
#define PARENT(number, tag, attributes) number tag "\1" attributes "\0\0"
#define LEAF(number, tag, attributes) number tag "\0" attributes "\0\0"

// clang-format off
inline constexpr char abbreviation_bytes[] =
    PARENT("\x01", "\x11", PRODUCER LANGUAGE NAME FOLDER LINES START CODE_SIZE)  // unit
    LEAF  ("\x02", "\x2e", NAME START CODE_SIZE)                                 // plain_function
    PARENT("\x03", "\x2e", NAME START CODE_SIZE FRAME_BASE)                      // function
    LEAF  ("\x04", "\x2e", NAME IS_INLINED)                                      // inlined_function
    PARENT("\x05", "\x1d", RANGES ORIGIN CALL_FILE CALL_LINE)                    // inlined_call
    PARENT("\x06", "\x0b", RANGES)                                               // block
    LEAF  ("\x07", "\x05", NAME TYPE PLACE)                                      // parameter
    LEAF  ("\x08", "\x34", NAME TYPE PLACE)                                      // variable
    LEAF  ("\x09", "\x24", NAME BYTES ENCODING)                                  // base_type
    LEAF  ("\x0a", "\x0f", TYPE)                                                 // pointer_type
    LEAF  ("\x0b", "\x0f", "")                                                   // void_pointer_type
    LEAF  ("\x0c", "\x16", NAME TYPE)                                            // type_name
    PARENT("\x0d", "\x13", NAME BYTES)                                           // struct_type
    LEAF  ("\x0e", "\x13", NAME IS_DECLARATION)                                  // undefined_struct_type
    LEAF  ("\x0f", "\x0d", NAME TYPE OFFSET)                                     // field
    PARENT("\x10", "\x01", TYPE)                                                 // array_type
    LEAF  ("\x11", "\x21", COUNT);                                               // array_length
// clang-format on

// The NUL of the literal ends the table.
constexpr std::string_view abbreviations{abbreviation_bytes, sizeof abbreviation_bytes};

}  // namespace c0n::object::dwarf
