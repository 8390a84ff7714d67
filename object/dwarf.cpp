// The whole program is one compilation unit with one sequence of lines, so the tables need few relocations.
#include "object/dwarf.h"

#include <unistd.h>

#include <climits>

namespace c0n::object {
namespace {

using namespace std::string_view_literals;

void append_unsigned(Bytes& out, uint32_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

void append_signed(Bytes& out, int32_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value & 0x7f));
}

void append_operation(Bytes& out, uint8_t opcode, uint32_t operand) {
  append(out, opcode);
  append_unsigned(out, operand);
}

// Most DWARF records open with the length of their remainder.
uint32_t open_record(Bytes& out) {
  append(out, uint32_t{0});
  return size_of(out);
}

void close_record(Bytes& out, uint32_t start) { store(&out[start - 4], size_of(out) - start); }

// ---- .eh_frame

enum : uint8_t { cfa_advance4 = 0x04, cfa_define = 0x0c, cfa_define_offset = 0x0e, cfa_saved = 0x80 };

// `pushed_by_call` is the distance from sp at a function's first instruction to the canonical frame address.
struct FrameConvention {
  uint8_t stack_pointer, return_address, pushed_by_call;
};

void add_common_entry(Bytes& out, FrameConvention convention) {
  uint32_t record = open_record(out);
  append(out, uint32_t{0});
  out += "\1zR\0"sv;  // version 1, with an encoding for addresses
  append_unsigned(out, 1);
  append_signed(out, -8);
  append(out, convention.return_address);
  out += "\1\x1b"sv;  // that encoding: 32 bits, relative to the field
  append_operation(out, cfa_define, convention.stack_pointer);
  append_unsigned(out, convention.pushed_by_call);
  if (convention.pushed_by_call) append_operation(out, cfa_saved | convention.return_address, 1);
  pad(out, 8);
  close_record(out, record);
}

void add_frame_changes(Bytes& out, const FunctionCode& function, FrameConvention convention) {
  constexpr uint8_t cfa_saved_extended = 0x05, cfa_restore_extended = 0x06;
  UnwindRow previous;
  for (const UnwindRow& row : function.unwind_rows) {
    append(out, cfa_advance4);
    append(out, row.offset - previous.offset);
    append_operation(out, cfa_define_offset, row.frame_size + convention.pushed_by_call);
    for (uint32_t changed = row.saved ^ previous.saved; changed; changed &= changed - 1) {
      int index = std::countr_zero(changed);
      const SavedRegister& saved = function.saved_registers[index];
      bool is_saved = row.saved >> index & 1;
      append_operation(out, is_saved ? cfa_saved_extended : cfa_restore_extended, saved.dwarf_number);
      if (is_saved) append_unsigned(out, (saved.depth + convention.pushed_by_call) / 8);
    }
    previous = row;
  }
}

void add_call_frames(Unit& unit, const Program& program, std::span<const uint32_t> starts) {
  FrameConvention convention =
      unit.target == Target::x86_64_linux ? FrameConvention{7, 16, 8} : FrameConvention{31, 30, 0};
  SectionContents& frames = unit[Section::unwind];
  Bytes& out = frames.bytes;
  frames.align(8);
  add_common_entry(out, convention);
  for (size_t index = 0; index < starts.size(); ++index) {
    uint32_t record = open_record(out);
    append(out, record);  // back to the common entry
    frames.add_field(RelocationKind::distance, unit.add_label(Section::text, starts[index]));
    append(out, size_of(bytes_of(program.functions[index].bytes)));
    append_unsigned(out, 0);
    add_frame_changes(out, program.functions[index], convention);
    pad(out, 8);
    close_record(out, record);
  }
}

// ---- .debug_line

class LineWriter {
public:
  LineWriter(Unit& unit, const Sources& sources) : out_(unit[Section::debug_line].bytes), sources_(sources) {
    record_ = open_record(out_);
    append(out_, uint16_t{4});
    uint32_t header = open_record(out_);
    out_ += "\1\1\1\xfb\x0e\x0d"sv;        // byte steps, all statements; the usual special opcodes, unused here
    out_ += "\0\1\1\1\1\0\0\0\1\0\0\1"sv;  // the operand counts of the standard opcodes
    out_ += '\0';                          // no include directories
    for (File file : sources.files()) {
      append_string(out_, sources.path(file));
      out_.append(3, '\0');
    }
    out_ += '\0';
    close_record(out_, header);
    out_ += "\0\x09\x02"sv;  // set the address
    unit[Section::debug_line].add_field(RelocationKind::address, unit.add_label(Section::text, 0));
  }

