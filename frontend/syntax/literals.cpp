// Decodes numbers, characters and strings.
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "frontend/syntax/parser.h"

namespace c0n::frontend {
namespace {

bool is_blank(std::string_view text) { return text.find_first_not_of(" \t\n\v\f\r") == std::string_view::npos; }

}  // namespace

NodeId Parser::make_integer(Type type, int32_t number, Span span) {
  const NodeId id = program_.add_node(NodeKind::integer, span);
  node(id).type = type;
  node(id).number = number;
  return id;
}

NodeId Parser::make_wide(Type type, int64_t bits, Span span) {
  const NodeId id = program_.add_node(NodeKind::wide, span);
  node(id).type = type;
  node(id).literal = program_.add_wide(bits);
  return id;
}

NodeId Parser::parse_number() {
  const Span span = token_.span;
  const std::string_view text = lexer_.text(span);
  const bool is_hexadecimal = text.size() > 1 && text[0] == '0' && (text[1] | 0x20) == 'x';
  const bool is_long = text.back() == 'L';
  const std::string_view digits = text.substr(0, text.size() - is_long).substr(is_hexadecimal ? 2 : 0);
  uint64_t value = 0;
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), value, is_hexadecimal ? 16 : 10);
  if (end != digits.end() && !is_hexadecimal && (*end == '.' || (*end | 0x20) == 'e')) return parse_double();

  advance();
  // The largest decimal is the magnitude of the smallest number, so that a minus can stand before it.
  const uint64_t all_ones = is_long ? UINT64_MAX : UINT32_MAX;
  const uint64_t largest = is_hexadecimal ? all_ones : all_ones / 2 + 1;
  if (end != digits.end() || digits.empty()) {
    complain(span, "'{}' is not a number", {text});
  } else if (!is_hexadecimal && digits.size() > 1 && digits[0] == '0') {
    complain(span, "a decimal number cannot start with 0").hint("leave the zero out; there are no octal numbers");
  } else if (problem != std::errc() || value > largest) {
    const Report report = complain(span, "{} does not fit in {}", {text, is_long ? "a 'long'" : "an 'int'"});
    if (!is_long && is_c0n()) report.hint("a 'long' is written with an L: '{}L'", {text});
    if (!is_long && !is_c0n()) report.hint("an 'int' has 32 bits, and runs from -2147483648 to 2147483647");
  } else if (is_long) {
    require(Standard::c0n, span, "'long'");
    return is_c0n() ? make_wide(Type::long_, int64_t(value), span) : make(NodeKind::invalid, span.begin);
  } else {
    return make_integer(Type::int_, int32_t(value), span);
  }
  return make(NodeKind::invalid, span.begin);
}

NodeId Parser::parse_double() {
  const Span span = advance().span;
  const std::string text(lexer_.text(span));
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0') {
    complain(span, "'{}' is not a number", {text});
  } else if (!is_c0n()) {
    require(Standard::c0n, span, "'double'");
  } else if (std::isinf(value)) {
    complain(span, "{} does not fit in a 'double'", {text});
  } else {
    return make_wide(Type::double_, std::bit_cast<int64_t>(value), span);
  }
  return make(NodeKind::invalid, span.begin);
}

char Parser::decode_escape(Location backslash, bool in_string) {
  constexpr std::string_view letters = "ntvbrfa\\'\"";
  constexpr std::string_view meanings = "\n\t\v\b\r\f\a\\'\"";
  const char letter = lexer_.pointer_to(backslash)[1];
  if (const size_t position = letters.find(letter); position != std::string_view::npos) return meanings[position];
  const Span span{backslash, backslash + 2};
  if (letter != '0')
    complain(span, "unknown escape sequence").hint("the escapes are \\n \\t \\v \\b \\r \\f \\a \\\\ \\' and \\\"");
  else if (in_string)
    complain(span, "a string cannot hold '\\0'");
  return '\0';
}

NodeId Parser::parse_character() {
  const Span span = advance().span;
  const std::string_view text = lexer_.text(span);
  const std::string_view inside = text.substr(1, text.size() - 2);
  if (inside.size() == 2 && inside[0] == '\\')
    return make_integer(Type::char_, decode_escape(span.begin + 1, false), span);
  if (inside.size() == 1 && inside[0] >= ' ' && inside[0] <= '~') return make_integer(Type::char_, inside[0], span);
  const Report report = complain(span, "a character literal holds exactly one printable ASCII character or escape");
  if (inside.size() != 1) report.hint("a string is written in double quotes: \"{}\"", {inside});
  return make(NodeKind::invalid, span.begin);
}

NodeId Parser::parse_string() {
  const Location begin = token_.span.begin;
  std::string value;
  do {
    const Span span = advance().span;
    const std::string_view text = lexer_.text(span);
    for (uint32_t offset = 1; offset + 1 < text.size(); ++offset)
      value += text[offset] == '\\' ? decode_escape(span.begin + offset++, true) : text[offset];
  } while (at(Token::text) && is_blank(lexer_.text({previous_end_, token_.span.begin})));
  const NodeId id = make(NodeKind::string, begin);
  node(id).type = Type::string;
  node(id).literal = program_.add_string(std::string_view(value).substr(0, value.find('\0')));
  return id;
}

}  // namespace c0n::frontend
