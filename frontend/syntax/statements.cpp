// Parses statements, and the annotations among them.
#include "frontend/syntax/parser.h"
#include "frontend/tree/suggestions.h"

namespace c0n::frontend {
namespace {

bool is_clause_keyword(Token kind) {
  return kind == Token::requires_ || kind == Token::ensures || kind == Token::loop_invariant || kind == Token::assert_;
}

}  // namespace

NodeId Parser::parse_block() {
  const Span opening = token_.span;
  const uint32_t first_node = program_.nodes.size();
  expect(Token::left_brace);
  NodeList statements;
  while (!stalled() && !at(Token::right_brace) && !at(Token::end)) {
    if (at(Token::annotation_begin))
      parse_annotations(statements, Token::assert_);
    else
      statements.append(program_.nodes, parse_statement());
    if (stalled() && !is_abandoning_) skip_statement();
  }
  // Skipping over an earlier error may have lost count of the braces.
  if (at(Token::end) && syntax_errors_ > 0) stall();
  if (at(Token::end)) fail(opening, "this '{' is never closed").hint("a '}' is missing somewhere after it");
  advance();
  const NodeId block = make(NodeKind::block, opening.begin, statements.first);
  node(block).number = int32_t(index_of(block) - first_node);
  return block;
}

NodeId Parser::parse_statement() {
  const Nesting nesting(*this);
  switch (token_.kind) {
    case Token::left_brace: return parse_block();
    case Token::annotation_begin: return parse_annotated_statement();
    case Token::if_: return parse_if();
    case Token::while_: return parse_while();
    case Token::for_: return parse_for();
    case Token::return_: return parse_jump(NodeKind::return_);
    case Token::break_: return parse_jump(NodeKind::break_);
    case Token::continue_: return parse_jump(NodeKind::continue_);
    case Token::captured: return parse_captured();
    case Token::parallel: return parse_parallel();
    case Token::sync: return parse_sync();
    default: break;
  }
  if (reject_foreign_statement()) return make(NodeKind::invalid, previous_end_);
  const NodeId statement = at(Token::assert_) ? parse_operator_call(NodeKind::assertion, false, true)
                           : at(Token::error) ? parse_operator_call(NodeKind::error, false, true)
                                              : hoist_spawn(parse_simple());
  expect(Token::semicolon);
  return statement;
}

// Explains what C or c0n would take for a statement here.
bool Parser::reject_foreign_statement() {
  const Lexeme first = token_;
  if (at(Token::semicolon)) {
    complain(advance().span, "a ';' cannot stand alone").hint("remove it, or write '{ }' for a body that does nothing");
    return true;
  }
  if (at(Token::else_)) {
    fail(first.span, "this 'else' has no 'if'").hint("put braces around the branch before it, with no ';' after them");
    return true;
  }
  if (at(Token::typedef_) || at(Token::const_) || at(Token::extern_)) {
    fail(first.span, "'{}' can stand only at the top level, outside functions", {first.kind});
    return true;
  }
  if (!at(Token::name) || program_.find_global(first.name, view_).kind != GlobalKind::none) return false;
  if (Names::keyword(first.name) != Token::name) {
    const Token next = peek().kind;
    if (next != Token::name && next != Token::left_brace && next != Token::for_) return false;
    require(Standard::c0n, first.span, fill("'{}'", {lexer_.text(first.span)}));
    stall();
  } else if (at_word("do") && peek().kind == Token::left_brace) {
    fail(first.span, "there is no 'do' loop").hint("use 'while'");
  }
  return stalled();
}

NodeId Parser::parse_annotated_statement() {
  const Location begin = token_.span.begin;
  NodeList statements;
  parse_annotations(statements, Token::assert_);
  statements.append(program_.nodes, parse_statement());
  const NodeId id = make(NodeKind::block, begin, statements.first);
  node(id).flags = Node::implicit;
  return id;
}

NodeId Parser::parse_condition() {
  const Span opening = token_.span;
  expect(Token::left_paren);
  const NodeId condition = parse_value();
  expect_closing(Token::right_paren, opening);
  return condition;
}

NodeId Parser::parse_if() {
  const Location begin = advance().span.begin;
  const NodeId condition = parse_condition();
  const NodeId then = parse_statement();
  const NodeId otherwise = accept(Token::else_) ? parse_statement() : NodeId::none;
  const NodeId id = make(NodeKind::if_, begin, condition, then);
  node(id).third = otherwise;
  return id;
}

NodeId Parser::parse_while() {
  const Location begin = advance().span.begin;
  const NodeId condition = parse_condition();
  const NodeId loop = make(NodeKind::loop, begin, make(NodeKind::loop_head, begin, condition));
  parse_loop_body(loop);
  return loop;
}

NodeId Parser::parse_for() {
  const NodeId statement = parse_for_head();
  parse_loop_body(statement);
  return statement;
}

NodeId Parser::parse_for_head() {
  const Location begin = advance().span.begin;
  if (at(Token::name)) return parse_for_in_head(begin);
  const Span opening = token_.span;
  expect(Token::left_paren);
  const NodeId initialiser = at(Token::semicolon) ? NodeId::none : parse_simple();
  expect(Token::semicolon);
  if (at(Token::semicolon)) fail(token_.span, "a 'for' loop needs a condition").hint("write 'true' to loop forever");
  const NodeId condition = parse_value();
  expect(Token::semicolon);
  const NodeId step = at(Token::right_paren) ? NodeId::none : parse_simple();
  if (node(step).kind == NodeKind::declare) fail(node(step).span, "the step of a 'for' loop cannot declare a variable");
  expect_closing(Token::right_paren, opening);

  const NodeId loop = make(NodeKind::loop, begin, make(NodeKind::loop_head, begin, condition));
  node(loop).third = step;
  if (initialiser == NodeId::none) return loop;
  node(initialiser).next = loop;
  const NodeId block = make(NodeKind::block, begin, initialiser);
  node(block).flags = Node::implicit;
  return block;
}

NodeId Parser::parse_for_in_head(Location begin) {
  const NodeId variable = make_declaration(advance(), Type::none);
  if (!accept_word("in")) {
    if (is_c0n()) expected("'in'");
    fail(node(variable).span, "expected '(' after 'for'");
  }
  require(Standard::c0n, since(begin), "'for ... in'");
  if (!is_c0n()) stall();
  const bool is_mutable = at_word("mut") && starts_expression(peek().kind) && accept_word("mut");
  NodeId source = parse_value();
  const bool is_range = accept(Token::dot_dot);
  if (is_range) {
    const NodeId high = parse_value();
    source = make(NodeKind::range, node(source).span.begin, source, high);
    if (is_mutable) complain(node(source).span, "'mut' is for the elements of an array, not for a range");
  }
  const NodeId head = make(NodeKind::loop_head, begin, source);
  node(head).third = variable;
  const NodeId loop = make(is_range ? NodeKind::for_range : NodeKind::for_each, begin, head);
  if (is_mutable) node(loop).flags = Node::is_mutable;
  return loop;
}

void Parser::parse_loop_body(NodeId statement) {
  Node& whole = node(statement);
  Node& loop = whole.kind == NodeKind::block ? node(node(whole.first).next) : whole;
  NodeList invariants;
  parse_annotations(invariants, Token::loop_invariant);
  node(loop.first).second = invariants.first;
  loop.second = parse_statement();
  whole.span.end = loop.span.end = previous_end_;
}

NodeId Parser::parse_jump(NodeKind kind) {
  const Lexeme keyword = advance();
  if (kind != NodeKind::return_)
    require(Standard::c1, keyword.span, kind == NodeKind::break_ ? "'break'" : "'continue'");
  const bool has_value = kind == NodeKind::return_ && !at(Token::semicolon) && !at(Token::right_brace);
  const NodeId id = make(kind, keyword.span.begin, has_value ? parse_value() : NodeId::none);
  expect(Token::semicolon);
  return id;
}

bool Parser::at_declaration() const {
  if (at(Token::left_paren)) return peek().kind == Token::fn;
  if (starts_type(token_)) return true;
  if (!at(Token::name) || program_.names.binding(token_.name).was_declared) return false;
  // An unknown word that is followed by one of these must be meant as a type.
  Lexer ahead = lexer_;
  const Lexeme second = ahead.next();
  if (second.kind == Token::left_bracket) return ahead.next().kind == Token::right_bracket;
  if (second.kind == Token::name || (second.kind >= Token::int_ && second.kind <= Token::struct_))
    return !lexer_.text({token_.span.end, second.span.begin}).contains('\n');
  if (second.kind != Token::star) return false;
  Token next = ahead.next().kind;
  while (next == Token::star) next = ahead.next().kind;
  const Token after = ahead.next().kind;
  const bool is_unknown = program_.find_global(token_.name, view_).kind == GlobalKind::none;
  return is_unknown && next == Token::name && (after == Token::assign || after == Token::semicolon);
}

NodeId Parser::parse_simple() {
  if (at(Token::let)) return parse_let();
  if (at_declaration()) return parse_local();
  const bool starts_with_star = at(Token::star);
  const NodeId place = parse_expression();
  if (starts_with_star && (at(Token::increment) || at(Token::decrement)))
    complain({node(place).span.begin, token_.span.end}, "in C this would change the pointer, not what it points to")
        .hint("write '({}){}'", {lexer_.text(node(place).span), token_.kind});
  if (at(Token::left_brace) && lexer_.text(node(place).span).starts_with("switch"))
    fail(node(place).span, "there is no 'switch'").hint("use 'if' and 'else if'");
  if (at(Token::left_brace) && lexer_.text(node(place).span).starts_with("elif"))
    fail(node(place).span, "there is no 'elif'").hint("write 'else if'");
  return parse_assignment(place);
}

NodeId Parser::parse_assignment(NodeId place) {
  const Lexeme op = token_;
  const bool is_step = at(Token::increment) || at(Token::decrement);
  if (!is_step && !at(Token::assign) && !is_compound_assignment(op.kind)) return place;
  advance();
  const NodeId value = is_step ? make_integer(Type::int_, 1, op.span) : parse_value();
  const NodeId id = make(NodeKind::assign, node(place).span.begin, place, value);
  node(id).operator_at = op.span.begin;
  if (is_step) {
    node(value).flags = Node::implicit;
    node(id).op = op.kind == Token::increment ? Token::plus : Token::minus;
  } else {
    node(id).op = op.kind == Token::assign ? op.kind : without_assignment(op.kind);
  }
  return id;
}

NodeId Parser::make_declaration(const Lexeme& name, Type type) {
  const NodeId id = program_.add_node(NodeKind::declare, name.span);
  node(id).name = name.name;
  node(id).type = type;
  program_.names.binding(name.name).was_declared = true;
  if (type_parameter(name.name) != Type::none)
    fail(name.span, "'{}' is already the name of a type parameter", {name.name});
  return id;
}

NodeId Parser::parse_local() {
  const Location begin = token_.span.begin;
  const bool starts_with_name = at(Token::name);
  const bool is_fn = at(Token::fn) && peek().kind == Token::name;
  const Type type = is_fn ? (advance(), Type::error) : parse_type();
  if (starts_with_name && !at(Token::name) && type != Type::error)
    fail(since(begin), "'{}' is a type, so it cannot be used as a variable", {lexer_.text(since(begin))});
  const NodeId id = make_declaration(expect_name("a variable's name"), type);
  if (is_fn || at(Token::left_paren)) {
    is_abandoning_ = true;
    fail(node(id).span, "a function cannot be declared inside another").hint("is a '}' missing above?");
  } else if (at(Token::left_bracket)) {
    fail(token_.span, "an array's brackets belong to its type")
        .hint("write '{}[] {} = alloc_array({}, n);'", {type, node(id).name, type});
  }
  if (accept(Token::assign)) node(id).first = parse_value();
  if (at(Token::comma)) fail(token_.span, "each variable needs a declaration of its own");
  return id;
}

NodeId Parser::parse_let() {
  advance();
  if (at_word("mut") && peek().kind == Token::name)
    complain(advance().span, "every 'let' variable can be assigned, so there is no 'mut' here");
  const Lexeme name = expect_name("a variable's name");
  const NodeId id = make_declaration(name, accept(Token::colon) ? parse_type() : Type::none);
  if (accept(Token::assign))
    node(id).first = parse_value();
  else if (node(id).type == Type::none)
    fail(name.span, "'{}' needs a type or a value", {name.name}).hint("write 'let {}: int;', for example", {name.name});
  return id;
}

void Parser::parse_annotations(NodeList& clauses, Token allowed, Token also_allowed) {
  while (at(Token::annotation_begin)) {
    const Span opening = advance().span;
    while (!stalled() && !accept(Token::annotation_end)) {
      if (at(Token::end) || (at(Token::star) && peek().kind == Token::slash)) {
        complain(opening, "this annotation is never closed").hint("end it with '@*/'");
        lexer_.leave_annotation();
        if (accept(Token::star)) advance();
        break;
      }
      const Lexeme keyword = token_;
      const bool fits = at(allowed) || at(also_allowed);
      if (!fits) reject_clause(allowed);
      advance();
      const NodeId clause = make(NodeKind::contract, keyword.span.begin, parse_value());
      node(clause).op = keyword.kind;
      if (fits) clauses.append(program_.nodes, clause);
      expect(Token::semicolon);
    }
  }
}

void Parser::reject_clause(Token allowed) {
  const Lexeme found = token_;
  if (is_clause_keyword(found.kind)) {
    const char* place = at(Token::assert_)          ? "among the statements of a block"
                        : at(Token::loop_invariant) ? "between a loop's head and its body"
                                                    : "between a function's parameters and its body";
    complain(found.span, "@{} cannot stand here", {found.kind}).hint("it belongs {}", {place});
    return;
  }
  const Report report =
      expected(allowed == Token::requires_ ? "'requires' or 'ensures'" : fill("'{}'", {spelling(allowed)}));
  NearestWord nearest(lexer_.text(found.span));
  for (const Token keyword : {Token::requires_, Token::ensures, Token::loop_invariant, Token::assert_})
    nearest.consider(spelling(keyword));
  nearest.suggest(report);
}

}  // namespace c0n::frontend
