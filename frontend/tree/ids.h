// The indices by which the parts of a program refer to each other. Zero always means none.
#pragma once

#include <cstdint>

namespace c0n::frontend {

enum class Name : uint32_t { none };
enum class NodeId : uint32_t { none };
enum class UnitId : uint32_t { none };
enum class GlobalId : uint32_t { none, last = UINT32_MAX };
enum class FunctionId : uint32_t { none };
enum class StructId : uint32_t { none };
enum class FieldId : uint32_t { none };
enum class VariableId : uint32_t { none };
enum class VariableList : uint32_t { empty };

// Types are interned, so equal types have equal ids. These come first.
enum class Type : uint32_t {
  none,
  error,  // of something already reported; it agrees with every type, so that one mistake gives one message
  void_,
  bool_,
  char_,
  int_,
  long_,
  double_,
  string,
  null,
  void_pointer,
};

}  // namespace c0n::frontend
