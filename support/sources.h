// The text of every file in a compile. Each file owns a range of Locations, so that a place in the program is 32 bits;
// lines and columns are worked out only when someone asks.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/location.h"
#include "support/table.h"

namespace c0n {

enum class File : uint32_t { none = UINT32_MAX };

// The bytes from `begin` up to but not including `end`, within one file.
struct Span {
  Location begin = Location::none;
  Location end = Location::none;
};

// Lines and columns count from 1. A column is one character, however many bytes of UTF-8 it takes.
struct Position {
  File file = File::none;
  uint32_t line = 0;
  uint32_t column = 0;
};

constexpr Location operator+(Location location, uint32_t bytes) { return Location(index_of(location) + bytes); }

// The most text that one compile reads, all files together.
constexpr uint32_t max_source_bytes = 64U << 20;

// Reads a whole file. Gives 0, or an errno value: EFBIG if it holds more than max_source_bytes.
int read_file(const std::string& path, std::string& text);

std::string_view without_byte_order_mark(std::string_view text);

class Sources {
public:
  // Both drop a leading byte-order mark. Borrowed text must outlive this object, and be followed by a NUL.
  File add(std::string path, std::string text);
  File add_borrowed(std::string path, std::string_view text);

  IdRange<File> files() const { return files_.ids(); }
  uint32_t total_bytes() const { return next_start_; }
  const std::string& path(File file) const { return files_[file].path; }
  // The text never moves, and a NUL follows it.
  std::string_view text(File file) const { return files_[file].text; }
  Location start(File file) const { return files_[file].start; }
  // Text that came with the compiler rather than from the disk.
  bool is_borrowed(File file) const { return files_[file].owned == nullptr; }

  // These give File::none for Location::none.
  File file_of(Location location) const;
  // This and `line` index a file when first asked about it, so several threads must `index_all` first.
  Position position(Location location) const;
  void index_all() const;
  // Without its line ending.
  std::string_view line(File file, uint32_t number) const;
  std::string_view text(Span span) const;
  // What to mark for a span: the word there if it is empty, and nothing of a line's ending or past the file's.
  Span extent(Span span) const;
  // "path:line:column"
  std::string describe(Location location) const;

private:
  struct Entry {
    std::string path;
    std::unique_ptr<std::string> owned;
    std::string_view text;
    Location start = Location::none;
    mutable std::vector<uint32_t> line_starts;         // and, last, a place past the end
    mutable std::vector<uint32_t> stretch_lines;       // the line in which each stretch of a few bytes starts
    mutable std::vector<uint32_t> continuation_bytes;  // the offsets of the bytes that take no column
  };

  const Entry& indexed(File file) const;

  Table<File, Entry> files_;
  uint32_t next_start_ = 1;
};

}  // namespace c0n
