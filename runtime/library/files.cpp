// Standard input, <file> and <system>, over C's streams.
#include "runtime/failure/report.h"

namespace c0n::runtime {
namespace {

BufferRest* own_input(CFile* file) { return is_multithreaded ? nullptr : unread_input(file); }

// Most lines lie whole in the stream's buffer, and hold no control character but tabs.
bool take_plain_line(BufferRest& input, String& line) {
  for (char* at = input.next; input.end - at > 8;) {
    uint64_t word = word_at(at);
    // A borrow may mark the bytes after a control character too, but only the first mark is used.
    uint64_t controls = (word - in_each_byte('\r' + 1)) & ~word & in_each_byte(0x80);
    if (controls == 0) {
      at += 8;
      continue;
    }
    char* end = at + __builtin_ctzll(controls) / 8;
    at = end + 1;
    if (*end == '\t') continue;
    if (*end != '\n' && (*end != '\r' || *at++ != '\n')) return false;
    line = make_string(input.next, end - input.next);
    input.next = at;
    return true;
  }
  return false;
}

// Reads through the next LF, and drops it and every CR and NUL.
String read_line(CFile* file) {
  String text;
  if (BufferRest* input = own_input(file); input != nullptr && take_plain_line(*input, text)) return text;
  probe_stack();
  char* line = nullptr;
  size_t capacity = 0;
  long size = getline(&line, &capacity, file);
  if (size < 0 && feof(file) == 0) fail(Signal::abort, "cannot read a line: ", strerror(last_error()));
  size_t kept = 0;
  for (long index = 0; index < size; ++index) {
    char byte = line[index];
    if (byte != '\n' && byte != '\r' && byte != '\0') line[kept++] = byte;
  }
  text = make_string(line, kept);
  free(line);
  return text;
}

bool is_at_end(CFile* file) {
  if (BufferRest* input = own_input(file); input != nullptr && input->size() > 0) return false;
  probe_stack();
  int next = getc(file);
  return next < 0 || ungetc(next, file) < 0;
}

CFile* permitted_input() {
  if (current_thread().hooks.is_input_forbidden) fail(Signal::abort, "a parallel loop cannot read standard input");
  return standard_input();
}

// With a larger buffer than libc's own, reading takes fewer system calls.
void enlarge_unused_buffer(CFile* file) {
  constexpr int by_lines = 1;  // so that reading still flushes a prompt on a terminal
  static char buffer[64 * kibibyte];
  BufferRest* input = own_input(file);
  if (input != nullptr && input->next == nullptr) setvbuf(file, buffer, by_lines, sizeof buffer);
}

}  // namespace

// Results that c0n takes as bool are 32 bits wide, so that no convention leaves their upper bits undefined.
extern "C" {

int32_t c0n_input_has_ended() { return feof(permitted_input()) != 0; }

String c0n_read_input_line() {
  CFile* file = permitted_input();
  enlarge_unused_buffer(file);
  return read_line(file);
}

CFile* c0n_open_file(String path) {
  probe_stack();
  CFile* file = fopen(path.c_str(), "r");
  if (file == nullptr || !is_at_end(file) || ferror(file) == 0) return file;
  fclose(file);  // a directory opens, and then cannot be read
  return nullptr;
}

void c0n_close_file(CFile* file) { fclose(file); }
int32_t c0n_file_has_ended(CFile* file) { return is_at_end(file); }
String c0n_read_file_line(CFile* file) { return read_line(file); }

int32_t c0n_write_file(String path, String text) {
  probe_stack();
  CFile* file = fopen(path.c_str(), "w");
  if (file == nullptr) return false;
  bool is_written = fwrite(text.c_str(), 1, text.size(), file) == text.size();
  return fclose(file) == 0 && is_written;
}

int64_t c0n_time_ns() { return monotonic_nanoseconds(); }
}

}  // namespace c0n::runtime
