// The kinds of token. The tree uses them for its operators too.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "frontend/frontend.h"

namespace c0n::frontend {

enum class Token : uint8_t {
#define TOKEN(name, spelling) name,
#define KEYWORD(name, spelling, standard) name,
#include "frontend/tree/tokens.def"
};

struct TokenInfo {
  std::string_view spelling;
  Standard standard;
};

inline constexpr TokenInfo token_table[] = {
#define TOKEN(name, spelling) {spelling, Standard::c0},
#define KEYWORD(name, spelling, standard) {spelling, Standard::standard},
#include "frontend/tree/tokens.def"
};

constexpr Token first_keyword = Token::int_;
constexpr uint32_t keyword_count = std::size(token_table) - uint32_t(first_keyword);

constexpr std::string_view spelling(Token token) { return token_table[uint8_t(token)].spelling; }
constexpr bool is_keyword(Token token) { return token >= first_keyword; }
constexpr bool is_comparison(Token token) { return token >= Token::equal && token <= Token::greater_equal; }
constexpr bool is_equality(Token token) { return token == Token::equal || token == Token::not_equal; }
constexpr bool is_shift(Token token) { return token == Token::shift_left || token == Token::shift_right; }

constexpr bool is_compound_assignment(Token token) {
  return token >= Token::plus && token <= Token::shift_right_assign && (uint8_t(token) - uint8_t(Token::plus)) % 2 == 1;
}
constexpr Token with_assignment(Token op) { return Token(uint8_t(op) + 1); }
constexpr Token without_assignment(Token op) { return Token(uint8_t(op) - 1); }

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

inline constexpr auto word_bytes = [] {
  std::array<bool, 256> table{};
  for (int byte = 0; byte < 128; ++byte)
    table[byte] = is_digit(char(byte)) || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
  return table;
}();

constexpr bool is_word_byte(char byte) { return word_bytes[static_cast<unsigned char>(byte)]; }

}  // namespace c0n::frontend
