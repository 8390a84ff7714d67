// Interned identifiers. Each carries what it means at present, so looking a name up is indexing. Keywords come first.
#pragma once

#include <string_view>
#include <vector>

#include "frontend/tree/ids.h"
#include "frontend/tree/stores.h"
#include "frontend/tree/token.h"

namespace c0n::frontend {

// The program and the built-in libraries each have their own names. A library's public ones are entered in both.
enum Realm : uint8_t { program_realm, library_realm };

struct Binding {
  VariableId local = VariableId::none;
  GlobalId global[2] = {};
  StructId tag[2] = {};
  bool was_declared = false;  // as a variable or a field, anywhere in what has been parsed
};

class Names {
public:
  Names();

  static constexpr uint32_t mix(uint32_t hash, char byte) { return hash * 33 + static_cast<unsigned char>(byte); }

  // The text must outlive this object. `hash` is `mix` folded over it, starting from 0.
  Name intern(std::string_view text, uint32_t hash);
  Name intern(std::string_view text);

  std::string_view text(Name name) const { return {entries_[name].text, entries_[name].length}; }
  Binding& binding(Name name) const { return entries_[name].binding; }
  IdRange<Name> all() const { return entries_.ids(); }

  // Token::name if no standard reserves it.
  static Token keyword(Name name) {
    return index_of(name) - 1 < keyword_count ? Token(uint32_t(first_keyword) + index_of(name) - 1) : Token::name;
  }

private:
  struct Entry {
    const char* text = "";
    uint32_t length = 0;
    Binding binding;
  };
  struct Slot {
    uint32_t hash = 0;
    Name name = Name::none;
  };

  uint32_t home(uint32_t hash) const { return (hash * 0x9E3779B97F4A7C15) >> 32 & (slots_.size() - 1); }
  void grow();

  StableTable<Name, Entry> entries_;
  std::vector<Slot> slots_;
};

}  // namespace c0n::frontend
