// The runtime as c0n carries it: linked once, when c0n is built, into a block that a compile only has to place.
//
// Addresses count from the start of the text, which holds the constants too. The data follows at the next multiple of
// adrp_page_size, and the zeros follow the data. The image also lists what the target's C library defines, so that
// a compile needs no copy of that.
#pragma once

#include <algorithm>
#include <span>

#include "object/library.h"
#include "object/unit.h"

namespace c0n::object {

class RuntimeImage {
public:
  // Some bytes of the image.
  struct Range {
    uint32_t offset = 0;
    uint32_t size = 0;
  };

  struct Definition {
    Range name;
    uint32_t address = 0;  // or the offset in the thread-local block
    uint32_t size = 0;
    uint16_t is_function = 0;
    uint16_t is_thread_local = 0;
  };

  struct SystemName {
    Range name, version, library;
  };

  // A word of the data that points at `target`, or at an import. One with no library is the program's to define.
  struct DataPointer {
    uint32_t address = 0;
    uint32_t target = 0;
    SystemName import;
  };

  struct Header {
    Range text, data;
    Range globals;  // Definition, by name
    Range locals;   // Definition
    Range pointers;
    Range system_functions;  // SystemName, by name
    uint32_t data_address = 0;
    uint32_t zeros_address = 0;
    uint32_t zeros_size = 0;
    uint32_t thread_size = 0;  // a multiple of the alignment
    uint32_t thread_alignment = 0;
    uint32_t entry = 0;
  };

  // The bytes come from `prelink`, and are aligned to 4.
  explicit RuntimeImage(std::string_view bytes) : bytes_(bytes) {}

  const Header& header() const { return *reinterpret_cast<const Header*>(bytes_.data()); }
  std::string_view operator[](Range range) const { return {bytes_.data() + range.offset, range.size}; }
  std::span<const Definition> globals() const { return rows<Definition>(header().globals); }
  std::span<const Definition> locals() const { return rows<Definition>(header().locals); }
  std::span<const DataPointer> pointers() const { return rows<DataPointer>(header().pointers); }
  Import import(const SystemName& row) const { return {(*this)[row.name], (*this)[row.version], (*this)[row.library]}; }

  const Definition* find(std::string_view name) const { return search(globals(), name); }
  const SystemName* find_in_system(std::string_view name) const {
    return search(rows<SystemName>(header().system_functions), name);
  }

private:
  template <class Row>
  std::span<const Row> rows(Range range) const {
    return {reinterpret_cast<const Row*>(bytes_.data() + range.offset), range.size / sizeof(Row)};
  }

  template <class Row>
  const Row* search(std::span<const Row> sorted, std::string_view name) const {
    auto found =
        std::partition_point(sorted.begin(), sorted.end(), [&](const Row& row) { return (*this)[row.name] < name; });
    return found != sorted.end() && (*this)[found->name] == name ? &*found : nullptr;
  }

  std::string_view bytes_;
};

}  // namespace c0n::object
