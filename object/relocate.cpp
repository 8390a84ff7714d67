#include "object/relocate.h"

namespace c0n::object {
namespace {

using enum RelocationKind;

// The kind that reaches the slot itself; any other kind stays as it is.
RelocationKind direct_kind(RelocationKind kind) {
  switch (kind) {
    case x86_slot: return x86_relative;
    case arm_slot_page: return arm_page;
    case arm_slot_offset: return arm_page_offset;
    default: return kind;
  }
}

Symbol add_slot(Unit& unit, Symbol symbol) {
  Symbol slot = unit.add_label(Section::data, unit[Section::data].align(8));
  unit[Section::data].add_field(address, symbol);
  return slot;
}

Symbol add_stub(Unit& unit, Symbol slot) {
  SectionContents& text = unit[Section::text];
  uint32_t start = text.align(8);
  if (unit.target == Target::x86_64_linux) {
    text.bytes.append("\xff\x25\0\0\0\0", 6);  // jmp [rip + slot]
    text.relocations.push_back({start + 2, x86_relative, slot, -4});
  } else {
    append(text.bytes, uint32_t{0x90000010});  // adrp x16, slot
    append(text.bytes, uint32_t{0xf9400210});  // ldr x16, [x16, slot]
    append(text.bytes, uint32_t{0xd61f0200});  // br x16
    text.relocations.push_back({start, arm_page, slot});
    text.relocations.push_back({start + 4, arm_page_offset, slot});
  }
  return unit.add_label(Section::text, start);
}

bool fits(int64_t value, int bits) { return value >> (bits - 1) == value >> 63; }

bool patch_word(char* field, int64_t value) {
  store(field, static_cast<int32_t>(value));
  return fits(value, 32);
}

void patch_bits(char* field, int64_t value, int first_bit, int bits) {
  uint32_t mask = ((1U << bits) - 1) << first_bit;
  store(field, (load<uint32_t>(field) & ~mask) | (static_cast<uint32_t>(value) << first_bit & mask));
}

bool patch(char* field, RelocationKind kind, int64_t target, int64_t place) {
  switch (kind) {
    case x86_call:
    case x86_relative:
    case distance: return patch_word(field, target - place);
    case x86_thread_offset:
    case section_offset: return patch_word(field, target);
    case address: store(field, target); return true;
    case arm_call: patch_bits(field, (target - place) >> 2, 0, 26); return fits(target - place, 28);
    case arm_page: {
      int64_t pages = target / adrp_page_size - place / adrp_page_size;
      patch_bits(field, pages, 29, 2);
      patch_bits(field, pages >> 2, 5, 19);
      return fits(pages, 21);
    }
    case arm_page_offset: {
      int scale = immediate_scale(load<uint32_t>(field));
      assert(target % (1 << scale) == 0);
      patch_bits(field, target % adrp_page_size >> scale, 10, 12);
      return true;
    }
    case x86_slot:
    case arm_slot_page:
    case arm_slot_offset: break;
  }
  assert(!"add_slots_and_stubs comes first");
  return false;
}

}  // namespace

int immediate_scale(uint32_t instruction) {
  bool is_load_or_store = (instruction & 0x3b000000) == 0x39000000;
  bool moves_128_bits = (instruction & 0x04800000) == 0x04800000;
  if (!is_load_or_store) return 0;
  return moves_128_bits ? 4 : static_cast<int>(instruction >> 30);
}

void add_slots_and_stubs(Unit& unit) {
  Table<Symbol, Symbol> slots(unit.symbols.size(), Symbol::none);
  Table<Symbol, Symbol> stubs(unit.symbols.size(), Symbol::none);
  std::vector<Relocation>& relocations = unit[Section::text].relocations;
  // By index, since stubs add relocations of their own.
  for (size_t index = 0, count = relocations.size(); index < count; ++index) {
    RelocationKind kind = relocations[index].kind;
    Symbol symbol = relocations[index].symbol;
    bool needs_stub = (kind == x86_call || kind == arm_call) && unit.symbols[symbol].section == Section::undefined;
    if (!needs_stub && direct_kind(kind) == kind) continue;
    if (slots[symbol] == Symbol::none) slots[symbol] = add_slot(unit, symbol);
    if (needs_stub && stubs[symbol] == Symbol::none) stubs[symbol] = add_stub(unit, slots[symbol]);
    relocations[index].kind = direct_kind(kind);
    relocations[index].symbol = needs_stub ? stubs[symbol] : slots[symbol];
  }
}

std::optional<std::vector<Pointer>> relocate(Unit& unit) {
  std::vector<Pointer> pointers;
  for (Section section : file_sections()) {
    SectionContents& contents = unit[section];
    for (const Relocation& relocation : contents.relocations) {
      const UnitSymbol& symbol = unit.symbols[relocation.symbol];
      bool is_import = symbol.section == Section::undefined;
      int64_t target = unit.address_of(symbol) + relocation.addend;
      int64_t place = contents.address + relocation.offset;
      if (relocation.kind == address && section == Section::data)
        pointers.push_back({uint32_t(place), uint32_t(target), is_import ? relocation.symbol : Symbol::none});
      else if (is_import || !patch(&contents.bytes[relocation.offset], relocation.kind, target, place))
        return std::nullopt;
    }
  }
  return pointers;
}

}  // namespace c0n::object
