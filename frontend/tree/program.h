// Everything that is known about the program: its files, names, types, trees, functions and variables. The parser adds
// trees, the checker adds meaning, and lowering adds only a few helpers.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "frontend/tree/names.h"
#include "frontend/tree/node.h"
#include "frontend/tree/report.h"
#include "frontend/tree/types.h"

namespace c0n::frontend {

// One file, and the rules it is read by.
struct Unit {
  File file = File::none;
  Standard standard = Standard::c0;
  Realm realm = program_realm;
  bool is_header = false;  // may have no function bodies
  bool is_native = false;  // declares the functions of a library written in C
  bool on_command_line = false;
};

// The top-level names that some text can see. Text that is read again later must not see what was declared since.
struct View {
  UnitId unit = UnitId::none;
  GlobalId horizon = GlobalId::last;
};

enum class GlobalKind : uint8_t { none, type, generic_struct, function, constant, builtin };

// What a top-level name stands for.
struct Global {
  GlobalKind kind = GlobalKind::none;
  Name name = Name::none;
  Span span;
  Type type = Type::none;
  FunctionId function = FunctionId::none;
  NodeId value = NodeId::none;  // a constant's literal
  Builtin builtin = Builtin::printf;
};

enum class VariableKind : uint8_t {
  local,
  parameter,
  counter,          // `i` of `for i in a..b`
  element,          // `x` of `for x in xs`: see Variable::array
  mutable_element,  // `x` of `for x in mut xs`
  total,            // stands for a reduction's variable in a parallel loop
};

struct Variable {
  Name name = Name::none;
  Type type = Type::none;
  Span span;
  VariableKind kind = VariableKind::local;
  bool is_assigned = false;  // for Flow
  bool is_read = false;
  bool in_ensures = false;
  bool is_carried = false;  // for leave_outlined
  Token reduces = Token::none;
  uint32_t position = 0;                 // among the variables in scope
  uint32_t stamp = 0;                    // for Flow
  VariableId hidden = VariableId::none;  // what the name meant before, outside a closure
  FunctionId last_captor = FunctionId::none;

  // The checker turns a use of an element into array[index], on two nameless variables declared just before it.
  static VariableId array(VariableId element) { return VariableId(index_of(element) - 2); }
  static VariableId index(VariableId element) { return VariableId(index_of(element) - 1); }
  bool is_element() const { return kind == VariableKind::element || kind == VariableKind::mutable_element; }
};

enum class FunctionKind : uint8_t {
  ordinary,
  external,  // its code is elsewhere; only contracts may be here
  layer,     // checks its contracts around a call of `inner`
  generic,   // only its instances have code
  closure,
  outlined,  // a block of another function that runs as a function of its own
};

// What an `extern` says that it does.
enum class ExternEffect : uint8_t { anything, pure, prints, system, no_return };

struct Function {
  FunctionKind kind = FunctionKind::ordinary;
  ExternEffect effect = ExternEffect::anything;
  bool is_defined = false;
  bool is_variadic = false;
  bool is_pending = false;  // has text that is read only if it is needed
  bool has_been_read = false;
  bool has_errors = false;
  bool spawns = false;
  Name name = Name::none;
  Span span;
  Type type = Type::none;
  View view;
  Location start = Location::none;  // of the text that is read again for an instance or a library's function
  // An extern with a link name takes and gives values as they are; one without follows C.
  Name link_name = Name::none;

  NodeId parameters = NodeId::none;
  NodeId contracts = NodeId::none;
  NodeId body = NodeId::none;
  VariableId result = VariableId::none;
  VariableList captures = VariableList::empty;
  VariableList receivers = VariableList::empty;  // of its spawns, sorted
  // What an outlined function was cut from, and the variables that pass in and out through its record.
  const Node* construct = nullptr;
  VariableList carried = VariableList::empty;

  FunctionId inner = FunctionId::none;
  FunctionId outermost = FunctionId::none;  // what a call written now goes to: the newest layer, or the function itself
  Span first_use;

