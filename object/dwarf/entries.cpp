// .debug_info: the functions, with their inlined calls, blocks, variables and types.
#include <unistd.h>

#include <climits>
#include <unordered_map>

#include "object/dwarf/abbreviations.h"
#include "object/dwarf/encoding.h"
#include "object/dwarf/scopes.h"

namespace c0n::object::dwarf {
namespace {

using namespace std::string_view_literals;

// Of the stack machine that finds variables.
enum Operation : uint8_t {
  load_address = 0x06,
  duplicate = 0x12,
  subtract = 0x1c,
  branch_if = 0x28,
  skip = 0x2f,
  small_number = 0x30,
  from_frame_base = 0x91,
  load_bytes = 0x94,
  frame_address = 0x9c,
};

// Turns an array on the stack into its length. That of NULL is NULL itself.
void append_length(Bytes& expression) {
  constexpr uint8_t load_length[] = {small_number - abi::length_offset, subtract, load_bytes, 4};
  constexpr uint8_t test[] = {duplicate, branch_if, 3, 0, skip, sizeof load_length, 0};
  append(expression, test);
  append(expression, load_length);
}

class EntryWriter {
public:
  EntryWriter(Unit& unit, const Subject& subject)
      : unit_(unit),
        subject_(subject),
        section_(unit[Section::debug_info]),
        out_(section_.bytes),
        text_(subject.text) {}

  void write() {
    unit_[Section::debug_abbrev].bytes = abbreviations;
    out_.reserve(subject_.starts.size() * 32 + 256);
    section_.relocations.reserve(subject_.starts.size() + 4);
    uint32_t record = open_record(out_);
    start_unit();
    for (const DebugType& type : subject_.debug_info.types) type_entries_.add(add_type(type));
    for (size_t index = 0; index < subject_.starts.size(); ++index) {
      function_ = &subject_.program.functions[index];
      start_ = subject_.starts[index];
      if (is_described(*function_, subject_)) add_function();
    }
    start(Entry::end_of_children);
    close_record(out_, record);
    for (auto [field, type] : type_references_) store(&out_[field], type_entries_[type]);
  }

private:
  // Gives the entry's offset, by which others refer to it.
  uint32_t start(Entry entry) {
    append_byte(out_, index_of(entry));
    return size_of(out_) - 1;
  }
  uint32_t start(Entry entry, std::string_view name) {
    uint32_t offset = start(entry);
    append_string(out_, name);
    return offset;
  }
  void add_code(uint32_t offset, std::string_view code) {
    section_.add_field(RelocationKind::address, text_, offset);
    append(out_, size_of(code));
  }
  void add_expression(std::string_view expression) {
    append_unsigned(out_, size_of(expression));
    out_ += expression;
  }
  void refer_to(DebugTypeId type) {
    type_references_.emplace_back(size_of(out_), type);
    append(out_, uint32_t{0});
  }

  void start_unit() {
    constexpr uint8_t language_c99 = 0x0c;
    append(out_, uint16_t{4});
    section_.add_field(RelocationKind::section_offset, unit_.add_label(Section::debug_abbrev, 0));
    append_byte(out_, sizeof(uint64_t));

    File main_file = subject_.sources.file_of(subject_.program.symbols[subject_.program.main].location);
    char folder[PATH_MAX];
    start(Entry::unit, "c0n");
    append_unsigned(out_, language_c99);
    append_string(out_, main_file == File::none ? "program"sv : subject_.sources.path(main_file));
    append_string(out_, getcwd(folder, sizeof folder) ? folder : ".");
    section_.add_field(RelocationKind::section_offset, unit_.add_label(Section::debug_line, 0));
    add_code(0, unit_[Section::text].bytes);
  }

  // ---- Types

  uint32_t add_type(const DebugType& type) {
    switch (type.kind) {
      case DebugType::Kind::boolean: return add_base_type(type, 0x02);
      case DebugType::Kind::real: return add_base_type(type, 0x04);
      case DebugType::Kind::integer: return add_base_type(type, 0x05);
      case DebugType::Kind::character: return add_base_type(type, 0x06);
      case DebugType::Kind::pointer: return add_pointer_type(type);
      case DebugType::Kind::sequence: return add_type_name(type, add_pointer_type(type));
      case DebugType::Kind::structure: return add_struct_type(type);
      case DebugType::Kind::undefined_structure: break;
    }
    return start(Entry::undefined_struct_type, type.name);
  }

  uint32_t add_base_type(const DebugType& type, uint8_t encoding) {
    uint32_t entry = start(Entry::base_type, type.name);
    append_unsigned(out_, type.size);
    append_unsigned(out_, encoding);
    return entry;
  }

  uint32_t add_pointer_type(const DebugType& type) {
    if (type.element == DebugTypeId::none) return start(Entry::void_pointer_type);
    uint32_t entry = start(Entry::pointer_type);
    refer_to(type.element);
    return entry;
  }

  uint32_t add_type_name(const DebugType& type, uint32_t meaning) {
    uint32_t entry = start(Entry::type_name, type.name);
    append(out_, meaning);
    return entry;
  }

