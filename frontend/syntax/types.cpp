// Parses types, and resolves them at once.
#include "frontend/syntax/parser.h"
#include "frontend/tree/suggestions.h"

namespace c0n::frontend {
namespace {

constexpr uint32_t max_type_parameters = 64;

Type keyword_type(Token keyword) {
  switch (keyword) {
    case Token::int_: return Type::int_;
    case Token::bool_: return Type::bool_;
    case Token::char_: return Type::char_;
    case Token::string: return Type::string;
    case Token::void_: return Type::void_;
    case Token::long_: return Type::long_;
    case Token::double_: return Type::double_;
    default: return Type::none;
  }
}

}  // namespace

// Makes the token's first character a token of its own.
void Parser::split_token(Token first) {
  token_ = {first, Name::none, {token_.span.begin, token_.span.begin + 1}};
  lexer_.restart_at(token_.span.end);
}

Type Parser::type_parameter(Name name) const {
  const uint32_t position = type_parameter_names_.find(name);
  return position < type_parameter_names_.size() ? type_parameter_values_[position] : Type::none;
}

bool Parser::starts_type(const Lexeme& token) const {
  if (token.kind != Token::name)
    return keyword_type(token.kind) != Type::none || token.kind == Token::struct_ || token.kind == Token::fn;
  const GlobalKind kind = program_.find_global(token.name, view_).kind;
  return kind == GlobalKind::type || kind == GlobalKind::generic_struct || type_parameter(token.name) != Type::none;
}

Type Parser::parse_type() {
  const Location begin = token_.span.begin;
  return parse_type_suffixes(parse_base_type(), begin, false);
}

Type Parser::parse_type_after_as() {
  const Location begin = token_.span.begin;
  return parse_type_suffixes(parse_base_type(), begin, true);
}

bool Parser::stars_multiply() const {
  Lexer ahead = lexer_;
  Token after = ahead.next().kind;
  while (after == Token::star) after = ahead.next().kind;
  return starts_expression(after);
}

Type Parser::parse_type_suffixes(Type type, Location begin, bool may_precede_operator) {
  bool in_run_of_stars = false;
  for (uint32_t depth = depth_;; ++depth) {
    if (depth > max_nesting) give_up_on_nesting();
    if (at(Token::star_assign) && !may_precede_operator) split_token(Token::star);
    if (at(Token::star) && (in_run_of_stars || !may_precede_operator || !stars_multiply())) {
      advance();
      in_run_of_stars = true;
      type = types_.pointer_to(type);
    } else if (accept(Token::left_bracket)) {
      in_run_of_stars = false;
      if (!accept(Token::right_bracket))
        missing(Token::right_bracket).hint("an array's size is not part of its type: 'int[] A = alloc_array(int, n);'");
      if (type == Type::void_ || types_.is(type, TypeKind::named_function)) {
        complain(since(begin), "an array cannot hold elements of type '{}'", {type});
        type = Type::error;
      }
      type = types_.array_of(type);
    } else {
      return type;
    }
  }
}

Type Parser::parse_base_type() {
  if (const Type type = keyword_type(token_.kind); type != Type::none) {
    const Location begin = advance().span.begin;
    if (type == Type::void_ && at(Token::star)) require(Standard::c1, {begin, token_.span.end}, "'void*'");
    return type;
  }
  const Nesting nesting(*this);
  if (at(Token::struct_)) return parse_struct_type();
  if (at(Token::name)) return parse_named_type();
  if (at(Token::fn)) return parse_function_type();
  if (!is_c0n() || !at(Token::left_paren)) {
    expected("a type");
    return Type::error;
  }
  const Span opening = advance().span;
  const Type type = parse_type();
  expect_closing(Token::right_paren, opening);
  return type;
}

Type Parser::parse_struct_type() {
  advance();
  if (at(Token::name) && program_.find_global(token_.name, view_).kind == GlobalKind::generic_struct)
    return parse_named_type();
  if (at(Token::left_brace)) {
    fail(token_.span, "a struct needs a name").hint("write 'struct name { ... };', then 'typedef struct name name;'");
    return Type::error;
  }
  const Lexeme name = expect_name("the struct's name");
  return stalled() ? Type::error : types_[program_.struct_named(name.name, name.span, unit_.realm)].type;
}

Type Parser::parse_named_type() {
  const Lexeme name = advance();
  if (const Type bound = type_parameter(name.name); bound != Type::none) return bound;
  const Global& global = program_.find_global(name.name, view_);
  if (global.kind == GlobalKind::type) return global.type;
  if (global.kind == GlobalKind::generic_struct) {
    require(Standard::c0n, name.span, "a generic struct");
    const Type placeholders = types_.struct_of(global.type).arguments;
    if (at(Token::less))
      return types_.instance(types_[global.type].structure, parse_type_arguments(name.name, placeholders));
    complain(name.span, "'{}' is generic, so it needs type arguments", {name.name})
        .note(global.span, "it is declared here, as '{}'", {global.type});
  } else if (global.kind != GlobalKind::none) {
    complain(name.span, "'{}' is not a type", {name.name}).note(global.span, "it is declared here");
  } else if (!program_.has_gaps) {
    explain_unknown_name(program_, view_, name.name, Wanted::type,
                         complain(name.span, "unknown type '{}'", {name.name}));
  }
  // `unsigned int` and its like are one mistake.
  if (keyword_type(token_.kind) != Type::none) advance();
  return Type::error;
}

Type Parser::parse_small_type(std::string_view role) {
  const Location begin = token_.span.begin;
  const Type type = parse_type();
  if (types_.is_small(type)) return type;
  const Report report = complain(since(begin), "{} cannot be '{}'", {role, type});
  if (type != Type::void_) report.hint("use a pointer to it: '{}*'", {type});
  return Type::error;
}

Type Parser::parse_function_type() {
  advance();
  const Span opening = token_.span;
  expect(Token::left_paren);
  TypeList parameters;
  if (!at(Token::right_paren)) {
    do parameters.push_back(parse_small_type("a parameter's type"));
    while (accept(Token::comma));
  }
  expect_closing(Token::right_paren, opening);
  if (!accept(Token::arrow)) return types_.function(parameters, Type::void_);
  return types_.function(parameters, at(Token::void_) ? parse_type() : parse_small_type("a result's type"));
}

Type Parser::parse_type_arguments(Name generic, Type placeholders) {
  const Location begin = advance().span.begin;
  TypeList arguments;
  do arguments.push_back(parse_small_type("a type argument"));
  while (accept(Token::comma));
  if (at(Token::shift_right) || at(Token::greater_equal) || at(Token::shift_right_assign)) split_token(Token::greater);
  expect(Token::greater);
  const uint32_t wanted = types_.count(placeholders);
  if (arguments.size() == wanted) return types_.list(arguments);
  complain(since(begin), "'{}' takes {} type argument{}, not {}",
           {generic, wanted, wanted == 1 ? "" : "s", arguments.size()});
  return Type::error;
}

Type Parser::parse_type_parameters() {
  if (!at(Token::less)) return Type::none;
  require(Standard::c0n, advance().span, "a type parameter");
  do {
    const Lexeme name = expect_name("the name of a type parameter");
    const uint32_t position = type_parameter_names_.size();
    if (position == max_type_parameters) fail(name.span, "too many type parameters; the limit is {}", {position});
    if (stalled()) return Type::none;
    if (type_parameter_names_.contains(name.name))
      complain(name.span, "there is already a type parameter '{}'", {name.name});
    type_parameter_names_.push_back(name.name);
    type_parameter_values_.push_back(type_arguments_ == Type::none ? types_.placeholder(position, name.name)
                                                                   : types_.parameter(type_arguments_, position));
  } while (accept(Token::comma));
  expect(Token::greater);
  return types_.list(type_parameter_values_);
}

}  // namespace c0n::frontend
