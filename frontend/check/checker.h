// The static rules. The checker takes declarations in order, resolves names, gives each expression a type, makes
// conversions explicit, and records what lowering needs (captures, and the variables that each branch assigns). After
// an error it goes on with Type::error, about which nothing more is said.
//
// The bodies of generic instances and of library functions are parsed and checked last, and only if they are mentioned.
#pragma once

#include <vector>

#include "frontend/check/flow.h"
#include "frontend/tree/declaration.h"
#include "frontend/tree/program.h"

namespace c0n::frontend {

class Parser;

class Checker {
public:
  explicit Checker(Program& program);

  // Takes a declaration's head, and has the parser read the rest.
  void add(Declaration& declaration, Parser& parser, UnitId unit);
  // Gives the program `printf` or `format`.
  void add_formatter(std::string_view name, Builtin builtin);
  void finish();

private:
  struct Loop {
    Flow::Mark start;
    Flow::Meeting step;
    bool is_inner;  // another loop of the same function holds it
  };

  struct Capture {
    VariableId variable;
    FunctionId previous_captor;
    Span first_use;
  };

  // The function being checked. Closures and outlined blocks nest inside others.
  struct Frame {
    FunctionId function = FunctionId::none;
    Frame* outer = nullptr;
    uint32_t floor = 0;          // variables at lower positions belong to outer frames
    uint32_t closure_floor = 0;  // and below this one they are copies
    Type result = Type::void_;
    Loop* loop = nullptr;
    Token clause = Token::none;  // the kind of annotation being checked
    SmallVector<Capture, 4> captures;
    const Node* parallel = nullptr;  // the innermost parallel loop or region
    uint32_t parallel_floor = 0;     // variables at lower positions are outside that
    SmallVector<VariableId, 2> receivers;
  };

  // What becomes of the pieces of a format.
  enum class Output : uint8_t { each_printed, printed_together, joined };

  // How a statement ends.
  struct Ending {
    bool returns = false;  // by cc0's rule: on all paths, and never through a loop
    bool jumps = false;    // what follows it cannot be reached
  };

  Node& node(NodeId id) const { return program_[id]; }
  const Unit& unit() const { return program_[view_.unit]; }
  bool is_c0n() const { return unit().standard == Standard::c0n; }
  const Global& find_global(Name name) const { return program_.find_global(name, view_); }
  std::string_view text(const Node& node) const { return program_.sources.text(node.span); }
  [[gnu::cold]] Report error(Span span, std::string_view pattern, Arguments arguments = {});
  [[gnu::cold]] Report warning(Span span, std::string_view pattern, Arguments arguments = {});
  void require_standard(Standard needed, Span span, std::string_view feature) {
    if (unit().standard < needed) program_.report_feature(unit(), needed, span, feature);
  }
  const Frame& top_frame() const;
  bool too_deep(const Node& node) { return is_too_deep_ || (depth_ >= max_nesting && report_depth(node)); }
  [[gnu::cold]] bool report_depth(const Node& node);

  // declarations.cpp
  GlobalId add_global(const Global& global);
  void publish(GlobalId id);
  [[gnu::cold]] void report_clash(const Global& earlier, Span span);
  void add_struct(Declaration& declaration, Parser& parser);
  void add_fields(StructId id, NodeId fields);
  void add_alias(const Declaration& declaration);
  void add_function_type(Declaration& declaration, Parser& parser);
  void add_constant(const Declaration& declaration);
  // Whether the size of the type is known here; if not, says that `purpose` needs it.
  bool require_layout(Type type, Span span, std::string_view purpose);
  bool require_small(Type type, Span span, std::string_view role);

  // functions.cpp
  void add_function(Declaration& declaration, Parser& parser);
  Type signature_of(NodeId parameters, Type result, Span span);
  FunctionId declare_function(const Declaration& declaration, Type signature);
  bool agrees(const Function& function, const Declaration& declaration, Type signature);
  void define_function(FunctionId id, const Declaration& declaration);
  FunctionId check_prototype(const Declaration& declaration, Type signature);
  void check_c_signature(const Declaration& declaration);
  void check_function(FunctionId id);
  void declare_parameters(NodeId parameters);
  void check_body(const Function& function);
  void mention(FunctionId id, Span use);
  void read_pending(FunctionId id);
  void report_undefined();

  // generics.cpp
  bool complete_instance(StructId id);
  // Gives whether the instances so far are within the limit on their size.
  bool add_instance_size(uint32_t size, Name generic, Span span);
  FunctionId instantiate(FunctionId generic, Type arguments, Span use);
  Type infer_type_arguments(FunctionId generic, const Node& call);
  void match(Type pattern, Type actual, TypeList& bindings) const;
  void note_instantiation(FunctionId instance, Diagnostic& diagnostic) const;

  // variables.cpp
  VariableId declare_variable(Name name, Type type, Span span, VariableKind kind);
  void declare_variable(Node& declaration, VariableKind kind);
  void leave_scope(uint32_t size);
  Type check_name(Node& name);
  Type use_variable(Node& use, VariableId id);
  void capture(VariableId id, Span use);
  NodeId make_use(VariableId id, Span span);
  bool may_assign(VariableId id, Span span);
  Type check_closure(Node& closure);
  // The text between these two is compiled as the function `id`. `leave_nested` sets its captures, and gives the list
  // of their values as expressions of the enclosing function.
  void enter_nested(Frame& frame, FunctionId id);
  NodeId leave_nested();
  [[gnu::cold]] Type report_unknown(const Node& name, bool is_called);

