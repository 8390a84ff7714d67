#include "runtime/failure/message.h"

#include "runtime/platform/system.h"

namespace c0n::runtime {

void write_to_standard_error(const char* bytes, size_t size) {
  constexpr int interrupted = 4;  // EINTR
  while (size != 0) {
    long written = write(2, bytes, size);
    if (written < 0 && last_error() == interrupted) continue;
    if (written <= 0) return;
    bytes += written;
    size -= written;
  }
}

[[gnu::cold, gnu::noinline]] Message& Message::operator<<(const char* text) {
  append(text, strlen(text));
  return *this;
}

[[gnu::cold, gnu::noinline]] Message& Message::operator<<(int64_t number) {
  Decimal digits(number);
  append(digits.bytes(), digits.size());
  return *this;
}

[[gnu::cold, gnu::noinline]] void Message::flush() {
  write_to_standard_error(buffer_, size_);
  size_ = 0;
}

void Message::append(const char* bytes, size_t size) {
  for (size_t index = 0; index < size; ++index) {
    if (size_ == sizeof buffer_) flush();
    buffer_[size_++] = bytes[index];
  }
}

}  // namespace c0n::runtime
