// .eh_frame: how to find each function's caller, and the registers that it saved.
#include "object/dwarf/dwarf.h"
#include "object/dwarf/encoding.h"

namespace c0n::object::dwarf {
namespace {

using namespace std::string_view_literals;

enum FrameOperation : uint8_t {
  advance_far = 0x04,
  is_saved_at = 0x05,
  is_restored = 0x06,
  define_frame = 0x0c,
  set_frame_size = 0x0e,
  advance = 0x40,  // plus a distance that is less than itself
};

void add_common_entry(Bytes& out, Target target) {
  bool is_x86 = target == Target::x86_64_linux;
  uint8_t stack_pointer = is_x86 ? 7 : 31;
  uint8_t return_address = is_x86 ? 16 : 30;
  uint32_t record = open_record(out);
  append(out, uint32_t{0});
  out += "\1zR\0"sv;  // version 1, with an encoding for addresses
  append_unsigned(out, 1);
  append_signed(out, -8);
  append_byte(out, return_address);
  out += "\1\x1b"sv;  // that encoding: 32 bits, relative to the field
  append_operation(out, define_frame, stack_pointer);
  append_unsigned(out, pushed_by_call(target));
  if (is_x86) {
    append_operation(out, is_saved_at, return_address);
    append_unsigned(out, 1);
  }
  pad(out, 8);
  close_record(out, record);
}

void add_frame_changes(Bytes& out, const FunctionCode& function, uint32_t pushed) {
  UnwindRow previous;
  for (const UnwindRow& row : function.unwind_rows) {
    uint32_t distance = row.offset - previous.offset;
    append_byte(out, distance < advance ? advance + distance : uint32_t{advance_far});
    if (distance >= advance) append(out, distance);
    append_operation(out, set_frame_size, row.frame_size + pushed);
    for (uint32_t changed = row.saved ^ previous.saved; changed; changed &= changed - 1) {
      int index = std::countr_zero(changed);
      const SavedRegister& saved = function.saved_registers[index];
      bool is_saved = row.saved >> index & 1;
      append_operation(out, is_saved ? is_saved_at : is_restored, saved.dwarf_number);
      if (is_saved) append_unsigned(out, (saved.depth + pushed) / 8);
    }
    previous = row;
  }
}

// Visits the record of each function, by its offset.
template <class Visit>
void for_each_function(std::string_view frames, Visit visit) {
  for (uint32_t record = 0; record < frames.size(); record += 4 + load<uint32_t>(&frames[record]))
    if (record != 0) visit(record);
}

constexpr uint32_t index_header_size = 12;

}  // namespace

uint32_t index_size(std::string_view call_frames) {
  uint32_t size = call_frames.empty() ? 0 : index_header_size;
  for_each_function(call_frames, [&](uint32_t) { size += 8; });
  return size;
}

Bytes index_call_frames(std::string_view relocated) {
  Bytes index;
  if (relocated.empty()) return index;
  uint32_t size = index_size(relocated);
  uint32_t start = -size_of(relocated);  // all addresses count from the index
  index.reserve(size);
  index += "\1\x1b\x03\x3b"sv;  // version 1, and the encodings of what follows
  append(index, start - size_of(index));
  append(index, (size - index_header_size) / 8);
  for_each_function(relocated, [&](uint32_t record) {
    uint32_t code_field = record + 8;
    append(index, std::array{start + code_field + load<uint32_t>(&relocated[code_field]), start + record});
  });
  return index;
}

void add_call_frames(Unit& unit, const Subject& subject) {
  SectionContents& frames = unit[Section::unwind];
  Bytes& out = frames.bytes;
  out.reserve(size_of(unit[Section::text].bytes) / 4 + 64);
  frames.relocations.reserve(subject.starts.size());
  frames.align(8);
  add_common_entry(out, unit.target);
  const Symbol text = subject.text;
  for (size_t index = 0; index < subject.starts.size(); ++index) {
    const FunctionCode& function = subject.program.functions[index];
    uint32_t record = open_record(out);
    append(out, record);  // back to the common entry
    frames.add_field(RelocationKind::distance, text, subject.starts[index]);
    append(out, size_of(bytes_of(function.bytes)));
    append_unsigned(out, 0);
    add_frame_changes(out, function, pushed_by_call(unit.target));
    pad(out, 8);
    close_record(out, record);
  }
}

}  // namespace c0n::object::dwarf
