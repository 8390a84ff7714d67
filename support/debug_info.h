// The source's variables and their types, on their way from the front end to a debugger.
#pragma once

#include <string>
#include <vector>

#include "support/location.h"
#include "support/table.h"

namespace c0n {

enum class DebugTypeId : uint32_t { none = UINT32_MAX };
enum class DebugVariableId : uint32_t { none = UINT32_MAX };

struct DebugType {
  enum class Kind : uint8_t {
    integer,
    boolean,
    character,
    real,
    pointer,   // to `element`, which a void* lacks
    sequence,  // an array or a string: it points at the first `element`
    structure,
    undefined_structure,
  };
  struct Field {
    std::string name;
    DebugTypeId type;
    uint32_t offset;
  };

  Kind kind = Kind::integer;
  std::string name{};
  uint32_t size = 0;
  DebugTypeId element = DebugTypeId::none;
  std::vector<Field> fields{};
};

// A function keeps a copy of each variable in a slot of its frame.
struct DebugVariable {
  static constexpr uint32_t slot_size = 8;

  std::string name;
  DebugTypeId type = DebugTypeId::none;
  bool is_array = false;
  bool is_reference = false;               // the slot holds its address
  Location parameter_of = Location::none;  // the function's definition
  // The text in which it can be seen, or none for the whole function.
  Location scope_begin = Location::none;
  Location scope_end = Location::none;
};

struct DebugInfo {
  Table<DebugTypeId, DebugType> types;
  Table<DebugVariableId, DebugVariable> variables;
};

}  // namespace c0n
