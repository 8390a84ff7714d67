// Flat stores addressed by typed 32-bit indices.
#pragma once

#include <cassert>
#include <cstdint>
#include <utility>
#include <vector>

namespace c0n {

template <class Id>
constexpr uint32_t index_of(Id id) {
  return static_cast<uint32_t>(id);
}

// The ids 0 up to a count, for use in a range-for.
template <class Id>
class IdRange {
public:
  struct Iterator {
    uint32_t index;
    Id operator*() const { return Id(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  explicit IdRange(uint32_t count) : count_(count) {}
  Iterator begin() const { return {0}; }
  Iterator end() const { return {count_}; }

private:
  uint32_t count_;
};

// A vector that accepts one kind of index, so a Block cannot look up a Value.
template <class Id, class T>
class Table {
public:
  Table() = default;
  explicit Table(uint32_t count, const T& row = T()) : rows_(count, row), size_(count) {}
  Table(const Table&) = default;
  Table(Table&& other) noexcept : rows_(std::move(other.rows_)), size_(std::exchange(other.size_, 0)) {}
  Table& operator=(Table other) noexcept {
    rows_.swap(other.rows_);
    size_ = other.size_;
    return *this;
  }

  Id add(T row) {
    rows_.push_back(std::move(row));
    return Id(size_++);
  }
  decltype(auto) operator[](this auto& self, Id id) {
    assert(index_of(id) < self.rows_.size());
    return self.rows_[index_of(id)];
  }

  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool contains(Id id) const { return index_of(id) < size_; }
  IdRange<Id> ids() const { return IdRange<Id>(size()); }

  void assign(uint32_t count, const T& row) { rows_.assign(size_ = count, row); }
  void resize(uint32_t count, const T& row = T()) { rows_.resize(size_ = count, row); }
  void reserve(uint32_t count) { rows_.reserve(count); }
  void clear() {
    rows_.clear();
    size_ = 0;
  }

  auto begin(this auto& self) { return self.rows_.begin(); }
  auto end(this auto& self) { return self.rows_.end(); }

private:
  std::vector<T> rows_;
  uint32_t size_ = 0;  // the vector would divide to find it
};

}  // namespace c0n
