// The moves that the scan asks for, until it ends and they can be put in order.
//
// A value that leaves its register must be in its slot. It can be stored each time it leaves, or once after its
// definition, and only at the end is it known which runs less often. So stores are provisional until then.
#pragma once

#include "regalloc/groups.h"
#include "regalloc/parallel_move.h"

namespace c0n::regalloc {

class Edits {
public:
  void start(Function& function, const Groups& groups);

  // The members of a group have one home.
  Place home(Virtual value) const { return home_of((*groups_)[value]); }

  void note_definition(Virtual value, Register reg, uint32_t next_instruction, float frequency) {
    spills_[value] = {next_instruction, frequency, 0, reg};
  }
  void move(uint32_t before, Move move) { edits_.push_back({before, Virtual::none, move}); }
  void store(uint32_t before, Virtual value, Register from, float frequency);
  bool may_be_in_slot(Virtual value) const {
    return spills_[value].stores > 0 || spills_[value].defined_in == Register::none;
  }
  // What one more store of the value would add.
  float cost_of_store(Virtual value, float frequency) const;

  // Moves that happen at once are collected here, and then placed together.
  ParallelMove& parallel() { return parallel_; }
  void place_parallel(uint32_t before, RegisterSet free = {});

  // Fills Function::moves.
  void finish();

private:
  struct Edit {
    uint32_t before;
    Virtual stored;  // set on a provisional store
    Move move;
  };
  struct Spill {
    uint32_t after_definition = 0;
    float definition_frequency = 0;
    float store_frequency = 0;  // of all its provisional stores
    Register defined_in = Register::none;
    uint32_t stores = 0;

    bool is_stored_at_definition() const {
      // Estimates are rough, so where two stores or more come close to one, the shorter code wins.
      return defined_in != Register::none && store_frequency > definition_frequency * (stores > 1 ? 0.5F : 1);
    }
  };

  Function* function_ = nullptr;
  const Groups* groups_ = nullptr;
  std::vector<Edit> edits_;
  Table<Virtual, Spill> spills_;
  std::vector<Virtual> stored_;
  ParallelMove parallel_;
};

}  // namespace c0n::regalloc