  // statements.cpp
  Ending check_statement(Node& statement);
  Ending check_scoped(NodeId statement);
  Ending check_block(Node& block);
  void check_declaration(Node& declaration);
  void check_assignment(Node& assignment);
  Type check_place(Node& place, bool is_read);
  bool is_assignable_form(const Node& place);
  void check_expression_statement(Node& statement);
  Ending check_if(Node& statement);
  void check_loop(Node& loop);
  // Checks the range or array of a `for ... in`, and declares the loop's variable in the current scope.
  void check_loop_source(Node& loop);
  void check_loop_body(Node& loop);
  void check_return(Node& statement);
  void check_jump(const Node& statement);
  void check_contract(Node& contract);

  // parallel.cpp
  void enter_outlined(Frame& frame, Node& construct);
  void leave_outlined(Node& construct, VariableList carried);
  void check_captured(Node& block);
  void check_parallel(Node& construct);
  void note_loop_holder();
  void check_clause(Node& clause, const Node& construct);
  void check_pool(Node& clause);
  void check_repeated_bound(const Node& construct);
  void hide_variable(Node& clause, uint32_t first_of_construct);
  // False if what is left to check is an ordinary assignment.
  bool check_update_of_total(Node& assignment);
  void check_read_of_total(const Node& name, VariableId id);
  [[gnu::cold]] void report_use_of_total(VariableId id, Span span);
  [[gnu::cold]] void report_outside_assignment(const Variable& variable, Span span);
  // Reports it if so.
  bool leaves_outlined(const Node& jump);

  // spawns.cpp
  void check_spawn(Node& spawn);
  [[gnu::cold]] Type report_misplaced_spawn(Node& spawn);
  void finish_spawns(NodeId body);

  // expressions.cpp
  Type check(Node& expression);
  Type check(NodeId expression) { return check(node(expression)); }
  Type check_kind(Node& expression);
  // An expression that a variable could hold.
  Type check_value(Node& expression);
  Type check_unary(Node& expression);
  Type check_binary(Node& expression);
  Type check_arithmetic(Token op, Node& left, Node& right, const Node& whole);
  void check_comparison(Node& expression);
  [[gnu::cold]] void report_operands(Token op, const Node& left, const Node& right, const Node& whole);
  Type check_conditional(Node& expression);
  Type check_dereference(Node& expression);
  Type check_field(Node& expression);
  [[gnu::cold]] void report_missing_field(const Node& expression, Type owner);
  Type check_index(Node& expression);
  bool require_size(const Node& expression, std::string_view purpose);
  Type check_allocation(Node& expression);
  Type check_length(Node& expression);
  Type check_has_tag(Node& expression);
  Type check_size_of(Node& expression);
  Type check_result(Node& expression);

  // conversions.cpp
  // Makes a checked expression have the wanted type, if it may without a cast.
  bool coerce(Node& expression, Type wanted);
  void convert_address(Node& expression, Type pointer);
  void wrap(Node& expression, NodeKind kind, Type type);
  // Checks an expression and coerces it. `role` is the subject of the message.
  void expect(NodeId expression, Type wanted, const char* role);
  [[gnu::cold]] Report mismatch(const Node& expression, Type wanted, std::string_view role, Arguments arguments = {});
  [[gnu::cold]] void explain_conversion(const Node& expression, Type wanted, Report report);
  bool can_be_tagged(Type type) const;
  Type check_cast(Node& cast);
  [[gnu::cold]] void report_cast(const Node& cast);

  // calls.cpp
  Type check_address(Node& address);
  Type check_function_value(Node& name, FunctionId id);
  Type use_function(Node& name, FunctionId id);
  Type check_call(Node& call);
  Type check_direct_call(Node& call, FunctionId id);
  Type check_value_call(Node& call);
  // Of arguments that have been checked. `callee` is none for a function value.
  void require_hidden_fields(Type handle);
  void pass_arguments(Node& call, Type signature, FunctionId callee);
  [[gnu::cold]] void report_argument_count(const Node& call, Type signature, FunctionId callee);
  [[gnu::cold]] Span parameter_span(FunctionId callee, uint32_t number) const;
  void check_argument_for_c(const Node& argument, bool is_extra);
  Type check_builtin(Node& call, Builtin builtin);

  // format.cpp
  Type check_format(Node& call, Builtin builtin);
  // Both give false if the rest of the format cannot be matched with the arguments.
  bool split_format(const Node& format, Output output, SmallVector<NodeId, 8>& pieces);
  bool check_conversion(std::string_view conversion, const Node& format, NodeId argument);
  NodeId format_piece(std::string_view conversion, NodeId argument, Output output);
  NodeId call_runtime(RuntimeFunction which, Span span, NodeId first, NodeId second = NodeId::none);
  NodeId make_string(std::string_view text, Span span);
  NodeId join_pieces(std::span<const NodeId> pieces, Span span);

  Program& program_;
  Types& types_;
  Flow flow_;
  View view_;
  Frame* frame_ = nullptr;
  uint32_t depth_ = 0;
  bool is_too_deep_ = false;
  std::vector<FunctionId> pending_;
  uint32_t instance_count_ = 0;
  uint32_t instance_size_ = 0;  // in nodes and fields
  PairMap<FunctionId, Type, FunctionId> instances_;
  PairMap<FunctionId, Type, FunctionId> typedef_layers_;
  PairMap<Name, FunctionId, Name> unknown_names_;  // reported once per function
};

}  // namespace c0n::frontend
