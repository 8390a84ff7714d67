#include "regalloc/scan/edits.h"

#include <algorithm>

namespace c0n::regalloc {

void Edits::start(Function& function, const Groups& groups) {
  function_ = &function;
  groups_ = &groups;
  edits_.clear();
  stored_.clear();
  spills_.assign(function.values.size(), {});
}

void Edits::store(uint32_t before, Virtual value, Register from, float frequency) {
  Spill& spill = spills_[value];
  if (spill.stores++ == 0) stored_.push_back(value);
  spill.store_frequency += frequency;
  edits_.push_back({before, value, {home(value), place_of(from), function_->values[value].size}});
}

float Edits::cost_of_store(Virtual value, float frequency) const {
  const Spill& spill = spills_[value];
  return std::clamp(spill.definition_frequency - spill.store_frequency, 0.0F, frequency);
}

void Edits::place_parallel(uint32_t before, RegisterSet free) {
  if (parallel_.empty()) return;
  for (const Move& ordered : parallel_.resolve(home_of(spare_value), free)) move(before, ordered);
}

void Edits::finish() {
  std::erase_if(edits_, [&](const Edit& edit) {
    return edit.stored != Virtual::none && spills_[edit.stored].is_stored_at_definition();
  });
  std::erase_if(stored_, [&](Virtual value) { return !spills_[value].is_stored_at_definition(); });

  // A counting sort by instruction, which keeps the order of the moves before each.
  std::vector<uint32_t>& first = function_->first_move;
  first.assign(function_->instructions.size() + 2, 0);
  for (Virtual value : stored_) ++first[spills_[value].after_definition + 2];
  for (const Edit& edit : edits_) ++first[edit.before + 2];
  for (size_t index = 1; index < first.size(); ++index) first[index] += first[index - 1];

  std::vector<Move>& moves = function_->moves;
  moves.resize(first.back());
  for (Virtual value : stored_) {
    const Spill& spill = spills_[value];
    moves[first[spill.after_definition + 1]++] = {home(value), place_of(spill.defined_in),
                                                  function_->values[value].size};
  }
  for (const Edit& edit : edits_) moves[first[edit.before + 1]++] = edit.move;
  first.pop_back();
}

}  // namespace c0n::regalloc
