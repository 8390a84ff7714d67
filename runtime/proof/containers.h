// Containers outside the collected heap, so that using them neither keeps an object alive nor fails the program. They
// start as zeroed memory, and say if they cannot grow.
#pragma once

#include "runtime/platform/libc.h"

namespace c0n::runtime {

template <class T>
class List {
public:
  size_t size() const { return size_; }
  T& operator[](size_t index) const { return items_[index]; }
  T& last() const { return items_[size_ - 1]; }
  void shorten(size_t size) { size_ = size; }
  void release() { free(items_); }

  bool is_full() const { return size_ == capacity_; }
  void add_within_capacity(const T& item) { items_[size_++] = item; }

  [[nodiscard]] bool add(const T& item) {
    if (is_full() && !grow()) return false;
    add_within_capacity(item);
    return true;
  }

private:
  [[gnu::noinline]] bool grow() {
    size_t capacity = 2 * capacity_ + 32;
    void* items = realloc(items_, capacity * sizeof(T));
    if (items == nullptr) return false;
    items_ = static_cast<T*>(items);
    capacity_ = capacity;
    return true;
  }

  T* items_;
  size_t size_;
  size_t capacity_;
};

// From words that are not 0.
class WordMap {
public:
  struct Entry {
    uint64_t key;  // 0 if it is unused
    int64_t value;
  };

  bool is_empty() const { return size_ == 0; }
  void release() { free(entries_); }

  // Of a map that is not empty: the key's entry, or an unused one.
  Entry& find(uint64_t key) const {
    size_t at = key * 0x9E3779B97F4A7C15 >> 24 & (capacity_ - 1);
    while (entries_[at].key != key && entries_[at].key != 0) at = (at + 1) & (capacity_ - 1);
    return entries_[at];
  }

  // The key's entry, which gets the value only if it is new. Null if there is no room.
  Entry* add(uint64_t key, int64_t value) {
    if (2 * size_ >= capacity_ && !reserve(2 * size_)) return nullptr;
    Entry& entry = find(key);
    if (entry.key != 0) return &entry;
    ++size_;
    return &(entry = {key, value});
  }

  size_t size() const { return size_; }

  [[gnu::noinline]] bool reserve(size_t count) {
    WordMap larger = *this;
    for (larger.capacity_ = 64; larger.capacity_ <= 2 * count;) larger.capacity_ *= 2;
    larger.entries_ = static_cast<Entry*>(calloc(larger.capacity_, sizeof(Entry)));
    if (larger.entries_ == nullptr) return false;
    for (size_t at = 0; at < capacity_; ++at)
      if (entries_[at].key != 0) larger.find(entries_[at].key) = entries_[at];
    release();
    *this = larger;
    return true;
  }

private:
  Entry* entries_;
  size_t size_;
  size_t capacity_;
};

}  // namespace c0n::runtime
