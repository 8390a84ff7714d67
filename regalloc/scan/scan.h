// The linear scan: one pass over the instructions that gives every operand a register.
//
// The scan carries a map from registers to values. A value takes a register when it is defined or needed, and loses it
// when it dies or is worth less than another; it may get a second chance in any register later. So lifetimes are split
// exactly where that is needed, and their holes are free for others. A live value that is in no register is in its
// slot. A block with one predecessor goes on with that block's map; where edges meet, a new map is chosen and each
// edge gets the moves that lead to it. Only registers are ever compared across an edge, so the cost does not depend on
// how many values are live.
//
//   choice.cpp        which register a value gets, and which value gives way
//   instructions.cpp  the constraints of one instruction
//   blocks.cpp        the maps at the ends of blocks, and the moves on edges
//   loops.cpp         which values stay in registers around a loop
#pragma once

#include <array>

#include "regalloc/scan/edits.h"

namespace c0n::regalloc {

class Scan {
public:
  Scan(const RegisterFile& registers, const Liveness& liveness, const Groups& groups)
      : registers_(registers), liveness_(liveness), groups_(groups) {}

  void run(Function& function);

private:
  struct ValueState {
    uint32_t next_use = Use::none;  // no later than the first use that is still ahead
    Virtual guide = Virtual::none;  // whose `hint` it follows: itself, its group, or a result that it is tied to
    Block pinned_by = Block::none;  // of a group: the header of the last loop that gave it a register
    Register reg = Register::none;
    Register hint = Register::none;
    Register opened_in = Register::none;  // of a phi
    Range range{};                        // the last of its ranges that was looked at
    uint32_t next_range = 0;
    RegisterSet avoid{};  // of a guide
  };
  // A copy of the map. For each bank it lists the holders of all registers up to the last that is occupied.
  struct Map {
    RegisterSet occupied{};
    RegisterSet dirty{};
    std::array<uint32_t, 2>
        first{};  // where in `saved_holders_` each bank starts, less the number of its first register
  };
  struct BlockState {
    Map on_entry{};  // kept only where edges meet
    Map on_exit{};
    RegisterSet phis{};
    RegisterSet written_early{};  // in front of its branch, for the sake of one edge
    bool has_frame = false;
  };
  // A value that a loop's header could hold in a register.
  struct Candidate {
    Virtual value;
    Virtual arriving;  // the value itself, or the input of a phi
    float weight;
    Register reg = Register::none;
  };
  struct Seat {
    Candidate* candidate;
    RegisterSet choices;
  };
  struct LoopDemand {
    std::array<int, 2> temporaries{};              // for each bank: the most values live beyond those at the header
    std::array<int, 2> lasting_temporaries{};      // the same, across a clobber
    std::array<float, register_count> clobbers{};  // how often each register is overwritten
    RegisterSet clobbered{};
    bool has_call = false;
  };

  const VirtualInfo& info(Virtual value) const { return function_->values[value]; }
  RegisterSet bank_registers(Virtual value) const { return registers_.allocatable & RegisterSet::of(info(value).bank); }
  Virtual holder(Register reg) const { return holders_[size_t(reg)]; }
  Virtual holder(const Map& map, Register reg) const {
    return saved_holders_[map.first[size_t(bank_of(reg))] + uint32_t(reg)];
  }
  Place place(Virtual value, Register reg) const { return reg == Register::none ? edits_.home(value) : place_of(reg); }
  Register hint(Virtual value) const { return values_[values_[value].guide].hint; }
  bool is_pinned(Virtual value) const { return !loops_.empty() && values_[groups_[value]].pinned_by == loops_.back(); }

  // The point must not lie before that of an earlier question. Never true of a constant.
  bool is_live(Virtual value, Point point) {
    ValueState& state = values_[value];
    while (state.range.to <= point) {
      bool has_more = state.next_range < liveness_[value].ranges.end;
      state.range = has_more ? liveness_.range(state.next_range++) : Range{UINT32_MAX, UINT32_MAX};
    }
    return state.range.from <= point;
  }
  // At the start of the block being opened. A constant is live only in a loop that has pinned it.
  bool is_live_in(Virtual value) {
    return is_live(value, read_point(index_)) || (info(value).is_constant() && is_pinned(value));
  }