  uint32_t add_struct_type(const DebugType& type) {
    uint32_t entry = start(Entry::struct_type, type.name);
    append_unsigned(out_, type.size);
    for (const DebugType::Field& field : type.fields) {
      start(Entry::field, field.name);
      refer_to(field.type);
      append_unsigned(out_, field.offset);
    }
    start(Entry::end_of_children);
    return entry;
  }

  // ---- Functions

  void add_function() {
    std::string_view name = subject_.program.symbols[function_->symbol].name;
    if (function_->variables.empty() && function_->inlined_calls.empty()) {
      start(Entry::plain_function, name);
      return add_code(start_, bytes_of(function_->bytes));
    }
    std::vector<Scope> scopes = find_scopes(*function_, subject_);
    for (const Scope& scope : scopes)
      if (!scope.callee.empty() && !scope.ranges.empty()) add_inlined_function(scope.callee);
    first_slot_ = int32_t(function_->variables_offset - body_frame_size() - pushed_by_call(unit_.target));

    start(Entry::function, name);
    add_code(start_, bytes_of(function_->bytes));
    add_expression(Bytes(1, char(frame_address)));
    // Blocks may nest too deeply for recursion. A null on the stack ends a scope.
    for (std::vector<const Scope*> stack = {scopes.data()}; !stack.empty();) {
      const Scope* scope = std::exchange(stack.back(), nullptr);
      if (!scope) {
        start(Entry::end_of_children);
        stack.pop_back();
        continue;
      }
      if (scope != scopes.data()) start_scope(*scope);
      for (uint32_t slot : scope->slots) add_variable(slot);
      for (size_t index = scope->children.size(); index-- > 0;) stack.push_back(&scopes[scope->children[index]]);
    }
  }

  uint32_t body_frame_size() const {
    uint32_t body = prologue_size(*function_, subject_.program);
    uint32_t size = 0;
    for (const UnwindRow& row : function_->unwind_rows)
      if (row.offset <= body) size = row.frame_size;
    return size;
  }

  void add_inlined_function(std::string_view name) {
    auto [known, is_new] = inlined_functions_.try_emplace(name);
    if (!is_new) return;
    known->second = start(Entry::inlined_function, name);
    append_unsigned(out_, 1);
  }

  void start_scope(const Scope& scope) {
    start(scope.callee.empty() ? Entry::block : Entry::inlined_call);
    Bytes& ranges = unit_[Section::debug_ranges].bytes;
    if (ranges_ == Symbol::none) ranges_ = unit_.add_label(Section::debug_ranges, 0);
    section_.add_field(RelocationKind::section_offset, ranges_, size_of(ranges));
    for (Scope::Range range : scope.ranges)
      append(ranges, std::array<uint64_t, 2>{start_ + range.begin, start_ + range.end});
    append(ranges, std::array<uint64_t, 2>{});
    if (scope.callee.empty()) return;
    Position call = subject_.sources.position(scope.text.begin);
    append(out_, inlined_functions_[scope.callee]);
    append_unsigned(out_, call.file == File::none ? 0 : index_of(call.file) + 1);
    append_unsigned(out_, call.line);
  }

  // A variable that holds an array is shown as its elements, like a variable-length array of C's.
  void add_variable(uint32_t slot) {
    const DebugVariable& variable = subject_.debug_info.variables[function_->variables[slot]];
    Bytes place(1, char(from_frame_base));
    append_signed(place, first_slot_ + int32_t(slot * DebugVariable::slot_size));
    if (variable.is_reference) append_byte(place, load_address);
    uint32_t array_type = 0;
    if (variable.is_array) {
      append_byte(place, load_address);
      array_type = add_array_type(subject_.debug_info.types[variable.type].element, place);
    }
    bool is_parameter = variable.parameter_of == subject_.program.symbols[function_->symbol].location;
    start(is_parameter ? Entry::parameter : Entry::variable, variable.name);
    append(out_, variable.is_array ? array_type : type_entries_[variable.type]);
    add_expression(place);
  }

  uint32_t add_array_type(DebugTypeId element, Bytes array) {
    uint32_t entry = start(Entry::array_type);
    refer_to(element);
    start(Entry::array_length);
    append_length(array);
    add_expression(array);
    start(Entry::end_of_children);
    return entry;
  }

  Unit& unit_;
  const Subject& subject_;
  SectionContents& section_;
  Bytes& out_;
  Symbol text_;
  Symbol ranges_ = Symbol::none;
  Table<DebugTypeId, uint32_t> type_entries_;
  std::vector<std::pair<uint32_t, DebugTypeId>> type_references_;  // filled in last, since types refer to later ones
  std::unordered_map<std::string_view, uint32_t> inlined_functions_;

  const FunctionCode* function_ = nullptr;
  uint32_t start_ = 0;
  int32_t first_slot_ = 0;  // from the canonical frame address
};

}  // namespace

void add_entries(Unit& unit, const Subject& subject) { EntryWriter(unit, subject).write(); }

}  // namespace c0n::object::dwarf
