// Puts moves that should all happen at once into an order that has the same effect, in linear time.
#pragma once

#include "regalloc/machine.h"

namespace c0n::regalloc {

class ParallelMove {
public:
  // No place may be written twice.
  void add(Place to, Place from, uint8_t size) {
    if (to != from) pending_.push_back({to, from, size});
  }
  bool empty() const { return pending_.empty(); }
  std::span<const Move> pending() const { return pending_; }

  // Takes the moves added so far. A cycle of registers goes through one of the `free` ones, which no move writes, or
  // else becomes exchanges; any other goes through `spare`. The result lasts until the next call.
  std::span<const Move> resolve(Place spare, RegisterSet free = {});

private:
  static constexpr uint32_t nobody = UINT32_MAX;
  struct Traffic {
    uint32_t readers = 0;
    uint32_t writer = nobody;  // the pending move that is still to write the place
  };

  void emit_chain(Place place);
  void emit_cycle(Place start, Place spare, RegisterSet free);

  std::vector<Move> pending_;
  std::vector<Move> ordered_;
  Table<Place, Traffic> traffic_;  // all idle between calls
};

}  // namespace c0n::regalloc
