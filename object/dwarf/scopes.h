// Which of a function's instructions belong to which block of the source, or to which inlined call.
#pragma once

#include "object/dwarf/dwarf.h"

namespace c0n::object::dwarf {

struct Scope {
  struct Range {
    uint32_t begin, end;  // offsets in the function
  };

  uint32_t parent = 0;
  std::vector<uint32_t> children{};
  std::vector<Range> ranges{};    // its children's too
  std::vector<uint32_t> slots{};  // of a block: positions in FunctionCode::variables
  std::string_view callee{};      // of an inlined call
  Span text{};                    // of a block; of an inlined call, `begin` is the place of the call
};

// The first is the function itself. A function with variables is not optimised, and so has no inlined calls.
std::vector<Scope> find_scopes(const FunctionCode& function, const Subject& subject);

}  // namespace c0n::object::dwarf
