// The lexer relies on the NUL after each file's text, so that only the NUL case has to test for the end.
#include "frontend/syntax/lexer.h"

#include <cstring>

namespace c0n::frontend {

Lexer::Lexer(const Sources& sources, File file, Location start, Standard standard, Names& names)
    : names_(&names),
      text_(sources.text(file).data()),
      end_(text_ + sources.text(file).size()),
      start_(sources.start(file)),
      standard_(standard) {
  cursor_ = pointer_to(start);
}

inline Lexeme Lexer::word() {
  const char* begin = cursor_;
  const char* end = begin;
  uint64_t hash = 0;
  while (is_word_byte(*end)) hash = Names::mix(hash, *end++);
  cursor_ = end;
  const Name name = names_->intern({begin, end}, hash);
  const Token keyword = Names::keyword(name);
  const bool is_reserved = token_table[uint8_t(keyword)].standard <= standard_;
  return {is_reserved ? keyword : Token::name, name, {location_of(begin), location_of(end)}};
}

[[gnu::always_inline]] inline Token Lexer::symbol() {
  using enum Token;
  const char* at = cursor_;
  switch (*at) {
    case '\0':
      if (at != end_) return this->stray();
      if (annotation_ != Annotation::line) return end;
      [[fallthrough]];
    case '\n':
      if (annotation_ != Annotation::line) return take(none, 1);
      annotation_ = Annotation::none;
      return annotation_end;
    case '\t':
    case '\v':
    case '\f':
    case '\r': return take(none, 1);
    case '(': return take(left_paren, 1);
    case ')': return take(right_paren, 1);
    case '[': return take(left_bracket, 1);
    case ']': return take(right_bracket, 1);
    case '{': return take(left_brace, 1);
    case '}': return take(right_brace, 1);
    case ',': return take(comma, 1);
    case ';': return take(semicolon, 1);
    case ':': return take(colon, 1);
    case '?': return take(question, 1);
    case '~': return take(tilde, 1);
    case '.': return at[1] != '.' ? take(dot, 1) : at[2] != '.' ? take(dot_dot, 2) : take(ellipsis, 3);
    case '=': return at[1] == '=' ? take(equal, 2) : take(assign, 1);
    case '!': return at[1] == '=' ? take(not_equal, 2) : take(bang, 1);
    case '+': return at[1] == '+' ? take(increment, 2) : maybe_assigning(plus, 1);
    case '-': return at[1] == '>' ? take(arrow, 2) : at[1] == '-' ? take(decrement, 2) : maybe_assigning(minus, 1);
    case '*': return maybe_assigning(star, 1);
    case '%': return maybe_assigning(percent, 1);
    case '^': return maybe_assigning(caret, 1);
    case '&': return at[1] == '&' ? take(and_and, 2) : maybe_assigning(ampersand, 1);
    case '|': return at[1] == '|' ? take(or_or, 2) : maybe_assigning(bar, 1);
    case '<': return at[1] == '<' ? maybe_assigning(shift_left, 2) : at[1] == '=' ? take(less_equal, 2) : take(less, 1);
    case '>':
      return at[1] == '>' ? maybe_assigning(shift_right, 2) : at[1] == '=' ? take(greater_equal, 2) : take(greater, 1);
    case '/': return this->slash();
    case '@': return at_sign();
    case '"':
    case '\'': return quoted();
    case '#': return this->directive();
    case '\\': return backslash_word();
    default: return is_digit(*at) ? this->number() : this->stray();
  }
}

Lexeme Lexer::next() {
  while (true) {
    const char* begin = cursor_ + (*cursor_ == ' ');  // most gaps end here, with no branch to mispredict
    while (*begin == ' ' || (*begin == '\n' && annotation_ != Annotation::line)) ++begin;
    cursor_ = begin;
    if (is_word_byte(*begin) && !is_digit(*begin)) return word();
    const Token token = symbol();
    if (token != Token::none) return {token, Name::none, {location_of(begin), location_of(cursor_)}};
  }
}

Token Lexer::slash() {
  const bool is_line = cursor_[1] == '/';
  if (!is_line && cursor_[1] != '*') return maybe_assigning(Token::slash, 1);
  if (cursor_[2] == '@' && reads_annotations_) {
    if (annotation_ != Annotation::none) return take(Token::nested_annotation, 3);
    annotation_ = is_line ? Annotation::line : Annotation::block;
    return take(Token::annotation_begin, 3);
  }
  if (!is_line) return skip_comment() ? Token::none : Token::unclosed_comment;
  skip_line();
  return Token::none;
}

Token Lexer::at_sign() {
  if (annotation_ == Annotation::none) return stray();
  if (annotation_ == Annotation::line || cursor_[1] != '*' || cursor_[2] != '/') return take(Token::none, 1);
  annotation_ = Annotation::none;
  return take(Token::annotation_end, 3);
}

void Lexer::skip_line() {
  const void* newline = std::memchr(cursor_, '\n', end_ - cursor_);
  cursor_ = newline ? static_cast<const char*>(newline) : end_;
}

bool Lexer::skip_comment() {
  uint32_t depth = 0;
  while (cursor_ < end_ && (*cursor_ != '\n' || annotation_ != Annotation::line)) {
    if (cursor_[0] == '/' && cursor_[1] == '*') {
      cursor_ += 2;
      ++depth;
    } else if (cursor_[0] == '*' && cursor_[1] == '/') {
      cursor_ += 2;
      if (--depth == 0) return true;
    } else {
      ++cursor_;
    }
  }
  return false;
}

// Takes all that could belong to a number, so that `12ab` is one bad number.
Token Lexer::number() {
  const bool is_hexadecimal = cursor_[0] == '0' && (cursor_[1] | 0x20) == 'x';
  while (true) {
    while (is_word_byte(*cursor_)) ++cursor_;
    const bool is_exponent_sign = (*cursor_ == '+' || *cursor_ == '-') && (cursor_[-1] | 0x20) == 'e';
    if (is_hexadecimal || (*cursor_ != '.' && !is_exponent_sign) || !is_digit(cursor_[1])) return Token::number;
    ++cursor_;
  }
}

Token Lexer::quoted() {
  const char quote = *cursor_++;
  if (quote == '\'' && cursor_[0] == '\'' && cursor_[1] == '\'') return take(Token::character, 2);
  for (; cursor_ < end_ && *cursor_ != '\n'; ++cursor_) {
    if (*cursor_ == quote) return take(quote == '"' ? Token::text : Token::character, 1);
    if (*cursor_ == '\\' && cursor_ + 1 < end_ && cursor_[1] != '\n') ++cursor_;
  }
  return Token::unclosed_literal;
}

Token Lexer::directive() {
  while (true) {
    skip_line();
    const bool continues = cursor_[-1] == '\\' || (cursor_[-1] == '\r' && cursor_[-2] == '\\');
    if (cursor_ == end_ || !continues) return Token::directive;
    ++cursor_;
  }
}

Token Lexer::backslash_word() {
  const char* begin = cursor_++;
  while (is_word_byte(*cursor_)) ++cursor_;
  for (const Token token : {Token::result, Token::length, Token::hastag})
    if (std::string_view(begin, cursor_) == spelling(token)) return token;
  return Token::stray;
}

// One whole character, if the text is UTF-8.
Token Lexer::stray() {
  ++cursor_;
  while ((*cursor_ & 0xC0) == 0x80) ++cursor_;
  return Token::stray;
}

void Lexer::skip_block() {
  for (uint32_t depth = 1; depth > 0;) {
    cursor_ += std::strcspn(cursor_, "{}\"'/");
    if (cursor_ == end_) return;
    const Token token = symbol();
    if (token == Token::left_brace) ++depth;
    if (token == Token::right_brace) --depth;
    annotation_ = Annotation::none;
  }
}

}  // namespace c0n::frontend
