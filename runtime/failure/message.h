// Text for standard error, written with no allocation and no lock, so that it works whatever has gone wrong.
#pragma once

#include "runtime/platform/libc.h"
#include "runtime/values.h"

namespace c0n::runtime {

void write_to_standard_error(const char* bytes, size_t size);

class Message {
public:
  Message() = default;
  Message(const Message&) = delete;
  ~Message() { flush(); }

  Message& operator<<(const char* text);
  Message& operator<<(String text) { return *this << text.c_str(); }
  Message& operator<<(int64_t number);
  void flush();

private:
  void append(const char* bytes, size_t size);

  char buffer_[2048];
  size_t size_ = 0;
};

}  // namespace c0n::runtime
