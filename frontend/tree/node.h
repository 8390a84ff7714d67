// The syntax tree: one flat node type whose three children may each start a list. The checker annotates the tree in
// place, and lowering reads the result. nodes.def says what each kind holds.
#pragma once

#include "frontend/tree/ids.h"
#include "frontend/tree/stores.h"
#include "frontend/tree/token.h"
#include "support/sources.h"

namespace c0n::frontend {

// Everything that recurses over the tree relies on this limit, and frontend::stack_bytes follows from it.
constexpr uint32_t max_nesting = 100'000;

enum class NodeKind : uint8_t {
#define NODE(name) name,
#include "frontend/tree/nodes.def"
};

// Functions that the compiler itself knows. All but the first two are for the libraries only.
enum class Builtin : uint32_t {
  printf,
  format,
  string_length,
  string_byte,
  reinterpret,
  atomic_load,
  atomic_store,
  atomic_add,
  atomic_cas,
  sqrt,
  floor,
  ceil,
  fabs,
};

struct Node {
  enum Flag : uint8_t {
    parenthesized = 1 << 0,
    implicit = 1 << 1,      // not written as such: the `*` within `->`, the 1 of `++`, a block without braces
    is_mutable = 1 << 2,    // `for x in mut`
    in_bounds = 1 << 3,     // an index that needs no check
    may_be_total = 1 << 4,  // a name that stands where a reduction's variable may
    syncs = 1 << 5,         // a statement that leaves the scope of a spawn's receiver
  };

  NodeKind kind = NodeKind::invalid;
  Token op = Token::none;
  uint8_t flags = 0;
  Type type = Type::none;
  Span span;
  NodeId first = NodeId::none;
  NodeId second = NodeId::none;
  NodeId third = NodeId::none;
  NodeId next = NodeId::none;
  union {
    int32_t number = 0;
    uint32_t literal;
    Name name;
    Type written;
    Location operator_at;
    VariableId variable;
    FunctionId function;
    FieldId field;
    Builtin builtin;
    VariableList assigned;  // the variables from outside that the statement may assign
  };

  bool has(Flag flag) const { return (flags & flag) != 0; }
};

using Nodes = StableTable<NodeId, Node>;

// A list of nodes, for use in a range-for.
class NodeRange {
public:
  struct Iterator {
    const Nodes& nodes;
    NodeId id;
    Node& operator*() const { return nodes[id]; }
    void operator++() { id = nodes[id].next; }
    bool operator==(NodeId end) const { return id == end; }
  };

  NodeRange(const Nodes& nodes, NodeId first) : first_{nodes, first} {}
  Iterator begin() const { return first_; }
  static NodeId end() { return NodeId::none; }

  uint32_t size() const {
    uint32_t count = 0;
    for (Iterator at = first_; at != end(); ++at) ++count;
    return count;
  }

private:
  Iterator first_;
};

// Builds a list from front to back.
struct NodeList {
  NodeId first = NodeId::none;
  NodeId last = NodeId::none;

  void append(const Nodes& nodes, NodeId id) {
    (last == NodeId::none ? first : nodes[last].next) = id;
    last = id;
  }
};

}  // namespace c0n::frontend
