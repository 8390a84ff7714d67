// One top-level declaration, on its way from the parser to the checker.
#pragma once

#include <string_view>

#include "frontend/tree/program.h"

namespace c0n::frontend {

enum class DeclarationKind : uint8_t {
  end_of_file,
  nothing,  // could not be read, or means nothing
  use_library,
  use_file,
  struct_declaration,
  struct_definition,
  type_alias,
  function_type,
  constant,
  function,
};

struct Declaration {
  DeclarationKind kind = DeclarationKind::nothing;
  Location start = Location::none;
  Name name = Name::none;
  Span span;              // of the name
  std::string_view used;  // the library or file

  Type type = Type::none;             // of an alias or a constant, or a function's result
  Type type_parameters = Type::none;  // a list of placeholders
  NodeId members = NodeId::none;      // parameters or fields, as `declare` nodes
  NodeId contracts = NodeId::none;
  NodeId body = NodeId::none;  // or a constant's value

  bool has_body = false;
  bool has_errors = false;     // its trees may be incomplete
  bool has_bare_name = false;  // a struct with `name: type` fields
  bool is_extern = false;
  bool is_variadic = false;
  ExternEffect effect = ExternEffect::anything;
  Name link_name = Name::none;

  // Whether more follows what Parser::parse_head reads.
  bool has_rest() const {
    using enum DeclarationKind;
    return kind == struct_definition || kind == function_type || kind == function;
  }
};

}  // namespace c0n::frontend
