// C0's strings and arrays as the runtime handles them. Each is one pointer, passed as compiled code passes it.
#pragma once

#include "runtime/abi.h"

namespace c0n::runtime {

inline int32_t length_of(const void* elements) {
  return elements == nullptr
             ? 0
             : *reinterpret_cast<const int32_t*>(static_cast<const char*>(elements) + abi::length_offset);
}

// Eight bytes, the first in the lowest bits.
inline uint64_t word_at(const char* bytes) {
  uint64_t word;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word;
}
constexpr uint64_t in_each_byte(uint8_t byte) { return byte * uint64_t{0x0101010101010101}; }

// A word may be read at any of its bytes, the NUL included: neither the heap nor the constants end with a string.
struct String {
  const char* bytes;  // null is the empty string

  size_t size() const { return length_of(bytes); }
  const char* c_str() const { return bytes == nullptr ? "" : bytes; }
};

// Room for `size` characters, already with its length and NUL.
char* allocate_string(size_t size);
String make_string(const char* bytes, size_t size);

extern "C" void* c0n_alloc_array(int32_t count, uint64_t element_size, abi::Contents contents);

// An integer in decimal, in a buffer of its own.
class Decimal {
public:
  explicit Decimal(int64_t value) {
    uint64_t magnitude = value < 0 ? -static_cast<uint64_t>(value) : value;
    unsigned first = capacity;
    do buffer_[--first] = static_cast<char>('0' + magnitude % 10);
    while ((magnitude /= 10) != 0);
    if (value < 0) buffer_[--first] = '-';
    first_ = first;
  }
  const char* bytes() const { return buffer_ + first_; }
  size_t size() const { return capacity - first_; }

private:
  static constexpr unsigned capacity = 20;
  char buffer_[capacity];
  unsigned first_;
};

// A function value that captures nothing, whose code therefore takes C's calls.
template <class Signature>
struct PlainFunction {
  Signature* code;
};

}  // namespace c0n::runtime
