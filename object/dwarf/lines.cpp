// .debug_line: the source line of each instruction. One sequence of rows covers each stretch of described functions.
#include "object/dwarf/dwarf.h"
#include "object/dwarf/encoding.h"

namespace c0n::object::dwarf {
namespace {

using namespace std::string_view_literals;

bool is_users(Location location, const Sources& sources) {
  File file = sources.file_of(location);
  return file != File::none && !sources.is_borrowed(file);
}

class LineWriter {
public:
  LineWriter(Unit& unit, const Sources& sources, Symbol text)
      : section_(unit[Section::debug_line]), out_(section_.bytes), sources_(sources), text_(text) {
    out_.reserve(size_of(unit[Section::text].bytes) / 4 + 256);
    record_ = open_record(out_);
    append(out_, uint16_t{4});
    uint32_t header = open_record(out_);
    out_ += "\1\1\1"sv;  // steps count bytes, and every row is a statement
    append_byte(out_, least_line_step);
    append_byte(out_, line_steps);
    append_byte(out_, first_special);
    out_ += "\0\1\1\1\1\0\0\0\1\0\0\1"sv;  // the operand counts of the standard opcodes
    out_ += '\0';                          // no include directories
    for (File file : sources.files()) {
      append_string(out_, sources.path(file));
      out_.append(3, '\0');
    }
    out_ += '\0';
    close_record(out_, header);
  }

  void add_function(const FunctionCode& function, uint32_t start, const Program& program) {
    if (!is_in_sequence_) start_sequence(start);
    add_row(start, program.symbols[function.symbol].location, Row::needed);
    uint32_t body = prologue_size(function, program);
    Row kind = Row::ends_prologue;
    for (const LineRow& row : function.line_rows) {
      if (row.offset < body || row.location == Location::none) continue;
      add_row(start + row.offset, users_row(function, row, sources_).location, kind);
      kind = Row::if_line_changes;
    }
    end_ = start + size_of(bytes_of(function.bytes));
  }

  void end_sequence() {
    if (!std::exchange(is_in_sequence_, false)) return;
    append_operation(out_, advance_address, end_ - address_);
    out_ += "\0\1\1"sv;
  }

  void finish() {
    end_sequence();
    close_record(out_, record_);
  }

private:
  enum : uint8_t { advance_address = 2, advance_line, set_file, end_prologue = 10, first_special = 13 };
  // A special opcode adds a row, after a small step in both the line and the address.
  static constexpr int32_t least_line_step = -2, line_steps = 6;
  static constexpr uint32_t address_steps = (256 - first_special) / line_steps;

  enum class Row : uint8_t { needed, ends_prologue, if_line_changes };

  void start_sequence(uint32_t address) {
    out_ += "\0\x09\x02"sv;
    section_.add_field(RelocationKind::address, text_, address);
    address_ = address;
    at_ = {File(0), 1, 0};
    is_in_sequence_ = true;
  }

  void add_row(uint32_t address, Location location, Row kind) {
    Position next = sources_.position(location);
    if (next.file == File::none) return;
    if (kind == Row::if_line_changes && next.file == at_.file && next.line == at_.line) return;
    if (next.file != at_.file) append_operation(out_, set_file, index_of(next.file) + 1);
    if (kind == Row::ends_prologue) append_byte(out_, end_prologue);
    auto lines = static_cast<int32_t>(next.line - at_.line);
    uint32_t bytes = address - address_;
    if (lines < least_line_step || lines >= least_line_step + line_steps) {
      append_byte(out_, advance_line);
      append_signed(out_, std::exchange(lines, 0));
    }
    if (bytes >= address_steps) append_operation(out_, advance_address, std::exchange(bytes, 0));
    append_byte(out_, first_special + bytes * line_steps + (lines - least_line_step));
    at_ = next;
    address_ = address;
  }

  SectionContents& section_;
  Bytes& out_;
  const Sources& sources_;
  Symbol text_;
  uint32_t record_;
  bool is_in_sequence_ = false;
  uint32_t address_ = 0;
  uint32_t end_ = 0;  // of the last function
  Position at_;
};

}  // namespace

bool is_described(const FunctionCode& function, const Subject& subject) {
  Location definition = subject.program.symbols[function.symbol].location;
  return is_users(definition, subject.sources) || (definition != Location::none && !function.inlined_calls.empty());
}

LineRow users_row(const FunctionCode& function, LineRow row, const Sources& sources) {
  while (row.inlined != InlinedCall::none && !is_users(row.location, sources))
    row = {row.offset, function.inlined_calls[row.inlined].location, function.inlined_calls[row.inlined].parent};
  return row;
}

uint32_t prologue_size(const FunctionCode& function, const Program& program) {
  for (const LineRow& row : function.line_rows)
    if (row.location != program.symbols[function.symbol].location) return row.offset;
  return 0;
}

void add_lines(Unit& unit, const Subject& subject) {
  LineWriter lines(unit, subject.sources, subject.text);
  for (size_t index = 0; index < subject.starts.size(); ++index) {
    const FunctionCode& function = subject.program.functions[index];
    if (is_described(function, subject))
      lines.add_function(function, subject.starts[index], subject.program);
    else
      lines.end_sequence();
  }
  lines.finish();
}

}  // namespace c0n::object::dwarf
