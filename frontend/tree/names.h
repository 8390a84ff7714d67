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

  static constexpr uint64_t mix(uint64_t hash, char byte) { return hash * 129 + static_cast<unsigned char>(byte); }

  // The text must be ASCII, and outlive this object. `hash` is `mix` folded over it, starting from 0.
  Name intern(std::string_view text, uint64_t hash) {
    for (uint32_t at = home(hash);; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.hash == hash && slot.length == text.size() &&
          (text.size() <= longest_exact || this->text(slot.name) == text))
        return slot.name;
      if (slot.name == Name::none) return add(at, text, hash);
    }
  }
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
    uint64_t hash = 0;
    uint32_t length = UINT32_MAX;
    Name name = Name::none;
  };

  // Up to this length the hash does not overflow, so no two names share one.
  static constexpr size_t longest_exact = 9;

  uint32_t home(uint64_t hash) const { return (hash * 0x9E3779B97F4A7C15) >> 36 & mask_; }
  Name add(uint32_t slot, std::string_view text, uint64_t hash);
  void grow();

  StableTable<Name, Entry> entries_;
  std::vector<Slot> slots_;
  uint32_t mask_;
};

}  // namespace c0n::frontend
