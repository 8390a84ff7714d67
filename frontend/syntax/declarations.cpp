// Parses the top level: directives, structs, typedefs, constants and functions.
#include "frontend/syntax/parser.h"
#include "frontend/tree/dump.h"

namespace c0n::frontend {
namespace {

constexpr std::string_view blanks = " \t\v\f\r";

}  // namespace

Declaration Parser::parse_head() {
  if (stalled()) skip_declaration();
  syntax_errors_ = 0;
  misused_keyword_ = Token::none;
  type_parameter_names_.clear();
  type_parameter_values_.clear();
  Declaration declaration;
  declaration.start = token_.span.begin;
  switch (token_.kind) {
    case Token::end: declaration.kind = DeclarationKind::end_of_file; break;
    case Token::directive: parse_directive(declaration); break;
    case Token::struct_: parse_struct_head(declaration); break;
    case Token::typedef_: parse_typedef(declaration); break;
    case Token::const_: parse_constant(declaration); break;
    case Token::extern_: parse_extern_head(declaration); break;
    default:
      if (at(Token::fn) && peek().kind != Token::left_paren)
        parse_fn_head(declaration);
      else
        parse_c_function_head(declaration);
  }
  if (declaration.name != Name::none) seen_declaration_ = true;
  if (syntax_errors_ == 0) {
    if (!declaration.has_rest()) finish(declaration);
    return declaration;
  }
  // Recovery must not stop at the same token again.
  if (stalled() && stalled_at_.span.begin == declaration.start) previous_end_ = declaration.start;
  declaration.kind = DeclarationKind::nothing;
  return declaration;
}

void Parser::parse_rest(Declaration& declaration) {
  if (declaration.kind == DeclarationKind::struct_definition)
    parse_fields(declaration);
  else
    parse_function_rest(declaration);
  finish(declaration);
}

void Parser::finish(Declaration& declaration) {
  declaration.has_errors = syntax_errors_ > 0;
  const bool is_first_reading = unit_.realm == program_realm && type_arguments_ == Type::none;
  if (program_.options.dump_ast && is_first_reading && !declaration.has_errors) dump(program_, declaration);
}

void Parser::skip_rest(Declaration& declaration) {
  while (accept(Token::annotation_begin))
    while (!at(Token::end) && advance().kind != Token::annotation_end) continue;
  declaration.has_body = at(Token::left_brace);
  if (!declaration.has_body) return expect(Token::semicolon);
  lexer_.skip_block();
  advance();
}

void Parser::parse_directive(Declaration& declaration) {
  const Span whole = advance().span;
  std::string_view text = lexer_.text(whole);
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  declaration.span = {whole.begin, whole.begin + uint32_t(text.size())};
  if (text.contains('\n') && *lexer_.pointer_to(whole.end) != '\n') {
    complain(declaration.span, "this directive is continued with '\\', and the file ends before it does");
    return;
  }
  if (!text.starts_with("#use") || (text.size() > 4 && text[4] > '<')) {
    const Report report = program_.warning(declaration.span, "this directive is ignored; the only one is '#use'");
    if (text.starts_with("#include"))
      report.hint("load a library with '#use <conio>', or a file with '#use \"name.c0\"'");
    if (text.starts_with("#define"))
      report.hint("write a function that returns the value, or a 'const' in a .c0n file");
    return;
  }
  const size_t opening = std::min(text.find_first_not_of(blanks, 4), text.size() - 1);
  const bool is_library = text[opening] == '<';
  const size_t closing = text.find(is_library ? '>' : '"', opening + 1);
  if (opening == 4 || (!is_library && text[opening] != '"') || closing == std::string_view::npos) {
    program_.has_gaps = true;
    complain(declaration.span, "this '#use' is malformed").hint("write '#use <library>' or '#use \"file\"'");
    return;
  }
  const std::string_view rest = text.substr(closing + 1);
  const bool is_comment =
      is_c0n() && rest.substr(std::min(rest.find_first_not_of(blanks), rest.size())).starts_with("//");
  if (!rest.empty() && !is_comment)
    complain({whole.begin + uint32_t(closing + 1), declaration.span.end}, "nothing may follow '#use' on its line");
  if (seen_declaration_) complain(declaration.span, "'#use' must come before all declarations in its file");
  declaration.kind = is_library ? DeclarationKind::use_library : DeclarationKind::use_file;
  declaration.used = text.substr(opening + 1, closing - opening - 1);
  declaration.span = {whole.begin + uint32_t(opening), whole.begin + uint32_t(closing + 1)};
}

void Parser::parse_declared_name(Declaration& declaration, std::string_view what) {
  const Lexeme name = expect_name(what);
  declaration.name = name.name;
  declaration.span = name.span;
}

void Parser::parse_struct_head(Declaration& declaration) {
  Lexer ahead = lexer_;
  const Lexeme name = ahead.next();
  const Token after = ahead.next().kind;
  const bool is_generic =
      after == Token::less && program_.find_global(name.name, view_).kind != GlobalKind::generic_struct;
  if (after != Token::semicolon && after != Token::left_brace && !is_generic) return parse_c_function_head(declaration);
  advance();
  parse_declared_name(declaration, "the struct's name");
  declaration.type_parameters = parse_type_parameters();
  declaration.kind = DeclarationKind::struct_declaration;
  if (!is_generic && accept(Token::semicolon)) return;
  declaration.kind = DeclarationKind::struct_definition;
  expect(Token::left_brace);
  const bool has_new_fields = at(Token::name) && peek().kind == Token::colon;
  if (has_new_fields) require(Standard::c0n, {token_.span.begin, peek().span.end}, "the form 'name: type'");
  declaration.has_bare_name = has_new_fields || is_generic;
}

void Parser::parse_fields(Declaration& declaration) {
  NodeList fields;
  while (!stalled() && !at(Token::right_brace)) {
    const bool name_first = declaration.has_bare_name && peek().kind == Token::colon;
    fields.append(program_.nodes, parse_typed_name(name_first, "a field's name"));
    if (!name_first && at(Token::comma)) fail(token_.span, "each field needs a declaration of its own");
    if (!name_first)
      expect(Token::semicolon);
    else if (!at(Token::right_brace))
      expect(Token::comma);
  }
  declaration.members = fields.first;
  advance();
  if (!accept(Token::semicolon) && !declaration.has_bare_name && (!is_c0n() || fields.first != NodeId::none))
    missing(Token::semicolon).hint("a struct's definition ends with '};'");
}

void Parser::parse_typedef(Declaration& declaration) {
  advance();
  declaration.type = parse_type();
  if (at(Token::left_brace))
    fail(token_.span, "a struct cannot be defined inside a typedef")
        .hint("write '{} { ... };' first, then 'typedef {} name;'", {declaration.type, declaration.type});
  parse_declared_name(declaration, "a name for the type");
  if (at(Token::left_paren)) {
    declaration.kind = DeclarationKind::function_type;
    require(Standard::c1, declaration.span, "a function type");
    return parse_parameters(declaration, false);
  }
  declaration.kind = DeclarationKind::type_alias;
  expect(Token::semicolon);
}

void Parser::parse_constant(Declaration& declaration) {
  advance();
  declaration.kind = DeclarationKind::constant;
  if (starts_type(token_)) fail(token_.span, "a constant's name comes first").hint("write 'const NAME: int = 1;'");
  parse_declared_name(declaration, "the constant's name");
  if (accept(Token::colon)) declaration.type = parse_type();
  expect(Token::assign);
  declaration.body = parse_value();
  expect(Token::semicolon);
}

void Parser::reject_declaration() {
  const Lexeme found = token_;
  if (at(Token::semicolon)) {
    complain(advance().span, "a ';' cannot stand alone").hint("remove it; none is needed after a function's '}'");
    ++syntax_errors_;
  } else if (at(Token::right_brace)) {
    fail(found.span, "this '}' has no '{'");
  } else if (at(Token::annotation_begin)) {
    fail(found.span, "an annotation cannot stand here")
        .hint("contracts go between a function's parameters and its body");
  } else if (at(Token::name) && Names::keyword(found.name) != Token::name) {
    require(Standard::c0n, found.span, fill("'{}'", {lexer_.text(found.span)}));
    stall();
  } else if (at_word("def") && peek().kind == Token::name) {
    fail(found.span, "there is no 'def'").hint("a function is written like 'int twice(int n) { return 2 * n; }'");
  } else if (at(Token::let)) {
    fail(found.span, "there are no global variables").hint("use 'const' for a value that never changes");
  } else if (at(Token::name) && peek().kind == Token::left_paren) {
    expected("a declaration").hint("a function's name follows its result type, and statements belong inside functions");
  } else if (!at(Token::name)) {
    const bool is_statement = is_keyword(found.kind);
    const Report report = expected("a declaration");
    if (is_statement) report.hint("statements belong inside functions; is there a '}' too many above?");
  }
}

void Parser::parse_c_function_head(Declaration& declaration) {
  if (!starts_type(token_) && !(is_c0n() && at(Token::left_paren))) reject_declaration();
  if (syntax_errors_ > 0) return;
  declaration.kind = DeclarationKind::function;
  declaration.type = parse_type();
  parse_declared_name(declaration, "a function's name");
  if (at(Token::assign) || at(Token::semicolon) || at(Token::left_bracket))
    fail(declaration.span, "there are no global variables")
        .hint(is_c0n() ? "pass the value as a parameter, or use 'const' if it never changes"
                       : "pass the value as a parameter, or write a function that returns it");
  parse_parameters(declaration, false);
}

void Parser::parse_extern_head(Declaration& declaration) {
  advance();
  declaration.is_extern = true;
  const bool in_library = unit_.realm == library_realm;
  if (accept_word("pure"))
    declaration.effect = ExternEffect::pure;
  else if (in_library && accept_word("prints"))
    declaration.effect = ExternEffect::prints;
  else if (in_library && accept_word("system"))
    declaration.effect = ExternEffect::system;
  else if (in_library && accept_word("noreturn"))
    declaration.effect = ExternEffect::no_return;
  if (!at(Token::fn)) expected("'fn'").hint("a C function is declared like 'extern fn abs(x: int) -> int;'");
  parse_fn_head(declaration);
  if (declaration.type_parameters != Type::none && !in_library) fail(declaration.span, "an 'extern' cannot be generic");
  if (!in_library || !accept(Token::assign)) return;
  const std::string_view quoted = lexer_.text(token_.span);
  expect(Token::text);
  if (!stalled()) declaration.link_name = program_.names.intern(quoted.substr(1, quoted.size() - 2));
}

void Parser::parse_fn_head(Declaration& declaration) {
  advance();
  declaration.kind = DeclarationKind::function;
  parse_declared_name(declaration, "a function's name");
  declaration.type_parameters = parse_type_parameters();
  parse_parameters(declaration, true);
  declaration.type = accept(Token::arrow) ? parse_type() : Type::void_;
}

void Parser::parse_parameters(Declaration& declaration, bool names_first) {
  const Span opening = token_.span;
  expect(Token::left_paren);
  if (at(Token::void_) && peek().kind == Token::right_paren)
    complain(advance().span, "a function with no parameters is written with '()'");
  NodeList parameters;
  if (!at(Token::right_paren)) {
    do {
      declaration.is_variadic = declaration.is_extern && accept(Token::ellipsis);
      if (declaration.is_variadic) break;
      parameters.append(program_.nodes, parse_typed_name(names_first, "a parameter's name"));
    } while (accept(Token::comma));
  }
  expect_closing(Token::right_paren, opening);
  declaration.members = parameters.first;
}

// `name: T` or `T name`.
NodeId Parser::parse_typed_name(bool name_first, std::string_view what) {
  if (!name_first) {
    const Type type = parse_type();
    const NodeId id = make_declaration(expect_name(what), type);
    if (at(Token::left_bracket))
      fail(token_.span, "an array's brackets belong to its type").hint("write '{}[] {}'", {type, node(id).name});
    return id;
  }
  if (starts_type(token_) && peek().kind != Token::colon)
    expected(what).hint("here the name comes first: 'name: type'");
  const Lexeme name = expect_name(what);
  if (!accept(Token::colon)) missing(Token::colon).hint("'{}' needs a type, as in '{}: int'", {name.name, name.name});
  return make_declaration(name, parse_type());
}

void Parser::parse_function_rest(Declaration& declaration) {
  NodeList contracts;
  parse_annotations(contracts, Token::requires_, Token::ensures);
  declaration.contracts = contracts.first;
  const bool may_have_body = declaration.kind == DeclarationKind::function && !declaration.is_extern;
  if (!may_have_body || at(Token::semicolon)) {
    expect(Token::semicolon);
    if (at(Token::left_brace))
      fail({Location(index_of(previous_end_) - 1), previous_end_}, "remove this ';' before the function's body");
    return;
  }
  if (!at(Token::left_brace)) {
    if (starts_line() && (at(Token::end) || starts_unindented_line()))
      missing(Token::semicolon);
    else
      expected("'{' or ';'");
    return;
  }
  if (unit_.is_header) complain(declaration.span, "a header file cannot define a function");
  declaration.has_body = true;
  declaration.body = parse_block();
}

}  // namespace c0n::frontend
