#include "regalloc/parallel_move.h"

#include <algorithm>

namespace c0n::regalloc {

std::span<const Move> ParallelMove::resolve(Place spare, RegisterSet free) {
  ordered_.clear();
  for (uint32_t index = 0; index < pending_.size(); ++index) {
    const Move& move = pending_[index];
    Place highest = std::max(move.to, move.from);
    if (!traffic_.contains(highest)) traffic_.resize(index_of(highest) + 1);
    traffic_[move.to].writer = index;
    ++traffic_[move.from].readers;
  }
  for (const Move& move : pending_) emit_chain(move.to);
  // Each place that is still to be written is now read by exactly one move.
  for (const Move& move : pending_)
    if (traffic_[move.to].writer != nobody) emit_cycle(move.to, spare, free);
  pending_.clear();
  return ordered_;
}

// Writes a place if nothing needs its old contents, and then whatever that frees.
void ParallelMove::emit_chain(Place place) {
  while (traffic_[place].writer != nobody && traffic_[place].readers == 0) {
    const Move& move = pending_[std::exchange(traffic_[place].writer, nobody)];
    ordered_.push_back(move);
    place = move.from;
    --traffic_[place].readers;
  }
}

void ParallelMove::emit_cycle(Place start, Place spare, RegisterSet free) {
  size_t first = ordered_.size();
  traffic_[start].readers = 0;
  emit_chain(start);
  traffic_[start].readers = 0;

  std::span<Move> cycle = std::span(ordered_).subspan(first);
  Move closing = cycle.back();  // it reads `start`, which the first move overwrites
  if (std::ranges::all_of(cycle, [](const Move& move) { return is_register(move.to); })) {
    free &= RegisterSet::of(bank_of(register_at(start)));
    if (free.empty()) {
      for (Move& move : cycle) move = {move.to, move.from, std::max(move.size, closing.size), true};
      ordered_.pop_back();
      return;
    }
    spare = place_of(free.first());
  }
  cycle.back().from = spare;
  ordered_.insert(ordered_.begin() + ptrdiff_t(first), {spare, start, closing.size});
}

}  // namespace c0n::regalloc