  void occupy(Register reg, Virtual value, bool is_dirty) {
    holders_[size_t(reg)] = value;
    values_[value].reg = reg;
    occupied_ |= reg;
    touched_ |= reg;
    if (is_dirty) dirty_ |= reg;
  }
  void vacate(Register reg) {
    values_[holder(reg)].reg = Register::none;
    occupied_ -= reg;
    dirty_ -= reg;
  }
  void relocate(Register from, Register to) {
    Virtual value = holder(from);
    bool is_dirty = dirty_.contains(from);
    vacate(from);
    occupy(to, value, is_dirty);
  }

  // choice.cpp
  void find_hints();
  Register choose(Virtual value, RegisterSet forbidden, RegisterSet tied = {});
  Register choose_free(Virtual value, RegisterSet free, RegisterSet tied) const;
  RegisterSet paid_for() const;
  RegisterSet unclaimed(RegisterSet candidates, Virtual value) const;
  Register least_valuable(RegisterSet candidates);
  float worth(Virtual value);
  uint32_t next_use(Virtual value, Point from);
  void evict(Register reg);
  void retire(Register reg);

  // instructions.cpp
  void scan_instruction(const Instruction& instruction);
  RegisterSet meet_constraints(const Instruction& instruction);
  void shelter(RegisterSet threatened, RegisterSet unsafe);
  RegisterSet load_uses(std::span<Operand> operands, RegisterSet taken, RegisterSet clobbers);
  bool should_fold(Virtual value, RegisterSet forbidden);
  void make_way_for(Virtual result, RegisterSet reserved, RegisterSet read);
  void define(Operand& operand, RegisterSet forbidden, RegisterSet tied);
  bool outlives_instruction(Virtual value);

  // blocks.cpp
  void enter(Block block);
  void leave(Block block);
  uint32_t likeliest_predecessor(Block block) const;
  bool pass_through(Block block);
  void retire_dead();
  Map save_map();
  void restore_map(const Map& map);
  Register find(const Map& map, Virtual value, RegisterSet among) const;
  RegisterSet shared_by(const Map& first, const Map& second) const;
  void open_merge(Block block, uint32_t position);
  bool stays_in_slot(Block block, const Phi& phi) const;
  void drop_rarely_held(Block block);
  void open_phi(Virtual phi, Register reg);
  void connect(Block from, Block to);
  bool move_before_branch(Block edge);

  // loops.cpp
  void open_loop(Block header, uint32_t position);
  void close_loops_before(Block block);
  void pin(Block header);
  LoopDemand survey_loop(Block header);
  void survey_block(Block block, LoopDemand& demand);
  void weigh(Virtual value, float weight);
  void add_candidate(Virtual value, Virtual arriving);
  void seat_candidates(Bank bank, const LoopDemand& demand, float entry_frequency);
  void pick_registers(std::span<const Seat> seats);

  const RegisterFile& registers_;
  const Liveness& liveness_;
  const Groups& groups_;
  Function* function_ = nullptr;
  Edits edits_;
  Table<Virtual, ValueState> values_;
  Table<Block, BlockState> blocks_;
  std::vector<Virtual> saved_holders_;

  // Where the scan is.
  Block block_ = Block::entry;
  Block last_scanned_ = Block::entry;
  uint32_t index_ = 0;
  float frequency_ = 1;
  bool has_frame_ = false;    // on this path, so that callee-saved registers cost nothing more once saved
  std::vector<Block> loops_;  // the headers around it, the innermost last

  // The map.
  std::array<Virtual, register_count> holders_{};
  RegisterSet occupied_;
  RegisterSet dirty_;                           // their values may not be in their slots
  RegisterSet touched_;                         // ever
  std::array<Point, register_count> claims_{};  // when a group will want each register back

  std::vector<Candidate> candidates_;
  Table<Virtual, uint32_t> candidate_of_;  // by group; stale entries are told by looking at the candidate
};

}  // namespace c0n::regalloc
