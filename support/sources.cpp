// Reading source files, and the way back from a Location to its line and column.
#include "support/sources.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <span>

namespace c0n {
namespace {

constexpr uint32_t stretch_bytes = 32;

int read_all(int descriptor, std::string& text) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return errno;
  if (status.st_size > max_source_bytes) return EFBIG;
  // Pipes report no size, so the buffer may have to grow.
  const size_t expected = status.st_size;
  text.resize(expected > 0 ? expected + 1 : 4096);
  size_t filled = 0;
  while (expected == 0 || filled != expected) {
    const ssize_t count = read(descriptor, text.data() + filled, text.size() - filled);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno;
    if (count == 0) break;
    filled += count;
    if (filled > max_source_bytes) return EFBIG;
    if (filled == text.size()) text.resize(2 * filled);
  }
  text.resize(filled);
  return 0;
}

uint32_t count_below(std::span<const uint32_t> sorted, uint32_t limit) {
  return std::lower_bound(sorted.begin(), sorted.end(), limit) - sorted.begin();
}

bool is_ascii(std::string_view text) {
  uint64_t all_bits = 0;
  for (uint64_t word; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    all_bits |= word;
  }
  for (const unsigned char byte : text) all_bits |= byte;
  return (all_bits & 0x8080808080808080) == 0;
}

}  // namespace

int read_file(const std::string& path, std::string& text) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int error = read_all(descriptor, text);
  close(descriptor);
  return error;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

File Sources::add(std::string path, std::string text) {
  auto owned = std::make_unique<std::string>(std::move(text));
  const File file = add_borrowed(std::move(path), *owned);
  files_[file].owned = std::move(owned);
  return file;
}

File Sources::add_borrowed(std::string path, std::string_view text) {
  text = without_byte_order_mark(text);
  Entry entry;
  entry.path = std::move(path);
  entry.text = text;
  entry.start = Location(next_start_);
  next_start_ += text.size() + 1;  // the end of a file is a place too
  return files_.add(std::move(entry));
}

File Sources::file_of(Location location) const {
  if (location == Location::none || files_.empty()) return File::none;
  const auto after = std::upper_bound(files_.begin(), files_.end(), location,
                                      [](Location wanted, const Entry& entry) { return wanted < entry.start; });
  return File(after - files_.begin() - 1);
}

const Sources::Entry& Sources::indexed(File file) const {
  const Entry& entry = files_[file];
  if (!entry.line_starts.empty()) return entry;
  const std::string_view text = entry.text;
  entry.line_starts.push_back(0);
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1))
    entry.line_starts.push_back(end + 1);
  entry.line_starts.push_back(text.size() + 1);
  entry.stretch_lines.reserve(text.size() / stretch_bytes + 1);
  for (uint32_t offset = 0, line = 1; offset <= text.size(); offset += stretch_bytes) {
    while (entry.line_starts[line] <= offset) ++line;
    entry.stretch_lines.push_back(line);
  }

  if (is_ascii(text)) return entry;
  for (uint32_t offset = 0; offset < text.size(); ++offset)
    if ((text[offset] & 0xC0) == 0x80) entry.continuation_bytes.push_back(offset);
  return entry;
}

void Sources::index_all() const {
  for (const File file : files()) indexed(file);
}

Position Sources::position(Location location) const {
  const File file = file_of(location);
  if (file == File::none) return {};
  const Entry& entry = indexed(file);
  const uint32_t offset = std::min<uint32_t>(index_of(location) - index_of(entry.start), entry.text.size());
  uint32_t line = entry.stretch_lines[offset / stretch_bytes];
  while (entry.line_starts[line] <= offset) ++line;
  const uint32_t line_start = entry.line_starts[line - 1];
  const uint32_t hidden =
      count_below(entry.continuation_bytes, offset) - count_below(entry.continuation_bytes, line_start);
  return {file, line, offset - line_start - hidden + 1};
}

std::string_view Sources::line(File file, uint32_t number) const {
  const Entry& entry = indexed(file);
  if (number == 0 || number >= entry.line_starts.size()) return {};
  std::string_view text = entry.text.substr(entry.line_starts[number - 1]);
  text = text.substr(0, text.find('\n'));
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

std::string_view Sources::text(Span span) const {
  const File file = file_of(span.begin);
  if (file == File::none || span.end < span.begin) return {};
  const Entry& entry = files_[file];
  return entry.text.substr(index_of(span.begin) - index_of(entry.start), index_of(span.end) - index_of(span.begin));
}

Span Sources::extent(Span span) const {
  if (span.begin == Location::none) return span;
  const std::string_view rest = text(Span{span.begin, Location(UINT32_MAX)});
  size_t size = span.end > span.begin ? index_of(span.end) - index_of(span.begin) : 0;
  if (size == 0)
    while (size < rest.size() && (std::isalnum(static_cast<unsigned char>(rest[size])) || rest[size] == '_')) ++size;
  return {span.begin, span.begin + uint32_t(rest.substr(0, std::max<size_t>(size, 1)).find_last_not_of("\r\n") + 1)};
}

std::string Sources::describe(Location location) const {
  const Position at = position(location);
  if (at.file == File::none) return "c0n";
  return path(at.file) + ':' + std::to_string(at.line) + ':' + std::to_string(at.column);
}

}  // namespace c0n
