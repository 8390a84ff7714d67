// A recursive-descent parser for all three standards. It hands over one top-level declaration at a time, in two steps,
// because what the checker makes of the names so far decides how the next text reads. Types are resolved on the spot; a
// generic is parsed again for each instance, with its type parameters bound.
//
// After a syntax error the parser "stalls": it sees only Token::stop, so every rule returns without further complaint
// until a block or the top level skips to a place where parsing can go on.
#pragma once

#include "frontend/syntax/lexer.h"
#include "frontend/tree/declaration.h"
#include "frontend/tree/program.h"

namespace c0n::frontend {

class Parser {
public:
  // `type_arguments` is for reading a generic function again as one of its instances.
  Parser(Program& program, View view, Location start, Type type_arguments = Type::none);

  // Reads as far as is needed to declare the name: to the end of a signature, or to a struct's `{`.
  Declaration parse_head();
  // Reads a function's contracts and body, or a struct's fields.
  void parse_rest(Declaration& declaration);
  // Passes over a library function's contracts and body.
  void skip_rest(Declaration& declaration);

private:
  // One level of recursion.
  class Nesting {
  public:
    explicit Nesting(Parser& parser) : parser_(parser) {
      if (++parser.depth_ > max_nesting) parser.give_up_on_nesting();
    }
    ~Nesting() { --parser_.depth_; }

  private:
    Parser& parser_;
  };

  // parser.cpp: tokens, errors and recovery
  bool at(Token kind) const { return token_.kind == kind; }
  bool at_word(std::string_view word) const { return at(Token::name) && lexer_.text(token_.span) == word; }
  bool stalled() const { return at(Token::stop); }
  bool is_c0n() const { return unit_.standard == Standard::c0n; }
  Lexeme advance() {
    const Lexeme taken = token_;
    if (stalled()) return taken;
    previous_end_ = taken.span.end;
    previous_kind_ = taken.kind;
    token_ = lexer_.next();
    return taken;
  }
  Lexeme peek() const { return Lexer(lexer_).next(); }
  bool accept(Token kind) { return at(kind) && (advance(), true); }
  bool accept_word(std::string_view word) { return at_word(word) && (advance(), true); }
  void expect(Token kind) {
    if (!accept(kind)) missing(kind);
  }
  void expect_closing(Token kind, Span opening);
  Lexeme expect_name(std::string_view what);
  Span since(Location begin) const { return {begin, previous_end_}; }
  bool starts_line() const;
  bool starts_unindented_line() const { return starts_line() && lexer_.pointer_to(token_.span.begin)[-1] == '\n'; }
  // An error that leaves the parser in step with the text, and one that does not.
  [[gnu::cold]] Report complain(Span span, std::string_view pattern, Arguments arguments = {});
  [[gnu::cold]] Report fail(Span span, std::string_view pattern, Arguments arguments = {});
  [[gnu::cold]] Report expected(std::string_view what);
  [[gnu::cold]] Report missing(Token kind);
  [[gnu::cold]] bool fail_on_bad_token();
  [[gnu::cold]] void fail_on_stray();
  [[gnu::cold]] void give_up_on_nesting();
  void require(Standard needed, Span span, std::string_view feature);
  void stall();
  void resume();
  [[gnu::cold]] void skip_statement();
  [[gnu::cold]] void skip_declaration();

  Node& node(NodeId id) const { return program_[id]; }
  // A node that runs from `begin` to the last token read.
  NodeId make(NodeKind kind, Location begin, NodeId first = NodeId::none, NodeId second = NodeId::none) {
    return program_.add_node(kind, since(begin), first, second);
  }

  // types.cpp
  void split_token(Token first);
  bool starts_type(const Lexeme& token) const;
  Type type_parameter(Name name) const;
  Type parse_type();
  Type parse_type_after_as();
  Type parse_type_suffixes(Type type, Location begin, bool may_precede_operator);
  bool stars_multiply() const;
  Type parse_base_type();
  Type parse_struct_type();
  Type parse_named_type();
  Type parse_function_type();
  Type parse_small_type(std::string_view role);
  Type parse_type_arguments(Name generic, Type placeholders);
  Type parse_type_parameters();

