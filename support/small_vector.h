// A vector of plain values that keeps its first few in place, for the many lists that are nearly always short.
#pragma once

#include <cassert>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <span>
#include <type_traits>

namespace c0n {

template <class T, uint32_t InPlace>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  SmallVector() = default;
  SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    clear();
    append(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    take(other);
    return *this;
  }

  T* data() { return on_heap() ? storage_.heap : reinterpret_cast<T*>(storage_.in_place); }
  const T* data() const { return on_heap() ? storage_.heap : reinterpret_cast<const T*>(storage_.in_place); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  T& operator[](uint32_t index) {
    assert(index < size_);
    return data()[index];
  }
  const T& operator[](uint32_t index) const {
    assert(index < size_);
    return data()[index];
  }
  T& back() { return (*this)[size_ - 1]; }
  const T& back() const { return (*this)[size_ - 1]; }

  void push_back(T item) {
    if (size_ == capacity_) grow();
    data()[size_++] = item;
  }
  void append(std::span<const T> items) {
    for (const T& item : items) push_back(item);
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  // Fills the gap with the last item.
  void swap_remove(uint32_t index) {
    (*this)[index] = back();
    pop_back();
  }

  // The position of the first equal item, or size() if there is none.
  uint32_t find(const T& item) const {
    uint32_t index = 0;
    while (index < size_ && !(data()[index] == item)) ++index;
    return index;
  }
  bool contains(const T& item) const { return find(item) < size_; }

private:
  bool on_heap() const { return capacity_ > InPlace; }

  void release() {
    if (on_heap()) ::operator delete(storage_.heap);
  }

  void take(SmallVector& other) {
    storage_ = other.storage_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.size_ = 0;
    other.capacity_ = InPlace;
  }

  [[gnu::noinline]] void grow() {
    T* larger = static_cast<T*>(::operator new(sizeof(T) * capacity_ * 2));
    std::memcpy(larger, data(), sizeof(T) * size_);
    release();
    storage_.heap = larger;
    capacity_ *= 2;
  }

  union Storage {
    T* heap;
    alignas(T) unsigned char in_place[sizeof(T) * InPlace];
  } storage_{};
  uint32_t size_ = 0;
  uint32_t capacity_ = InPlace;
};

}  // namespace c0n
