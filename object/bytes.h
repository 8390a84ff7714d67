// Building and reading binary files. Every target is little-endian, as is every host, so values are copied as they are.
#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

namespace c0n::object {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::string;

constexpr uint32_t align_up(size_t value, uint32_t alignment) {
  return (static_cast<uint32_t>(value) + alignment - 1) & ~(alignment - 1);
}

inline uint32_t size_of(std::string_view bytes) { return static_cast<uint32_t>(bytes.size()); }

// Gives the new size.
inline uint32_t pad(Bytes& bytes, uint32_t alignment, char fill = 0) {
  bytes.resize(align_up(bytes.size(), alignment), fill);
  return size_of(bytes);
}

template <class T>
std::string_view bytes_of(const std::vector<T>& rows) {
  return {reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(T)};
}

template <class T>
void append(Bytes& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Adds the text and a NUL, and gives their offset.
inline uint32_t append_string(Bytes& bytes, std::string_view text) {
  uint32_t offset = size_of(bytes);
  bytes.append(text).push_back('\0');
  return offset;
}

template <class T>
T load(const char* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class T>
void store(char* place, const T& value) {
  std::memcpy(place, &value, sizeof value);
}

// Reads a file that may be damaged. What lies outside it reads as empty or zero, and the reader remembers that.
class ByteReader {
public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes(uint64_t offset, uint64_t size) {
    if (offset <= bytes_.size() && size <= bytes_.size() - offset) return bytes_.substr(offset, size);
    damaged_ = true;
    return {};
  }
  template <class T>
  T at(uint64_t offset) {
    std::string_view found = bytes(offset, sizeof(T));
    return found.empty() ? T{} : load<T>(found.data());
  }
  template <class T>
  std::vector<T> rows(uint64_t offset, uint32_t count) {
    std::string_view found = bytes(offset, uint64_t{count} * sizeof(T));
    std::vector<T> rows(found.size() / sizeof(T));
    found.copy(reinterpret_cast<char*>(rows.data()), found.size());
    return rows;
  }
  std::string_view string(uint64_t offset) { return bytes(offset, bytes_.find('\0', offset) - offset); }
  bool damaged() const { return damaged_; }

private:
  std::string_view bytes_;
  bool damaged_ = false;
};

// A file's contents as a list of pieces, so that large ones reach the disk without being copied first.
class FileImage {
public:
  // The header starts as zeros, since what it says is known last.
  explicit FileImage(uint32_t header_size = 0) { add(Bytes(header_size, '\0')); }
  FileImage(FileImage&&) = default;
  FileImage& operator=(FileImage&&) = default;

  void overwrite_header(uint32_t offset, std::string_view bytes) {
    assert(offset + bytes.size() <= pieces_[0].size());
    bytes.copy(const_cast<char*>(pieces_[0].data()) + offset, bytes.size());
  }
  // The bytes must outlive this image.
  void borrow(std::string_view bytes) {
    pieces_.push_back(bytes);
    size_ += size_of(bytes);
  }
  void add(Bytes bytes) { borrow(owned_.emplace_front(std::move(bytes))); }
  void skip_to(uint32_t offset) {
    assert(offset >= size_);
    if (offset > size_) add(Bytes(offset - size_, '\0'));
  }
  // Gives the offset of the bytes.
  uint32_t add_aligned(Bytes bytes, uint32_t alignment) {
    uint32_t offset = align_up(size_, alignment);
    skip_to(offset);
    add(std::move(bytes));
    return offset;
  }

  uint32_t size() const { return size_; }
  const std::vector<std::string_view>& pieces() const { return pieces_; }

private:
  std::forward_list<Bytes> owned_;
  std::vector<std::string_view> pieces_;
  uint32_t size_ = 0;
};

}  // namespace c0n::object