  // literals.cpp
  NodeId parse_number();
  NodeId parse_double();
  NodeId parse_character();
  NodeId parse_string();
  NodeId make_integer(Type type, int32_t number, Span span);
  NodeId make_wide(Type type, int64_t bits, Span span);
  char decode_escape(Location backslash, bool in_string);

  // expressions.cpp
  static bool starts_expression(Token kind);
  NodeId parse_expression();
  NodeId parse_value();
  NodeId parse_binary(int loosest);
  NodeId parse_as(NodeId operand);
  NodeId parse_unary();
  NodeId parse_address();
  NodeId parse_cast();
  NodeId parse_postfix(NodeId operand);
  NodeId parse_field(NodeId operand);
  NodeId parse_call(NodeId callee);
  NodeId parse_primary();
  Type parse_arguments_of_generic(Name name);
  NodeId parse_name();
  NodeId parse_parenthesized();
  NodeId parse_operator_call(NodeKind kind, bool takes_type, bool takes_value);
  NodeId parse_closure();
  [[gnu::cold]] void reject_assignment_in_expression();
  [[gnu::cold]] NodeId reject_expression();

  // statements.cpp
  NodeId parse_block();
  NodeId parse_statement();
  NodeId parse_annotated_statement();
  NodeId parse_if();
  NodeId parse_condition();
  NodeId parse_while();
  // A `for` of either form. The C form gives a block of its initialiser and the loop.
  NodeId parse_for();
  NodeId parse_for_head();
  NodeId parse_for_in_head(Location begin);
  // Completes what a head gave with the invariants and the body.
  void parse_loop_body(NodeId statement);
  NodeId parse_jump(NodeKind kind);
  NodeId parse_simple();
  bool at_declaration() const;
  NodeId parse_local();
  NodeId parse_let();
  NodeId make_declaration(const Lexeme& name, Type type);
  NodeId parse_assignment(NodeId place);
  // Appends the clauses of any annotations here. Only those that start with `allowed` or `also_allowed` may occur.
  void parse_annotations(NodeList& clauses, Token allowed, Token also_allowed = Token::none);
  [[gnu::cold]] void reject_clause(Token allowed);
  bool reject_foreign_statement();

  // parallel.cpp
  NodeId parse_captured();
  NodeId parse_sync();
  NodeId parse_parallel();
  NodeId as_range_loop(NodeId statement);
  void parse_clauses(NodeList& clauses, bool of_loop);
  void parse_clause_variables(NodeList& clauses, NodeKind kind);
  Token parse_reduction_operator();
  NodeId parse_spawn();
  NodeId hoist_spawn(NodeId statement);

  // declarations.cpp
  void finish(Declaration& declaration);
  void parse_directive(Declaration& declaration);
  void parse_struct_head(Declaration& declaration);
  void parse_fields(Declaration& declaration);
  void parse_typedef(Declaration& declaration);
  void parse_constant(Declaration& declaration);
  void parse_c_function_head(Declaration& declaration);
  void parse_extern_head(Declaration& declaration);
  void parse_fn_head(Declaration& declaration);
  void parse_declared_name(Declaration& declaration, std::string_view what);
  void parse_parameters(Declaration& declaration, bool names_first);
  NodeId parse_typed_name(bool name_first, std::string_view what);
  void parse_function_rest(Declaration& declaration);
  [[gnu::cold]] void reject_declaration();

  Program& program_;
  Types& types_;
  View view_;
  const Unit& unit_;
  Lexer lexer_;
  Lexeme token_;
  Lexeme stalled_at_;
  Location previous_end_;
  uint32_t depth_ = 0;
  uint32_t syntax_errors_ = 0;
  Token misused_keyword_ = Token::none;  // was declared as a name in this declaration
  Token previous_kind_ = Token::none;
  bool seen_declaration_ = false;
  bool is_abandoning_ = false;  // the error is such that no block should try to recover
  Type type_arguments_;
  SmallVector<Name, 4> type_parameter_names_;
  TypeList type_parameter_values_;
};

}  // namespace c0n::frontend
