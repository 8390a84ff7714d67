// The tokens of the IR's text, one line at a time. After the first error every line seems to have ended.
#pragma once

#include <span>

#include "ir/text/parser.h"

namespace c0n::ir {

class Scanner {
public:
  explicit Scanner(std::string_view text) : text_(text) {}

  // Skips to the next line that holds a token. False at the end of the text.
  bool next_line();
  void skip_line();
  bool at_line_end();
  void rewind() { at_ = 0; }

  char peek();
  bool accept(std::string_view punctuation);
  void expect(std::string_view punctuation);
  // A run of letters, digits and `_ . + -`, which covers numbers too.
  std::string_view word();
  bool accept_word(std::string_view wanted);
  int64_t integer(int64_t least, int64_t most);
  std::string quoted();
  // The position of a word in the list.
  uint32_t one_of(std::span<const std::string_view> choices, std::string_view word);

  void fail(std::string message);
  const std::optional<ParseError>& error() const { return error_; }

private:
  std::string_view text_;
  size_t at_ = 0;
  size_t token_start_ = 0;
  std::optional<ParseError> error_;
};

}  // namespace c0n::ir
