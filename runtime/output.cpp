#include "runtime/output.h"

#include "runtime/failure/report.h"
#include "runtime/heap/heap.h"

namespace c0n::runtime {
namespace {

[[noreturn]] void fail_to_print() { give_up("cannot write to standard output: ", strerror(last_error())); }

// Most prints are a few bytes for a buffer that has room.
[[gnu::always_inline]] inline char* claim_output(size_t size) {
  if (current_thread().hooks.divert_output != nullptr || has_own_threads) return nullptr;
  BufferRest* room = room_for_output(standard_output());
  if (room == nullptr || room->size() <= static_cast<ptrdiff_t>(size)) return nullptr;
  room->next += size;
  return room->next - size;
}

[[gnu::always_inline]] inline void print_output(const char* bytes, size_t size) {
  if (char* space = claim_output(size))
    __builtin_memcpy(space, bytes, size);
  else if (size != 0)
    print_bytes(Stream::output, bytes, size);
}

void print_line(Stream stream, String text) {
  size_t size = text.size();
  char short_line[256];
  char* line = size < sizeof short_line ? short_line : static_cast<char*>(allocate(size + 1, false));
  memcpy(line, text.c_str(), size);
  line[size] = '\n';
  print_bytes(stream, line, size + 1);
}

}  // namespace

void write_through(Stream stream, const char* bytes, size_t size) {
  if (stream == Stream::output && size != 0) {
    if (fwrite(bytes, 1, size, standard_output()) != size) fail_to_print();
    return;
  }
  if (fflush(standard_output()) != 0) fail_to_print();
  write_to_standard_error(bytes, size);
}

void print_bytes(Stream stream, const char* bytes, size_t size) {
  probe_stack();
  auto* divert = current_thread().hooks.divert_output;
  if (divert != nullptr)
    divert(stream, bytes, size);
  else
    write_through(stream, bytes, size);
}

void finish_output() {
  if (fflush(standard_output()) != 0) fail_to_print();
}

extern "C" {

void c0n_print(String text) { print_output(text.c_str(), text.size()); }

void c0n_print_line(String text) {
  size_t size = text.size();
  char* space = claim_output(size + 1);
  if (space == nullptr) return print_line(Stream::output, text);
  space[size] = '\n';
  memcpy(space, text.c_str(), size);
}

void c0n_print_int(int32_t value) {
  Decimal digits(value);
  print_output(digits.bytes(), digits.size());
}

void c0n_print_char(int32_t character) {
  char byte = static_cast<char>(character);
  print_output(&byte, 1);
}

void c0n_flush() { print_bytes(Stream::output, "", 0); }
void c0n_eprint(String text) { print_bytes(Stream::error, text.c_str(), text.size()); }
void c0n_eprint_line(String text) { print_line(Stream::error, text); }
}

}  // namespace c0n::runtime
