#include "ir/text/scanner.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace c0n::ir {

char Scanner::peek() {
  at_ = std::min(text_.find_first_not_of(" \t\r", at_), text_.size());
  return error_ || at_ == text_.size() || text_[at_] == ';' ? '\n' : text_[at_];
}

bool Scanner::at_line_end() { return peek() == '\n'; }

void Scanner::skip_line() { at_ = std::min(text_.find('\n', at_), text_.size()); }

bool Scanner::next_line() {
  while (at_line_end()) {
    skip_line();
    if (error_ || at_ == text_.size()) return false;
    ++at_;
  }
  return true;
}

bool Scanner::accept(std::string_view punctuation) {
  if (at_line_end() || !text_.substr(at_).starts_with(punctuation)) return false;
  at_ += punctuation.size();
  return true;
}

void Scanner::expect(std::string_view punctuation) {
  if (accept(punctuation)) return;
  token_start_ = at_;
  fail("expected '" + std::string(punctuation) + "'");
}

std::string_view Scanner::word() {
  auto is_part = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.' || c == '+' || c == '-'; };
  peek();
  token_start_ = at_;
  while (at_ < text_.size() && is_part(text_[at_])) ++at_;
  if (at_ == token_start_) fail("expected a name or a number");
  return text_.substr(token_start_, at_ - token_start_);
}

bool Scanner::accept_word(std::string_view wanted) {
  if (at_line_end() || peek() != wanted[0]) return false;
  if (word() == wanted) return true;
  at_ = token_start_;
  return false;
}

int64_t Scanner::integer(int64_t least, int64_t most) {
  std::string_view digits = word();
  int64_t number = 0;
  auto [end, fault] = std::from_chars(digits.begin(), digits.end(), number);
  if (fault == std::errc() && end == digits.end() && least <= number && number <= most) return number;
  fail("expected a number from " + std::to_string(least) + " to " + std::to_string(most));
  return least;
}

std::string Scanner::quoted() {
  expect("\"");
  std::string result;
  while (!error_ && at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\n') {
    unsigned char byte = text_[at_++];
    if (byte == '\\') {
      std::string_view digits = text_.substr(at_, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) fail("expected two hex digits");
      at_ += digits.size();
    }
    result += char(byte);
  }
  expect("\"");
  return result;
}

uint32_t Scanner::one_of(std::span<const std::string_view> choices, std::string_view word) {
  auto found = std::ranges::find(choices, word);
  if (found != choices.end()) return uint32_t(found - choices.begin());
  fail("unknown word '" + std::string(word) + "'");
  return 0;
}

void Scanner::fail(std::string message) {
  if (!error_) error_ = {uint32_t(token_start_), std::move(message)};
}

}  // namespace c0n::ir
