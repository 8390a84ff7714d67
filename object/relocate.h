// The two steps of linking that the program and the runtime share.
#pragma once

#include <optional>

#include "object/unit.h"

namespace c0n::object {

// Gives each symbol that needs one a slot in the data, and each undefined function that is called a stub that jumps
// through its slot. Afterwards only `address` relocations mention undefined symbols.
void add_slots_and_stubs(Unit& unit);

// A word of data that the system's loader must fill in.
struct Pointer {
  uint32_t address = 0;
  uint32_t target = 0;           // an address in the image, or else
  Symbol import = Symbol::none;  // an undefined symbol
};

// Patches every section, once each has its address. Fails if some target is out of reach.
std::optional<std::vector<Pointer>> relocate(Unit& unit);

// The page of AArch64's adrp. Code stays linked when it moves by a multiple of this.
constexpr uint32_t adrp_page_size = 4096;

// The log2 of the factor by which an AArch64 add, load or store scales its 12-bit immediate.
int immediate_scale(uint32_t instruction);

}  // namespace c0n::object
