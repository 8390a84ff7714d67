// The parts of <string> and of format that work on many bytes at once.
#include "runtime/arithmetic.h"
#include "runtime/failure/report.h"

namespace c0n::runtime {
namespace {

// Every string of one character, so that making one allocates nothing.
struct OneCharacterStrings {
  struct Entry {
    int32_t length;
    char bytes[4];
  };
  constexpr OneCharacterStrings() {
    for (int code = 1; code < 256; ++code) entries[code] = {1, {static_cast<char>(code)}};
  }
  Entry entries[256 + 1] = {};  // a word can be read at the last string too
};
constexpr OneCharacterStrings one_character_strings;

// Most strings are so short that a call of memcpy would cost more than the copy.
[[gnu::always_inline]] inline void copy_bytes(char* to, const char* from, size_t size) {
  if (size > 16) {
    memcpy(to, from, size);
  } else if (size >= 8) {
    __builtin_memcpy(to, from, 8);
    __builtin_memcpy(to + size - 8, from + size - 8, 8);
  } else if (size >= 4) {
    __builtin_memcpy(to, from, 4);
    __builtin_memcpy(to + size - 4, from + size - 4, 4);
  } else if (size != 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

// Up to here a call of memcmp would cost more than the comparison.
constexpr size_t longest_short_string = 32;

// Of eight characters at once. Each sum reaches a byte's top bit if the character is at least the one named.
uint64_t lower_case(uint64_t word) {
  uint64_t ascii = word & in_each_byte(0x7F);
  uint64_t capitals = (ascii + in_each_byte(0x80 - 'A')) & ~(ascii + in_each_byte(0x80 - ('Z' + 1))) & ~word;
  return word | (capitals & in_each_byte(0x80)) >> 2;
}

template <class Value>
String format_value(String conversion, Value value) {
  probe_stack();
  char text[64];
  int size = snprintf(text, sizeof text, conversion.c_str(), value);
  if (size < 0) fail(Signal::segmentation, "the text for ", conversion, " is too long");
  if (static_cast<size_t>(size) < sizeof text) return make_string(text, strnlen(text, size));
  char* bytes = allocate_string(size);
  snprintf(bytes, size + size_t{1}, conversion.c_str(), value);
  size_t visible = strnlen(bytes, size);  // a NUL from %c ends the string
  return visible == static_cast<size_t>(size) ? String{bytes} : make_string(bytes, visible);
}

}  // namespace

String make_string(const char* bytes, size_t size) {
  if (size == 0) return {};
  if (size == 1) return {one_character_strings.entries[static_cast<uint8_t>(*bytes)].bytes};
  char* copy = allocate_string(size);
  copy_bytes(copy, bytes, size);
  return {copy};
}

extern "C" {

String c0n_string_from_c(const char* text) { return text == nullptr ? String{} : make_string(text, strlen(text)); }

String c0n_string_from_char(int32_t character) { return {one_character_strings.entries[character & 0xFF].bytes}; }

String c0n_string_from_int(int32_t value) {
  Decimal digits(value);
  return make_string(digits.bytes(), digits.size());
}

String c0n_string_join(String left, String right) {
  size_t left_size = left.size();
  size_t right_size = right.size();
  if (left_size == 0) return right;
  if (right_size == 0) return left;
  char* joined = allocate_string(left_size + right_size);
  copy_bytes(joined, left.bytes, left_size);
  copy_bytes(joined + left_size, right.bytes, right_size);
  return {joined};
}

String c0n_string_sub(String text, int32_t start, int32_t end) {
  int32_t length = length_of(text.bytes);
  if (start < 0 || start > end || end > length)
    fail(Signal::abort, "string_sub cannot take the part from ", start, " to ", end, " of a string of length ", length);
  return end - start == length ? text : make_string(text.c_str() + start, end - start);
}

int32_t c0n_string_compare(String left, String right) {
  // With the shorter one's NUL included, a prefix comes first.
  if (left.bytes == nullptr || right.bytes == nullptr) return (left.size() != 0) - (right.size() != 0);
  size_t size = smaller(left.size(), right.size()) + 1;
  for (size_t at = 0; at < longest_short_string; at += 8) {
    uint64_t a = __builtin_bswap64(word_at(left.bytes + at));
    uint64_t b = __builtin_bswap64(word_at(right.bytes + at));
    size_t beyond = 8 * (8 - smaller(size - at, 8));
    a >>= beyond;
    b >>= beyond;
    if (a != b || size - at <= 8) return (a > b) - (a < b);
  }
  int order = memcmp(left.bytes, right.bytes, size);
  return (order > 0) - (order < 0);
}

String c0n_string_to_lower(String text) {
  size_t size = text.size();
  char* lower = allocate_string(size);
  for (size_t at = 0; at < size; at += 8) {
    if (size >= 8) at = smaller(at, size - 8);
    uint64_t word = lower_case(word_at(text.bytes + at));
    copy_bytes(lower + at, reinterpret_cast<const char*>(&word), smaller(size, 8));
  }
  return {lower};
}

char* c0n_string_to_array(String text) {
  size_t size = text.size();
  auto* array =
      static_cast<char*>(c0n_alloc_array(static_cast<int32_t>(smaller(size + 1, INT32_MAX)), 1, abi::Contents::plain));
  copy_bytes(array, text.bytes, size);
  return array;
}

String c0n_string_from_array(const char* array) {
  size_t length = length_of(array);
  size_t size = length == 0 ? 0 : strnlen(array, length);
  if (size == length) fail(Signal::segmentation, "string_from_chararray found no '\\0' in an array of length ", length);
  return make_string(array, size);
}

[[noreturn]] void c0n_fail_string_index(String text, int32_t index) {
  fail(Signal::abort, "index ", index, " is out of bounds for a string of length ", text.size());
}

// For the libraries' complaints that quote one number.
[[noreturn]] void c0n_abort_with_number(String before, int32_t number, String after) {
  fail(Signal::abort, before, number, after);
}

String c0n_format_int(String conversion, int32_t value) { return format_value(conversion, value); }

String c0n_format_printed_char(String conversion, int32_t character) {
  if (character != 0) return format_value(conversion, character);
  String shape = format_value(conversion, int32_t{'.'});
  char* bytes = allocate_string(shape.size());
  for (size_t at = 0; at < static_cast<size_t>(shape.size()); ++at)
    bytes[at] = shape.bytes[at] == '.' ? '\0' : shape.bytes[at];
  return {bytes};
}

String c0n_format_long(String conversion, int64_t value) { return format_value(conversion, value); }
String c0n_format_double(String conversion, double value) {
  // Processors differ in the sign that they give a NaN, and programs must not.
  return format_value(conversion, value == value ? value : __builtin_nan(""));
}
String c0n_format_string(String conversion, String value) { return format_value(conversion, value.c_str()); }
}

}  // namespace c0n::runtime
