// What a back end hands over: each function's bytes with the records that describe them, and the program's data.
//
// Nothing here has an address yet. Offsets count from the start of their function, and each list of records ascends
// by offset. Symbols are all made first and only read afterwards, so functions can be compiled on several threads.
// Names and texts are views: what they point at must outlive the link.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/abi.h"
#include "support/debug_info.h"
#include "support/location.h"
#include "support/table.h"

namespace c0n::object {

// `pool` stands for the constant pool of the function that holds the relocation.
enum class Symbol : uint32_t { pool = UINT32_MAX - 1, none = UINT32_MAX };

enum class SymbolKind : uint8_t {
  function,  // defined by a FunctionCode
  import,    // the runtime's (functions and the thread state) or a C library's (functions), under its C name
  string,    // `name` is the text; the linker puts the length before it and a NUL after it
  record,    // a function value without captures: one word, the address of `code`
};

// Symbols that no relocation mentions cost nothing, and an unused import need not exist.
struct SymbolInfo {
  SymbolKind kind = SymbolKind::import;
  std::string_view name{};
  Location location = Location::none;  // of the declaration; an import that nothing defines is reported there
  Symbol code = Symbol::none;          // a function or an import
};

// S is the symbol's address plus the addend, and P the address of the field. Leave the field zero.
// The address of an import, as opposed to a call of it, must be loaded through a `slot` kind.
enum class RelocationKind : uint8_t {
  x86_call,           // 32 bits, S - P, of a call or jump; the addend is -4
  x86_relative,       // 32 bits, S - P; the addend is -4, less the size of any immediate after the field
  x86_slot,           // the same, to a word that holds the symbol's address
  x86_thread_offset,  // 32 bits, the offset of a thread-local S from fs
  arm_call,           // b or bl
  arm_page,           // adrp
  arm_page_offset,    // the add, load or store after an adrp; the scale is read from the instruction
  arm_slot_page,      // adrp of a word that holds the symbol's address
  arm_slot_offset,    // the ldr of that word
  address,            // in data: 64 bits, S
  distance,           // in data: 32 bits, S - P
  section_offset,     // in debug information: 32 bits, how far S is into its section
};

struct Relocation {
  uint32_t offset = 0;  // of the field on x86-64, of the instruction on AArch64
  RelocationKind kind = RelocationKind::x86_call;
  Symbol symbol = Symbol::none;
  int32_t addend = 0;
};

// An index into FunctionCode::inlined_calls; `none` is the function's own code.
enum class InlinedCall : uint32_t { none = UINT32_MAX };

struct InlinedCallInfo {
  std::string_view callee{};
  Location location = Location::none;      // of the call
  InlinedCall parent = InlinedCall::none;  // the inlined call that this one is written in
};

// An instruction that may fail, or with Failure::none the address to which a call returns.
struct Site {
  uint32_t offset = 0;
  abi::Failure failure = abi::Failure::none;
  Location location = Location::none;
  InlinedCall inlined = InlinedCall::none;
  bool is_wide = false;  // the compared values have 64 bits
  abi::Operand first{};
  abi::Operand second{};
  std::string_view text{};
};

// The state of the frame from `offset` up to the next row. Before the first row nothing has been pushed. An AArch64
// frame that is not empty has its x29/x30 pair at the top.
struct UnwindRow {
  uint32_t offset = 0;
  uint32_t frame_size = 0;  // how far sp is below its value at the function's first instruction
  uint32_t saved = 0;       // bit n: FunctionCode::saved_registers[n] is in its slot
};

struct SavedRegister {
  uint8_t dwarf_number = 0;
  uint32_t depth = 0;  // how far the slot is below sp's value at the function's first instruction
};

// The source of the instructions from `offset` up to the next row.
struct LineRow {
  uint32_t offset = 0;
  Location location = Location::none;
  InlinedCall inlined = InlinedCall::none;
};

struct FunctionCode {
  Symbol symbol = Symbol::none;
  bool is_hidden = false;   // from stack traces, as a thunk is
  uint32_t alignment = 16;  // a power of two up to 64, as is the pool's
  uint32_t pool_alignment = 16;
  std::vector<uint8_t> bytes;
  std::vector<uint8_t> pool;  // constants, which go to read-only data
  std::vector<Relocation> relocations;
  std::vector<Site> sites;
  std::vector<UnwindRow> unwind_rows;
  std::vector<SavedRegister> saved_registers;
  std::vector<LineRow> line_rows;
  Table<InlinedCall, InlinedCallInfo> inlined_calls;
  // Their slots lie in a row, from this far above sp as it is in the function's body.
  std::vector<DebugVariableId> variables;
  uint32_t variables_offset = 0;
};

struct Program {
  Table<Symbol, SymbolInfo> symbols;
  std::vector<FunctionCode> functions;      // laid out in this order
  Symbol main = Symbol::none;               // what the runtime calls
  std::vector<std::string_view> tag_names;  // by tag, as in "int*"; the first is unused
};

}  // namespace c0n::object
