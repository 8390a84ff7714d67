// Splits text into tokens, one at a time. It reports nothing and decodes nothing: mistakes become tokens of their own,
// and literals are left to the parser. So a copy of a lexer can look ahead freely.
#pragma once

#include "frontend/tree/names.h"
#include "support/sources.h"

namespace c0n::frontend {

struct Lexeme {
  Token kind = Token::none;
  Name name = Name::none;  // of a name or a keyword
  Span span;
};

class Lexer {
public:
  Lexer(const Sources& sources, File file, Location start, Standard standard, Names& names);

  Lexeme next();
  // Moves past the `}` that matches the `{` just read, much faster than by reading tokens.
  void skip_block();
  void treat_annotations_as_comments() { reads_annotations_ = false; }
  void leave_annotation() { annotation_ = Annotation::none; }
  // Goes back to a place within the last token, to split `>>` and its like.
  void restart_at(Location location) { cursor_ = pointer_to(location); }

  const char* pointer_to(Location location) const { return text_ + (index_of(location) - index_of(start_)); }
  std::string_view text(Span span) const { return {pointer_to(span.begin), pointer_to(span.end)}; }

private:
  enum class Annotation : uint8_t { none, line, block };

  Location location_of(const char* pointer) const { return start_ + uint32_t(pointer - text_); }
  Lexeme word();
  // These give Token::none after skipping something blank.
  Token symbol();
  Token slash();
  Token at_sign();
  Token number();
  Token quoted();
  Token directive();
  Token backslash_word();
  Token stray();
  Token take(Token token, int length) {
    cursor_ += length;
    return token;
  }
  Token maybe_assigning(Token op, int length) {
    return cursor_[length] == '=' ? take(with_assignment(op), length + 1) : take(op, length);
  }
  void skip_line();
  bool skip_comment();

  Names* names_;
  const char* text_;
  const char* cursor_;
  const char* end_;
  Location start_;
  Standard standard_;
  Annotation annotation_ = Annotation::none;
  bool reads_annotations_ = true;
};

}  // namespace c0n::frontend
