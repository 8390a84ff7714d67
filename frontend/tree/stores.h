// The two containers behind the front end's tables.
#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

#include "support/table.h"

namespace c0n::frontend {

// A table that grows by chunks, so that references to rows stay valid and nothing is ever copied. Row 0 is a blank.
template <class Id, class T>
class StableTable {
  static_assert(std::is_trivially_destructible_v<T>);

public:
  StableTable() { add({}); }

  Id add(const T& row) {
    if (size_ % chunk_rows == 0) [[unlikely]]
      add_chunk();
    new (free_row_++) T(row);
    return Id(size_++);
  }
  T& operator[](Id id) const {
    assert(index_of(id) < size_);
    return chunks_[index_of(id) / chunk_rows].get()[index_of(id) % chunk_rows];
  }
  uint32_t size() const { return size_; }
  IdRange<Id> ids() const { return IdRange<Id>(size_); }

private:
  // Too large for the allocator to keep in its lists, so that a freed chunk serves the later stages' tables.
  static constexpr uint32_t chunk_rows = std::bit_ceil(4096 / sizeof(T) + 1);

  struct Release {
    void operator()(T* chunk) const { ::operator delete(chunk); }
  };

  [[gnu::noinline]] void add_chunk() {
    free_row_ = static_cast<T*>(::operator new(sizeof(T) * chunk_rows));
    chunks_.emplace_back(free_row_);
  }

  std::vector<std::unique_ptr<T, Release>> chunks_;
  T* free_row_ = nullptr;
  uint32_t size_ = 0;
};

// A hash map from a pair of ids, the first of which is not zero, to an id. A missing entry reads as zero.
template <class First, class Second, class Result>
class PairMap {
public:
  Result find(First first, Second second) const {
    return slots_.empty() ? Result{} : slots_[position(first, second)].result;
  }

  // The reference is good until the next call.
  Result& slot(First first, Second second) {
    assert(first != First{});
    if (2 * used_ >= slots_.size()) grow();
    Slot& found = slots_[position(first, second)];
    if (found.first == First{}) {
      found = {first, second, Result{}};
      ++used_;
    }
    return found.result;
  }

private:
  struct Slot {
    First first{};
    Second second{};
    Result result{};
  };

  size_t position(First first, Second second) const {
    const size_t mask = slots_.size() - 1;
    size_t at = (index_of(first) * 0x9E3779B97F4A7C15 + index_of(second) * 0xC2B2AE3D27D4EB4F) >> 32 & mask;
    while (slots_[at].first != First{} && (slots_[at].first != first || slots_[at].second != second))
      at = (at + 1) & mask;
    return at;
  }

  [[gnu::noinline]] void grow() {
    std::vector<Slot> old(slots_.empty() ? 64 : 2 * slots_.size());
    old.swap(slots_);
    for (const Slot& entry : old)
      if (entry.first != First{}) slots_[position(entry.first, entry.second)] = entry;
  }

  std::vector<Slot> slots_;
  size_t used_ = 0;
};

}  // namespace c0n::frontend
