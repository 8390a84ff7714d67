// Parses `captured`, parallel loops and regions with their clauses, `spawn` and `sync`.
#include "frontend/syntax/parser.h"

namespace c0n::frontend {
namespace {

struct ClauseWord {
  std::string_view word;
  NodeKind kind;
};

constexpr ClauseWord clause_words[] = {
    {"reduction", NodeKind::reduction}, {"unchecked", NodeKind::unchecked}, {"num_threads", NodeKind::num_threads},
    {"shared", NodeKind::shared},       {"private", NodeKind::private_},    {"firstprivate", NodeKind::firstprivate},
};

bool is_use_of(const Node& use, Name name) { return use.kind == NodeKind::name && use.name == name; }

}  // namespace

NodeId Parser::parse_captured() {
  const Location begin = advance().span.begin;
  return make(NodeKind::captured, begin, parse_block());
}

NodeId Parser::parse_sync() {
  const NodeId id = program_.add_node(NodeKind::sync, advance().span);
  expect(Token::semicolon);
  return id;
}

NodeId Parser::parse_parallel() {
  const Span keyword = advance().span;
  NodeList clauses;
  if (at(Token::left_paren)) {
    const NodeId pool = parse_condition();
    clauses.append(program_.nodes, program_.add_node(NodeKind::pool, node(pool).span, pool));
    if (!at(Token::for_)) expected("'for'").hint("only a loop can run on a pool");
  }
  if (!at(Token::for_)) {
    parse_clauses(clauses, false);
    if (!at(Token::left_brace)) expected("'for', a clause or '{'");
    return program_.add_node(NodeKind::region, keyword, parse_block(), clauses.first);
  }
  const NodeId head = parse_for_head();
  const bool is_c_form = node(head).kind == NodeKind::block || node(head).kind == NodeKind::loop;
  const NodeId loop = is_c_form ? as_range_loop(head) : head;
  parse_clauses(clauses, true);
  if (stalled()) return make(NodeKind::invalid, keyword.begin);
  parse_loop_body(loop);
  return program_.add_node(NodeKind::parallel_for, keyword, loop, clauses.first);
}

// The implicit range tells the checker that the plain loop would evaluate its end many times.
NodeId Parser::as_range_loop(NodeId statement) {
  const NodeId declaration = node(statement).kind == NodeKind::block ? node(statement).first : NodeId::none;
  Node& counter = node(declaration);
  const NodeId id = declaration == NodeId::none ? statement : counter.next;
  Node& loop = node(id);
  Node& head = node(loop.first);
  const Node& test = node(head.first);
  const Node& step = node(loop.third);
  const bool declares = counter.kind == NodeKind::declare && counter.first != NodeId::none &&
                        (counter.type == Type::int_ || counter.type == Type::none);
  const bool tests =
      test.kind == NodeKind::binary && test.op == Token::less && is_use_of(node(test.first), counter.name);
  const bool steps = step.kind == NodeKind::assign && step.op == Token::plus &&
                     is_use_of(node(step.first), counter.name) && node(step.second).kind == NodeKind::integer &&
                     node(step.second).type == Type::int_ && node(step.second).number == 1;
  if (!declares || !tests || !steps) {
    const Span culprit = declares && !tests                       ? test.span
                         : declares && loop.third != NodeId::none ? step.span
                                                                  : loop.span;
    fail(culprit, "a parallel loop must count up by one").hint("write 'for (int k = low; k < high; k++)'");
    return id;
  }
  head.first = program_.add_node(NodeKind::range, test.span, counter.first, test.second);
  node(head.first).flags = Node::implicit;
  head.third = declaration;
  counter.first = counter.next = loop.third = NodeId::none;
  loop.kind = NodeKind::for_range;
  return id;
}

void Parser::parse_clauses(NodeList& clauses, bool of_loop) {
  for (;;) {
    const ClauseWord* found = nullptr;
    for (const ClauseWord& clause : clause_words)
      if (at_word(clause.word)) found = &clause;
    // A body with no braces may start with a variable of the same name.
    const Token next = found ? peek().kind : Token::none;
    const bool is_bare = found && found->kind == NodeKind::unchecked;
    if (!found || (is_bare ? next == Token::assign || next == Token::left_bracket : next != Token::left_paren)) return;

    const Span word = advance().span;
    if (found->kind != NodeKind::reduction && is_bare != of_loop)
      complain(word, "a parallel {} takes no '{}'", {of_loop ? "loop" : "region", found->word})
          .hint(of_loop ? "an iteration reads outside variables freely; declare its own inside the body"
                        : "nothing in a region is checked");
    if (is_bare || found->kind == NodeKind::num_threads)
      clauses.append(program_.nodes, program_.add_node(found->kind, word, is_bare ? NodeId::none : parse_condition()));
    else
      parse_clause_variables(clauses, found->kind);
  }
}

// Each variable becomes a clause of its own.
void Parser::parse_clause_variables(NodeList& clauses, NodeKind kind) {
  const Span opening = advance().span;
  const Token op = kind == NodeKind::reduction ? parse_reduction_operator() : Token::none;
  do {
    const Lexeme name = expect_name("a variable's name");
    const NodeId use = program_.add_node(NodeKind::name, name.span);
    node(use).name = name.name;
    clauses.append(program_.nodes, program_.add_node(kind, name.span, use));
    node(clauses.last).op = op;
  } while (accept(Token::comma));
  expect_closing(Token::right_paren, opening);
}

Token Parser::parse_reduction_operator() {
  Token op = at_word("min") ? Token::less : at_word("max") ? Token::greater : Token::none;
  for (const Token sign : {Token::plus, Token::star, Token::ampersand, Token::bar, Token::caret})
    if (at(sign)) op = sign;
  if (op == Token::none) expected("one of + * & | ^ min max").hint("write 'reduction(+: sum)', for example");
  advance();
  expect(Token::colon);
  return op;
}

NodeId Parser::parse_spawn() {
  const Span keyword = advance().span;
  const Nesting nesting(*this);
  const NodeId call = parse_unary();
  if (node(call).kind != NodeKind::call_value) fail(node(call).span, "only a call can be spawned");
  return program_.add_node(NodeKind::spawn, keyword, call);
}

// Turns `x = spawn f()` inside out, so that a spawn in its proper place is always a statement.
NodeId Parser::hoist_spawn(NodeId statement) {
  Node& whole = node(statement);
  const bool is_plain_assignment = whole.kind == NodeKind::assign && whole.op == Token::assign;
  if (whole.kind != NodeKind::declare && !is_plain_assignment) return statement;
  NodeId& value = is_plain_assignment ? whole.second : whole.first;
  if (node(value).kind != NodeKind::spawn) return statement;
  const NodeId spawn = value;
  value = std::exchange(node(spawn).first, statement);
  return spawn;
}

}  // namespace c0n::frontend
