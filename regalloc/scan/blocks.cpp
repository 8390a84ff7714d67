// Carries the map from block to block, and puts moves on the edges where two maps differ.
#include "regalloc/scan/scan.h"

namespace c0n::regalloc {
namespace {

// Where edges meet, a value stays in its register unless the edges that would have to load it are taken this often.
constexpr float tolerated_reload_share = 0.3F;

}  // namespace

void Scan::run(Function& function) {
  function_ = &function;
  edits_.start(function, groups_);
  values_.assign(function.values.size(), {});
  blocks_.assign(function.blocks.size(), {});
  holdings_.clear();
  loops_.clear();
  occupied_ = dirty_ = touched_ = {};
  claims_.fill(0);
  find_hints();
  for (Block block : function.blocks.ids()) {
    uint32_t position = 0;
    for (Block predecessor : function.predecessors(block)) blocks_[predecessor].position = position++;
  }

  for (Block block : function.blocks.ids()) {
    enter(block);
    for (; index_ < function.blocks[block].instructions.end; ++index_) scan_instruction(function.instructions[index_]);
    leave(block);
  }
  edits_.finish();
}

void Scan::enter(Block block) {
  const BlockData& data = function_->blocks[block];
  block_ = block;
  index_ = data.instructions.begin;
  frequency_ = data.frequency;
  has_frame_ = liveness_.has_call(block);
  if (block == Block::entry) return;

  close_loops_before(block);
  std::span<const Block> predecessors = function_->predecessors(block);
  uint32_t position = likeliest_predecessor(block);
  Block from = predecessors[position];
  has_frame_ |= blocks_[from].has_frame;
  if (index_of(from) + 1 != index_of(block)) restore_map(blocks_[from].on_exit);
  if (predecessors.size() == 1) {
    for (Register reg : occupied_)
      if (!is_live_in(holder(reg), block)) retire(reg);
    return;
  }

  bool is_header = liveness_.loop(block).last != Block::none;
  if (is_header)
    open_loop(block, position);
  else
    open_merge(block, position);
  blocks_[block].on_entry = save_map();
  if (is_header) pin(block);
  for (Block predecessor : predecessors)
    if (predecessor < block) connect(predecessor, block);
}

void Scan::leave(Block block) {
  std::span<const Block> successors = function_->successors(block);
  if (successors.empty()) return;
  blocks_[block].on_exit = save_map();
  blocks_[block].has_frame = has_frame_ || !(occupied_ & registers_.callee_saved).empty();
  if (successors[0] <= block) connect(block, successors[0]);
}

// Among those already scanned.
uint32_t Scan::likeliest_predecessor(Block block) const {
  std::span<const Block> predecessors = function_->predecessors(block);
  uint32_t best = 0;
  float highest = -1;
  for (uint32_t position = 0; position < predecessors.size(); ++position) {
    float frequency = function_->blocks[predecessors[position]].frequency;
    if (predecessors[position] >= block || frequency <= highest) continue;
    best = position;
    highest = frequency;
  }
  return best;
}

// The block's own phis do not count: what an edge brings under their name is left from the last time round.
bool Scan::is_live_in(Virtual value, Block block) const {
  if (info(value).is_constant()) return is_pinned(value);
  return liveness_[value].block != block && liveness_.is_live(value, start_of(function_->blocks[block]));
}

Slice Scan::save_map() {
  uint32_t begin = uint32_t(holdings_.size());
  for (Register reg : occupied_) holdings_.push_back({holder(reg), reg, dirty_.contains(reg)});
  return {begin, uint32_t(holdings_.size())};
}

void Scan::restore_map(Slice map) {
  for (Register reg : occupied_) vacate(reg);
  for (const Holding& holding : map.of(holdings_)) occupy(holding.reg, holding.value, holding.is_dirty);
}

// Starts from the map of the likeliest predecessor, so that its edge needs few moves.
void Scan::open_merge(Block block, uint32_t position) {
  candidates_.clear();
  for (const Phi& phi : function_->phis(block)) {
    Virtual input = function_->input(phi, position);
    if (liveness_.is_used(phi.result)) candidates_.push_back({phi.result, input, 0, values_[input].reg});
  }
  for (Register reg : occupied_)
    if (!is_live_in(holder(reg), block)) retire(reg);
  drop_rarely_held(block);

  for (const Candidate& phi : candidates_) {
    Register home = is_pinned(phi.value) ? hint(phi.value) : Register::none;
    if (home != Register::none && !occupied_.contains(home))
      open_phi(phi.value, home);
    else if (phi.reg != Register::none && !occupied_.contains(phi.reg))
      open_phi(phi.value, phi.reg);
  }
  for (const Candidate& phi : candidates_) {
    bool is_in_own_slot = phi.reg == Register::none && groups_[phi.arriving] == groups_[phi.value];
    if (values_[phi.value].reg != Register::none || (is_in_own_slot && !is_pinned(phi.value))) continue;
    Register reg = choose_free(phi.value, bank_registers(phi.value) - occupied_, {});
    if (reg != Register::none) open_phi(phi.value, reg);
  }
}

// Also marks as dirty what is dirty on any edge, so that no edge has to store it.
void Scan::drop_rarely_held(Block block) {
  std::array<float, register_count> reloads;
  for (Register reg : occupied_) reloads[size_t(reg)] = 0;
  for (Block from : function_->predecessors(block)) {
    RegisterSet absent = occupied_;
    for (const Holding& holding : blocks_[from].on_exit.of(holdings_)) {
      Register reg = values_[holding.value].reg;
      absent -= reg;
      if (holding.is_dirty) dirty_ |= reg;
    }
    for (Register reg : absent) reloads[size_t(reg)] += function_->blocks[from].frequency;
  }
  for (Register reg : occupied_)
    if (reloads[size_t(reg)] > tolerated_reload_share * frequency_ && !is_pinned(holder(reg))) vacate(reg);
}

void Scan::open_phi(Virtual phi, Register reg) {
  occupy(reg, phi, true);
  edits_.note_definition(phi, reg, index_, frequency_);
  if (!is_pinned(phi)) values_[values_[phi].guide].hint = reg;
}

// Adds the moves that turn the map at the end of one block into that at the start of the next.
void Scan::connect(Block from, Block to) {
  const BlockData& source = function_->blocks[from];
  uint32_t jump = source.instructions.end - 1;
  std::span<const Holding> before = blocks_[from].on_exit.of(holdings_);
  std::span<const Holding> after = blocks_[to].on_entry.of(holdings_);

  // First note what the destination expects to find in slots, and where it wants its phis.
  RegisterSet stays_dirty;
  for (const Holding& holding : after) {
    values_[holding.value].elsewhere = holding.reg;
    if (holding.is_dirty) stays_dirty |= holding.reg;
  }
  for (const Holding& holding : before) {
    if (holding.is_dirty && !stays_dirty.contains(values_[holding.value].elsewhere) && is_live_in(holding.value, to))
      edits_.store(jump, holding.value, holding.reg, source.frequency);
  }
  candidates_.clear();
  for (const Phi& phi : function_->phis(to)) {
    Virtual input = function_->input(phi, blocks_[from].position);
    if (liveness_.is_used(phi.result)) candidates_.push_back({phi.result, input, 0, values_[phi.result].elsewhere});
  }
  for (const Holding& holding : after) {
    values_[holding.value].elsewhere = Register::none;
    if (liveness_[holding.value].block != to) candidates_.push_back({holding.value, holding.value, 0, holding.reg});
  }

  RegisterSet dirty;
  for (const Holding& holding : before) {
    values_[holding.value].elsewhere = holding.reg;
    if (holding.is_dirty) dirty |= holding.reg;
  }
  for (const Candidate& wanted : candidates_) {
    Register reg = values_[wanted.arriving].elsewhere;
    if (wanted.reg != Register::none || groups_[wanted.arriving] != groups_[wanted.value])
      edits_.parallel().add(place(wanted.value, wanted.reg), place(wanted.arriving, reg), info(wanted.arriving).size);
    else if (dirty.contains(reg))
      edits_.store(jump, wanted.arriving, reg, source.frequency);
  }
  for (const Holding& holding : before) values_[holding.value].elsewhere = Register::none;
  edits_.place_parallel(jump);
}

}  // namespace c0n::regalloc