  // A generic's are placeholders. An instance knows which function first asked for it, at `first_use`.
  Type type_arguments = Type::none;
  FunctionId generic = FunctionId::none;
  FunctionId asked_by = FunctionId::none;
};

// The runtime's functions that the front end calls by itself.
enum class RuntimeFunction : uint8_t {
  error,
  abort,
  string_from_c,
  print,
  print_int,
  print_char,
  string_join,
  string_from_int,
  string_from_char,
  format_int,
  format_printed_char,
  format_long,
  format_double,
  format_string,
};

class Program {
public:
  Program(const Options& options, Sources& sources, Diagnostics& diagnostics)
      : options(options), sources(sources), diagnostics(diagnostics) {}

  Node& operator[](NodeId id) const { return nodes[id]; }
  Unit& operator[](UnitId id) const { return units[id]; }
  Global& operator[](GlobalId id) const { return globals[id]; }
  Function& operator[](FunctionId id) const { return functions[id]; }
  Variable& operator[](VariableId id) const { return variables[id]; }
  // Good until the next list is added.
  std::span<const VariableId> operator[](VariableList list) const {
    return {list_pool_.data() + index_of(list) + 1, index_of(list_pool_[index_of(list)])};
  }
  NodeRange list(NodeId first) const { return {nodes, first}; }

  NodeId add_node(NodeKind kind, Span span, NodeId first = NodeId::none, NodeId second = NodeId::none) {
    Node node;
    node.kind = kind;
    node.span = span;
    node.first = first;
    node.second = second;
    return nodes.add(node);
  }
  FunctionId add_function(FunctionKind kind, Name name, Span span, Type type, View view);
  VariableList add_list(std::span<const VariableId> items);

  uint32_t add_wide(int64_t bits);
  int64_t wide(const Node& literal) const { return wide_literals_[literal.literal]; }
  uint32_t add_string(std::string_view text);
  // Good until the next string is added.
  std::string_view string(const Node& literal) const;

  // A blank of kind `none` if the name means nothing there.
  const Global& find_global(Name name, View view) const {
    const GlobalId id = names.binding(name).global[units[view.unit].realm];
    return globals[id <= view.horizon ? id : GlobalId::none];
  }
  // Declares it if need be.
  StructId struct_named(Name name, Span span, Realm realm);
  // The struct, if the type points to one that a library names, and that the library leaves without fields.
  StructId handle_struct(Type type);
  FunctionId definition(FunctionId id) const {
    while (functions[id].kind == FunctionKind::layer) id = functions[id].inner;
    return id;
  }
  bool is_private(Name name) const { return names.text(name).starts_with('_'); }

  FunctionId runtime_function(RuntimeFunction which);
  // With its type arguments, as messages and stack traces show it.
  std::string function_name(FunctionId id) const;

  // Reports a feature that the unit's standard lacks, once per file.
  [[gnu::cold]] void report_feature(const Unit& unit, Standard needed, Span span, std::string_view feature);
  Report error(Span span, std::string_view pattern, Arguments arguments = {});
  Report warning(Span span, std::string_view pattern, Arguments arguments = {});

  const Options& options;
  Sources& sources;
  Diagnostics& diagnostics;
  Names names;
  Types types;
  Nodes nodes;
  StableTable<UnitId, Unit> units;
  StableTable<GlobalId, Global> globals;
  StableTable<FunctionId, Function> functions;
  StableTable<VariableId, Variable> variables;
  FunctionId main = FunctionId::none;
  // The conditions of the contracts in the command line's function definitions, whose calls must be pure.
  std::vector<NodeId> defined_contracts;
  // The user's functions that hold a parallel loop, which is to be proved even if nothing calls them.
  std::vector<FunctionId> loop_holders;
  std::vector<Location> declaration_starts;
  std::string ast;  // under --dump-ast
  // Some declarations could not be read, so a name that seems to be missing is no news.
  bool has_gaps = false;

private:
  std::vector<VariableId> list_pool_{VariableId(0)};  // each list follows its length
  Span last_error_;
  std::vector<std::pair<File, std::string>> reported_features_;
  std::vector<int64_t> wide_literals_;
  std::string string_bytes_;
  std::vector<uint32_t> string_ends_{0};
  FunctionId runtime_functions_[size_t(RuntimeFunction::format_string) + 1] = {};
};

}  // namespace c0n::frontend
