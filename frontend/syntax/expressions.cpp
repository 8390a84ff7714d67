// Parses expressions, with precedence climbing for the binary operators.
#include <array>

#include "frontend/syntax/parser.h"

namespace c0n::frontend {
namespace {

// Higher binds tighter; 0 for what is no binary operator.
constexpr auto precedences = [] {
  using enum Token;
  std::array<uint8_t, std::size(token_table)> table{};
  uint8_t level = 0;
  const auto add_level = [&](std::initializer_list<Token> operators) {
    ++level;
    for (const Token op : operators) table[size_t(op)] = level;
  };
  add_level({or_or});
  add_level({and_and});
  add_level({bar});
  add_level({caret});
  add_level({ampersand});
  add_level({equal, not_equal});
  add_level({less, less_equal, greater, greater_equal});
  add_level({shift_left, shift_right});
  add_level({plus, minus});
  add_level({star, slash, percent});
  add_level({as});
  return table;
}();

}  // namespace

// Leaves closures out: after a type, `|` and `||` are operators.
bool Parser::starts_expression(Token kind) {
  using enum Token;
  for (const Token starter : {name, number, character, text, true_, false_, null, left_paren, bang, tilde, minus, star,
                              ampersand, alloc, alloc_array, result, length, hastag, sizeof_})
    if (kind == starter) return true;
  return false;
}

NodeId Parser::parse_expression() {
  const NodeId condition = parse_binary(1);
  if (!accept(Token::question)) return condition;
  const Nesting nesting(*this);
  const NodeId if_true = parse_value();
  expect(Token::colon);
  const NodeId if_false = parse_expression();
  const NodeId id = make(NodeKind::conditional, node(condition).span.begin, condition, if_true);
  node(id).third = if_false;
  return id;
}

// An expression in a place where no assignment can follow.
NodeId Parser::parse_value() {
  const NodeId value = parse_expression();
  if (at(Token::assign) || at(Token::increment) || at(Token::decrement) || is_compound_assignment(token_.kind))
    reject_assignment_in_expression();
  return value;
}

void Parser::reject_assignment_in_expression() {
  const Lexeme op = token_;
  if (const std::string_view pair = lexer_.text({op.span.begin, op.span.begin + 2}); pair == "=<" || pair == "=>") {
    fail({op.span.begin, op.span.begin + 2}, "there is no '{}'", {pair}).hint("write '{}='", {pair.substr(1)});
    return;
  }
  const Report report = fail(op.span, "'{}' is a statement, so it cannot be part of an expression", {op.kind});
  if (op.kind == Token::assign)
    report.hint("to compare two values, write '=='");
  else
    report.hint("give it a statement of its own, before or after this one");
}

NodeId Parser::parse_binary(int loosest) {
  NodeId left = parse_unary();
  while (precedences[size_t(token_.kind)] >= loosest) {
    if (at(Token::as)) {
      left = parse_as(left);
      continue;
    }
    const Lexeme op = advance();
    const Nesting nesting(*this);
    const NodeId right = parse_binary(precedences[size_t(op.kind)] + 1);
    const bool is_logical = op.kind == Token::and_and || op.kind == Token::or_or;
    left = make(is_logical ? NodeKind::logical : NodeKind::binary, node(left).span.begin, left, right);
    node(left).op = op.kind;
    node(left).operator_at = op.span.begin;
  }
  return left;
}

NodeId Parser::parse_as(NodeId operand) {
  advance();
  const Type type = parse_type_after_as();
  const NodeId id = make(NodeKind::cast, node(operand).span.begin, operand);
  node(id).op = Token::as;
  node(id).written = type;
  return id;
}

NodeId Parser::parse_unary() {
  const Nesting nesting(*this);
  if (at(Token::ampersand)) return parse_address();
  if (at(Token::left_paren) && starts_type(peek())) return parse_cast();
  if (!at(Token::bang) && !at(Token::tilde) && !at(Token::minus) && !at(Token::star))
    return parse_postfix(parse_primary());
  const Lexeme op = advance();
  const NodeId operand = parse_unary();
  const NodeId id = make(op.kind == Token::star ? NodeKind::dereference : NodeKind::unary, op.span.begin, operand);
  node(id).op = op.kind;
  return id;
}

NodeId Parser::parse_address() {
  const Location begin = advance().span.begin;
  const Lexeme name = token_;
  if (!accept(Token::name) || at(Token::left_bracket) || at(Token::arrow) || at(Token::dot) || at(Token::left_paren))
    fail({begin, begin + 1}, "'&' can stand only before the name of a function")
        .hint("to share a value, keep it in a cell made by 'alloc'");
  const NodeId id = make(NodeKind::address, begin);
  node(id).name = name.name;
  if (program_.find_global(name.name, view_).kind == GlobalKind::function)
    require(Standard::c1, node(id).span, "the address of a function");
  return id;
}

NodeId Parser::parse_cast() {
  const Span opening = advance().span;
  const uint32_t errors_before = program_.diagnostics.error_count();
  const Type type = parse_type();
  expect_closing(Token::right_paren, opening);
  if (errors_before == program_.diagnostics.error_count() && types_.is(type, TypeKind::pointer))
    require(Standard::c1, since(opening.begin), "a cast");
  const NodeId operand = parse_unary();
  const NodeId id = make(NodeKind::cast, opening.begin, operand);
  node(id).op = Token::left_paren;
  node(id).written = type;
  return id;
}

NodeId Parser::parse_postfix(NodeId operand) {
  while (true) {
    if (at(Token::left_bracket)) {
      const Span opening = advance().span;
      const NodeId index = parse_value();
      if (at(Token::comma)) expected("']'").hint("each index has brackets of its own: 'A[i][j]'");
      expect_closing(Token::right_bracket, opening);
      operand = make(NodeKind::index, node(operand).span.begin, operand, index);
    } else if (at(Token::dot) || at(Token::arrow)) {
      operand = parse_field(operand);
    } else if (at(Token::left_paren)) {
      operand = parse_call(operand);
    } else {
      return operand;
    }
  }
}

NodeId Parser::parse_field(NodeId operand) {
  const Span span = node(operand).span;
  if (advance().kind == Token::arrow) {
    operand = program_.add_node(NodeKind::dereference, span, operand);
    node(operand).flags = Node::implicit;
  }
  const Name name = expect_name("a field's name").name;
  const NodeId id = make(NodeKind::field, span.begin, operand);
  node(id).name = name;
  return id;
}

NodeId Parser::parse_call(NodeId callee) {
  const Span opening = advance().span;
  NodeList arguments;
  if (!at(Token::right_paren)) {
    do arguments.append(program_.nodes, parse_value());
    while (accept(Token::comma));
  }
  expect_closing(Token::right_paren, opening);
  return make(NodeKind::call_value, node(callee).span.begin, arguments.first, callee);
}

NodeId Parser::parse_primary() {
  switch (token_.kind) {
    case Token::name: return parse_name();
    case Token::number: return parse_number();
    case Token::character: return parse_character();
    case Token::text: return parse_string();
    case Token::true_: return make_integer(Type::bool_, 1, advance().span);
    case Token::false_: return make_integer(Type::bool_, 0, advance().span);
    case Token::null: return program_.add_node(NodeKind::null, advance().span);
    case Token::result: return program_.add_node(NodeKind::result, advance().span);
    case Token::left_paren: return parse_parenthesized();
    case Token::alloc: return parse_operator_call(NodeKind::allocate, true, false);
    case Token::alloc_array: return parse_operator_call(NodeKind::allocate_array, true, true);
    case Token::sizeof_: return parse_operator_call(NodeKind::size_of, true, false);
    case Token::length: return parse_operator_call(NodeKind::length, false, true);
    case Token::hastag:
      require(Standard::c1, token_.span, "'\\hastag'");
      return parse_operator_call(NodeKind::has_tag, true, true);
    case Token::bar:
    case Token::or_or: return parse_closure();
    case Token::spawn: return parse_spawn();
    default: return reject_expression();
  }
}

NodeId Parser::reject_expression() {
  const Lexeme found = token_;
  if (at(Token::increment) || at(Token::decrement)) {
    fail(found.span, "there is no prefix '{}'", {found.kind})
        .hint("write 'i{};' as a statement of its own", {found.kind});
  } else if (at(Token::plus)) {
    fail(found.span, "there is no prefix '{}'", {found.kind});
  } else if (at(Token::left_brace)) {
    expected("an expression")
        .hint("there are no initialiser lists; use 'alloc' or 'alloc_array', then assign each part");
  } else {
    expected("an expression");
  }
  return program_.add_node(NodeKind::invalid, found.span);
}

// At a `<` after the name, which may be a comparison instead.
Type Parser::parse_arguments_of_generic(Name name) {
  const Global& global = program_.find_global(name, view_);
  const Type placeholders = global.kind == GlobalKind::builtin ? global.type : program_[global.function].type_arguments;
  if (placeholders == Type::none) return Type::none;
  // A variable may hide the generic, so a type has to follow.
  Lexer ahead = lexer_;
  Lexeme first = ahead.next();
  if (first.kind == Token::left_paren) first = ahead.next();
  return starts_type(first) ? parse_type_arguments(name, placeholders) : Type::none;
}

NodeId Parser::parse_name() {
  const Lexeme name = advance();
  const Type arguments = at(Token::less) && is_c0n() ? parse_arguments_of_generic(name.name) : Type::none;
  if (at(Token::left_paren) && Names::keyword(name.name) == Token::sizeof_ && starts_type(peek())) {
    require(Standard::c0n, name.span, "'sizeof'");
    stall();
  }
  const NodeId id = make(NodeKind::name, name.span.begin);
  node(id).name = name.name;
  node(id).type = arguments;
  return id;
}

NodeId Parser::parse_parenthesized() {
  const Span opening = advance().span;
  const NodeId id = parse_value();
  expect_closing(Token::right_paren, opening);
  node(id).flags |= Node::parenthesized;
  node(id).span = since(opening.begin);
  return id;
}

// `alloc(T)`, `\length(e)` and the others that look like calls.
NodeId Parser::parse_operator_call(NodeKind kind, bool takes_type, bool takes_value) {
  const Location begin = advance().span.begin;
  const Span opening = token_.span;
  expect(Token::left_paren);
  Type type = Type::none;
  // cc0 lets `void*` through here, even in C0.
  if (takes_type && at(Token::void_) && unit_.standard == Standard::c0)
    type = (advance(), parse_type_suffixes(Type::void_, opening.end, false));
  else if (takes_type)
    type = parse_type();
  if (takes_type && takes_value) expect(Token::comma);
  const NodeId value = takes_value ? parse_value() : NodeId::none;
  expect_closing(Token::right_paren, opening);
  const NodeId id = make(kind, begin, value);
  node(id).written = type;
  return id;
}

NodeId Parser::parse_closure() {
  const Span opening = token_.span;
  if (!is_c0n()) {
    Lexer ahead = lexer_;
    const Token next = ahead.next().kind;
    if (next != Token::arrow && ahead.next().kind != Token::colon) return reject_expression();
    require(Standard::c0n, opening, "a closure");
    stall();
  }
  NodeList parameters;
  if (advance().kind == Token::bar && !accept(Token::bar)) {
    do parameters.append(program_.nodes, parse_typed_name(true, "a parameter's name"));
    while (accept(Token::comma));
    expect(Token::bar);
  }
  const Type result = accept(Token::arrow) ? parse_type() : Type::void_;
  const NodeId body = parse_block();
  const NodeId id = make(NodeKind::closure, opening.begin, parameters.first, body);
  node(id).written = result;
  return id;
}

}  // namespace c0n::frontend
