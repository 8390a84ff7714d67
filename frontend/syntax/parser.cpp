// The parser's view of the tokens, its general errors, and recovery from them.
#include "frontend/syntax/parser.h"

#include <cstdio>

namespace c0n::frontend {
namespace {

// Characters that word processors and PDF viewers put in place of plain ones.
struct LookAlike {
  std::string_view character;
  std::string_view description;
  std::string_view replacement;
};

constexpr LookAlike look_alikes[] = {
    {"\u201C", "a curly quote", "a straight double quote (\")"},
    {"\u201D", "a curly quote", "a straight double quote (\")"},
    {"\u2018", "a curly quote", "a straight single quote (')"},
    {"\u2019", "a curly quote", "a straight single quote (')"},
    {"\u2013", "a dash", "a minus sign (-)"},
    {"\u2014", "a dash", "a minus sign (-)"},
    {"\u2212", "a typeset minus sign", "a plain minus sign (-)"},
    {"\u2217", "a typeset asterisk", "a plain asterisk (*)"},
    {"\u00D7", "a multiplication sign", "an asterisk (*)"},
    {"\u2264", "a typeset comparison", "<="},
    {"\u2265", "a typeset comparison", ">="},
    {"\u2260", "a typeset comparison", "!="},
    {"\u00A0", "a no-break space", "a plain space"},
    {"\u200B", "an invisible space", "nothing"},
    {"\uFEFF", "an invisible byte-order mark", "nothing"},
};

// Habits from other languages, known by the token before the place where parsing stops, or by the token there.
struct Slip {
  std::string_view before;
  std::string_view found;
  std::string_view hint;
};

constexpr Slip slips[] = {
    {"", "and", "write '&&'"},
    {"", "or", "write '||'"},
    {"not", "", "write '!'"},
    {"<", ">", "write '!='"},
    {"==", "=", "write '=='"},
    {"new", "", "use 'alloc(T)' for one value, or 'alloc_array(T, n)' for an array"},
    {"if", "", "put the condition in parentheses"},
    {"while", "", "put the condition in parentheses"},
    {"assert", "", "put the condition in parentheses"},
    {"alloc_array(", "", "the type comes first: 'alloc_array(int, n)'"},
};

void explain_slip(std::string_view before, std::string_view found, Report report) {
  for (const Slip& slip : slips) {
    if (!before.ends_with(slip.before) || (!slip.found.empty() && found != slip.found)) continue;
    const std::string_view rest = before.substr(0, before.size() - slip.before.size());
    const bool is_part_of_name = slip.found.empty() && !rest.empty() && is_word_byte(rest.back());
    if (!is_part_of_name) report.hint(slip.hint);
  }
}

}  // namespace

Parser::Parser(Program& program, View view, Location start, Type type_arguments)
    : program_(program),
      types_(program.types),
      view_(view),
      unit_(program[view.unit]),
      lexer_(program.sources, unit_.file, start, unit_.standard, program.names),
      previous_end_(start),
      type_arguments_(type_arguments) {
  // The libraries' contracts are known to be well formed, so they matter only when they run.
  if (unit_.realm == library_realm && !program.options.check_contracts) lexer_.treat_annotations_as_comments();
  token_ = lexer_.next();
}

void Parser::expect_closing(Token kind, Span opening) {
  if (accept(kind)) return;
  const Report report = missing(kind);
  if (report && lexer_.text(since(opening.begin)).contains('\n')) report.note(opening, "to match this");
}

Lexeme Parser::expect_name(std::string_view what) {
  if (at(Token::name)) return advance();
  const Lexeme found = token_;
  const Report report = expected(what);
  if (report && is_keyword(found.kind)) {
    report.hint("'{}' is a reserved word; choose another name", {found.kind});
    misused_keyword_ = found.kind;
  }
  return token_;
}

bool Parser::starts_line() const {
  return !stalled() && lexer_.text({previous_end_, token_.span.begin}).contains('\n');
}

Report Parser::complain(Span span, std::string_view pattern, Arguments arguments) {
  const bool repeats = misused_keyword_ != Token::none && (at(misused_keyword_) || previous_kind_ == misused_keyword_);
  return stalled() || repeats ? Report() : program_.error(span, pattern, arguments);
}

Report Parser::fail(Span span, std::string_view pattern, Arguments arguments) {
  const Report report = complain(span, pattern, arguments);
  stall();
  return report;
}

void Parser::stall() {
  if (stalled()) return;
  ++syntax_errors_;
  stalled_at_ = token_;
  token_ = {Token::stop, Name::none, token_.span};
}

void Parser::resume() {
  if (stalled()) token_ = stalled_at_;
}

Report Parser::expected(std::string_view what) {
  if (stalled() || fail_on_bad_token()) return {};
  const Lexeme found = token_;
  if (found.kind == Token::end || found.kind == Token::annotation_end)
    return fail({previous_end_, previous_end_ + 1}, "expected {} before {}", {what, found.kind});
  if (found.kind == Token::annotation_begin) return fail(found.span, "expected {}, found an annotation", {what});
  if (at_word("as") && starts_type(peek())) {
    require(Standard::c0n, found.span, "'as'");
    stall();
    return {};
  }
  const Report report = fail(found.span, "expected {}, found '{}'", {what, lexer_.text(found.span)});
  explain_slip(lexer_.text({program_.sources.start(unit_.file), previous_end_}), lexer_.text(found.span), report);
  return report;
}

Report Parser::missing(Token kind) {
  if (stalled() || fail_on_bad_token()) return {};
  const Span gap{previous_end_, previous_end_ + 1};
  const bool line_has_ended = starts_line() || at(Token::right_brace) || at(Token::annotation_end);
  // A forgotten semicolon is best mended by going on as if it were there.
  if (kind == Token::semicolon && line_has_ended) return complain(gap, "expected ';' here");
  if (starts_line()) return fail(gap, "expected '{}' here", {kind});
  return expected(fill("'{}'", {spelling(kind)}));
}

bool Parser::fail_on_bad_token() {
  const Span span = token_.span;
  switch (token_.kind) {
    case Token::stray: fail_on_stray(); return true;
    case Token::nested_annotation: fail(span, "an annotation cannot start inside another"); return true;
    case Token::unclosed_comment:
      is_abandoning_ = true;
      fail({span.begin, span.begin + 2}, "this comment is never closed")
          .hint("comments nest, so each '/*' needs a '*/' of its own");
      return true;
    case Token::unclosed_literal:
      fail(span, "this {} has no closing quote on its line", {lexer_.text(span)[0] == '"' ? "string" : "character"});
      return true;
    case Token::directive: {
      const Report report = fail(span, "a directive can stand only between top-level declarations");
      if (lexer_.text(span).starts_with("# ")) report.hint("a comment starts with '//'");
      return true;
    }
    default: return false;
  }
}

void Parser::fail_on_stray() {
  const Span span = token_.span;
  const std::string_view text = lexer_.text(span);
  for (const LookAlike& entry : look_alikes) {
    if (entry.character != text) continue;
    fail(span, "this is {}, which is not part of the language", {entry.description})
        .hint("it was probably pasted from a document; replace it with {}", {entry.replacement});
    return;
  }
  const auto first = static_cast<unsigned char>(text[0]);
  if (first == '\\') {
    fail(span, "unknown word '{}'", {text}).hint("the backslash words are \\result, \\length and \\hastag");
  } else if (first == '@') {
    fail(span, "'@' outside an annotation").hint("an annotation starts with '//@' or '/*@', with no space between");
  } else if (first > ' ' && first < 0x7F) {
    fail(span, "unexpected character '{}'", {text});
  } else if (text.size() > 1 && first >= 0xC2) {
    fail(span, "unexpected character '{}'", {text}).hint("only comments and strings may hold more than ASCII");
  } else {
    char code[8];
    std::snprintf(code, sizeof code, "0x%02X", first);
    fail(span, "unexpected byte {}", {code}).hint("only comments and strings may hold more than printable ASCII");
  }
}

void Parser::give_up_on_nesting() {
  is_abandoning_ = true;
  fail(token_.span, "the program is nested too deeply here; the limit is {} levels", {max_nesting});
}

void Parser::require(Standard needed, Span span, std::string_view feature) {
  if (unit_.standard < needed && !stalled() && misused_keyword_ == Token::none)
    program_.report_feature(unit_, needed, span, feature);
}

// Stops at a line that follows the end of a statement, or before the `}` of the enclosing block.
void Parser::skip_statement() {
  resume();
  uint32_t depth = 0;
  while (!at(Token::end) && (depth > 0 || !at(Token::right_brace))) {
    const Token taken = advance().kind;
    if (taken == Token::left_brace) ++depth;
    if (taken == Token::right_brace) --depth;
    const bool ends = taken == Token::semicolon || taken == Token::right_brace || taken == Token::unclosed_literal ||
                      taken == Token::directive || taken == Token::annotation_end;
    if (depth == 0 && ends && starts_line() && !at(Token::else_) && !at(Token::annotation_end)) return;
  }
  if (at(Token::end)) stall();
}

// Stops at an unindented word that can start a declaration.
void Parser::skip_declaration() {
  resume();
  is_abandoning_ = false;
  program_.has_gaps = true;
  for (; !at(Token::end); advance()) {
    const bool can_start = starts_type(token_) || at(Token::typedef_) || at(Token::extern_) || at(Token::const_);
    if (can_start && starts_unindented_line()) return;
  }
}

}  // namespace c0n::frontend
