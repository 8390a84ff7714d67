// The sizes in which objects are allocated, and the shape of the spans that hold them.
#pragma once

#include "runtime/abi.h"
#include "runtime/arithmetic.h"

namespace c0n::runtime {

constexpr size_t page_size = 4096;
constexpr size_t most_objects_in_span = 512;
constexpr uint32_t run_count = abi::size_class_count * 2;

constexpr size_t array_header = 8;
constexpr size_t array_alignment = 64;
// Objects of some size start this far into a line, which puts an array's element 0 at the start of the next.
constexpr size_t aligned_origin = array_alignment - array_header;

struct SizeClass {
  uint16_t size;
  uint16_t count;   // of objects in a span
  uint16_t origin;  // of the first of them
  uint16_t pages;
};

constexpr size_t largest_small_object = 257 * array_alignment;

class SizeClasses {
public:
  constexpr SizeClasses() {
    for (size_t size = 8; size <= abi::largest_inline_object; size += 8) add(size, 0);
    for (size_t size = 144; size <= 272; size += 32) add(size, 0);
    // An odd number of lines spreads the rows of a matrix over all cache sets, and fits a power of two plus a header.
    constexpr size_t line_counts[] = {5, 7, 9, 11, 13, 15, 17, 21, 25, 33, 41, 49, 65, 81, 97, 129, 161, 193, 257};
    for (size_t lines : line_counts) add(lines * array_alignment, aligned_origin);
    uint8_t index = 0;
    for (size_t steps = 0; steps < sizeof by_steps_; ++steps) {
      while (classes_[index].size < steps * step) ++index;
      by_steps_[steps] = index;
    }
  }

  constexpr size_t count() const { return count_; }
  constexpr const SizeClass& of_run(uint32_t run) const { return classes_[run / 2]; }

  // `bytes` is at most largest_small_object.
  constexpr uint32_t run_for(size_t bytes, bool has_pointers) const {
    if (bytes <= abi::largest_inline_object) return abi::run_index(bytes, has_pointers);
    return by_steps_[divide_up(bytes, step)] * 2 + (has_pointers ? 1 : 0);
  }

private:
  static constexpr size_t step = 16;

  constexpr void add(size_t size, size_t origin) {
    size_t room = (size < 1024 ? 4 : 16) * page_size - origin;
    size_t count = smaller(room / size, most_objects_in_span);
    classes_[count_++] = {static_cast<uint16_t>(size), static_cast<uint16_t>(count), static_cast<uint16_t>(origin),
                          static_cast<uint16_t>(divide_up(origin + count * size, page_size))};
  }

  SizeClass classes_[abi::size_class_count] = {};
  uint8_t by_steps_[largest_small_object / step + 1] = {};
  size_t count_ = 0;
};

inline constexpr SizeClasses size_classes;
static_assert(size_classes.count() == abi::size_class_count);

constexpr bool run_has_pointers(uint32_t run) { return run % 2 == 1; }

}  // namespace c0n::runtime