  void add_row(uint32_t address, Location location, bool ends_prologue) {
    Position next = sources_.position(location);
    if (next.file == File::none) return;
    if (!ends_prologue && next.file == at_.file && next.line == at_.line && address != 0) return;
    if (next.file != at_.file) append_operation(out_, set_file, index_of(next.file) + 1);
    append_operation(out_, set_column, next.column);
    append(out_, advance_line);
    append_signed(out_, static_cast<int32_t>(next.line - at_.line));
    append_operation(out_, advance_address, address - address_);
    if (ends_prologue) append(out_, end_prologue);
    append(out_, copy_row);
    at_ = next;
    address_ = address;
  }

  void finish(uint32_t end) {
    append_operation(out_, advance_address, end - address_);
    out_ += "\0\1\1"sv;  // end the sequence
    close_record(out_, record_);
  }

private:
  enum : uint8_t { copy_row = 1, advance_address, advance_line, set_file, set_column, end_prologue = 10 };

  Bytes& out_;
  const Sources& sources_;
  uint32_t record_;
  uint32_t address_ = 0;
  Position at_{File(0), 1, 0};
};

// A debugger is shown no inlined frames, so code inlined from c0n's libraries counts as the line that called it.
Location user_location(const FunctionCode& function, LineRow row, const Sources& sources) {
  while (row.inlined != InlinedCall::none) {
    File file = sources.file_of(row.location);
    if (file != File::none && !sources.is_borrowed(file)) break;
    row = {row.offset, function.inlined_calls[row.inlined].location, function.inlined_calls[row.inlined].parent};
  }
  return row.location;
}

void add_lines(Unit& unit, const Program& program, std::span<const uint32_t> starts, const Sources& sources) {
  LineWriter lines(unit, sources);
  for (size_t index = 0; index < starts.size(); ++index) {
    const FunctionCode& function = program.functions[index];
    Location definition = program.symbols[function.symbol].location;
    lines.add_row(starts[index], definition, false);
    bool in_prologue = true;
    for (const LineRow& row : function.line_rows) {
      if (row.location == definition || row.location == Location::none) continue;
      lines.add_row(starts[index] + row.offset, user_location(function, row, sources), in_prologue);
      in_prologue = false;
    }
  }
  lines.finish(size_of(unit[Section::text].bytes));
}

// ---- .debug_info

enum Entry : uint8_t { end_of_children, unit_entry, function_entry };

// For each Entry: its number, its tag, whether it has children, then pairs of attribute and form.
constexpr std::string_view abbreviations =
    "\x01\x11\x01"  // a compilation unit
    "\x25\x08"      // producer: a string
    "\x13\x0b"      // language: a byte
    "\x03\x08"      // name: a string
    "\x1b\x08"      // folder: a string
    "\x10\x17"      // lines: an offset
    "\x11\x01"      // start: an address
    "\x12\x06"      // size: 32 bits
    "\0\0"
    "\x02\x2e\x00"  // a function, with name, start and size
    "\x03\x08\x11\x01\x12\x06"
    "\0\0"
    "\0"sv;

void add_entries(Unit& unit, const Program& program, std::span<const uint32_t> starts, const Sources& sources) {
  constexpr uint8_t language_c99 = 0x0c;
  unit[Section::debug_abbrev].bytes = abbreviations;
  SectionContents& info = unit[Section::debug_info];
  Bytes& out = info.bytes;
  auto add_range = [&](uint32_t start, std::string_view code) {
    info.add_field(RelocationKind::address, unit.add_label(Section::text, start));
    append(out, size_of(code));
  };

  uint32_t record = open_record(out);
  append(out, uint16_t{4});
  info.add_field(RelocationKind::section_offset, unit.add_label(Section::debug_abbrev, 0));
  append(out, uint8_t{8});

  File main_file = sources.file_of(program.symbols[program.main].location);
  char folder[PATH_MAX];
  append(out, unit_entry);
  append_string(out, "c0n");
  append(out, language_c99);
  append_string(out, main_file == File::none ? "program"sv : sources.path(main_file));
  append_string(out, getcwd(folder, sizeof folder) ? folder : ".");
  info.add_field(RelocationKind::section_offset, unit.add_label(Section::debug_line, 0));
  add_range(0, unit[Section::text].bytes);

  for (size_t index = 0; index < starts.size(); ++index) {
    append(out, function_entry);
    append_string(out, program.symbols[program.functions[index].symbol].name);
    add_range(starts[index], bytes_of(program.functions[index].bytes));
  }
  append(out, end_of_children);
  close_record(out, record);
}

}  // namespace

void add_dwarf(Unit& unit, const Program& program, std::span<const uint32_t> starts, const Sources& sources) {
  add_call_frames(unit, program, starts);
  add_lines(unit, program, starts, sources);
  add_entries(unit, program, starts, sources);
}

}  // namespace c0n::object
