// Carries the map from block to block, and puts moves on the edges where two maps differ.
#include <algorithm>

#include "regalloc/scan/scan.h"

namespace c0n::regalloc {
namespace {

// Where edges meet, a value stays in its register unless the edges that would have to load it are taken this often.
constexpr float tolerated_reload_share = 0.3F;
constexpr float share_worth_early_moves = 0.3F;
constexpr size_t most_early_moves = 2;

bool only_carries_edge(const BlockData& block) {
  return block.instructions.size() == 1 && block.predecessors.size() == 1 && block.successors.size() == 1;
}

}  // namespace

void Scan::run(Function& function) {
  function_ = &function;
  edits_.start(function, groups_);
  values_.assign(function.values.size(), {});
  blocks_.assign(function.blocks.size(), {});
  saved_holders_.clear();
  loops_.clear();
  occupied_ = dirty_ = touched_ = {};
  claims_.fill(0);
  find_hints();

  for (Block block : function.blocks.ids()) {
    if (pass_through(block)) continue;
    enter(block);
    for (; index_ < function.blocks[block].instructions.end; ++index_) scan_instruction(function.instructions[index_]);
    leave(block);
  }
  edits_.finish();
}

// Many blocks only carry an edge. Such a one takes over its predecessor's map as it is, dead values and all.
bool Scan::pass_through(Block block) {
  if (!only_carries_edge(function_->blocks[block])) return false;
  const BlockState& before = blocks_[function_->predecessors(block)[0]];
  blocks_[block].on_exit = before.on_exit;
  blocks_[block].has_frame = before.has_frame;
  Block next = function_->successors(block)[0];
  if (next <= block) connect(block, next);
  return true;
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
  if (from != last_scanned_) restore_map(blocks_[from].on_exit);
  if (predecessors.size() == 1) return retire_dead();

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
  last_scanned_ = block;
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

void Scan::retire_dead() {
  for (Register reg : occupied_)
    if (!is_live_in(holder(reg))) retire(reg);
}

Scan::Map Scan::save_map() {
  Map map = {occupied_, dirty_};
  for (Bank bank : {Bank::general, Bank::vector}) {
    RegisterSet part = occupied_ & RegisterSet::of(bank);
    if (part.empty()) continue;
    uint32_t start = uint32_t(bank) * bank_size;
    map.first[size_t(bank)] = uint32_t(saved_holders_.size()) - start;
    saved_holders_.insert(saved_holders_.end(), &holders_[start], &holders_[size_t(part.last())] + 1);
  }
  return map;
}

void Scan::restore_map(const Map& map) {
  for (Register reg : occupied_)
    if (!map.occupied.contains(reg) || holder(map, reg) != holder(reg)) vacate(reg);
  for (Register reg : map.occupied - occupied_) occupy(reg, holder(map, reg), false);
  dirty_ = map.dirty;
}

Register Scan::find(const Map& map, Virtual value, RegisterSet among) const {
  for (Register reg : map.occupied& among)
    if (holder(map, reg) == value) return reg;
  return Register::none;
}

RegisterSet Scan::shared_by(const Map& first, const Map& second) const {
  uint64_t shared = 0;
  for (Register reg : first.occupied & second.occupied)
    shared |= uint64_t(holder(first, reg) == holder(second, reg)) << uint32_t(reg);
  return RegisterSet::from_bits(shared);
}

// Starts from the map of the likeliest predecessor, so that its edge needs few moves.
void Scan::open_merge(Block block, uint32_t position) {
  candidates_.clear();
  for (const Phi& phi : function_->phis(block)) {
    Virtual input = function_->input(phi, position);
    if (liveness_.is_used(phi.result) && !stays_in_slot(block, phi))
      candidates_.push_back({phi.result, input, 0, values_[input].reg});
  }
  retire_dead();
  drop_rarely_held(block);

  auto try_register = [&](Virtual phi, Register reg) {
    if (values_[phi].reg == Register::none && reg != Register::none && !occupied_.contains(reg)) open_phi(phi, reg);
  };
  for (const Candidate& phi : candidates_)
    if (is_pinned(phi.value)) try_register(phi.value, hint(phi.value));
  for (const Candidate& phi : candidates_) try_register(phi.value, phi.reg);
  for (const Candidate& phi : candidates_) {
    if (values_[phi.value].reg != Register::none) continue;
    Register reg = choose_free(phi.value, bank_registers(phi.value) - occupied_, {});
    if (reg != Register::none) open_phi(phi.value, reg);
  }
}

// Whether a phi's inputs mostly arrive in the slot that they share with it, where it then costs nothing.
bool Scan::stays_in_slot(Block block, const Phi& phi) const {
  if (is_pinned(phi.result)) return false;
  std::span<const Block> predecessors = function_->predecessors(block);
  float balance = 0;
  for (uint32_t position = 0; position < predecessors.size(); ++position) {
    Virtual input = function_->input(phi, position);
    const Map& map = blocks_[predecessors[position]].on_exit;
    bool is_in_slot = groups_[input] == groups_[phi.result] && edits_.may_be_in_slot(input) &&
                      find(map, input, map.occupied) == Register::none;
    float frequency = function_->blocks[predecessors[position]].frequency;
    balance += is_in_slot ? frequency : -frequency;
  }
  return balance > 0;
}

// Also marks as dirty what is dirty on any edge, so that no edge has to store it.
void Scan::drop_rarely_held(Block block) {
  std::array<float, register_count> reloads;
  RegisterSet reloaded;
  for (Block from : function_->predecessors(block)) {
    const Map& map = blocks_[from].on_exit;
    RegisterSet absent = occupied_;
    for (Register there : map.occupied) {
      Register here = values_[holder(map, there)].reg;
      absent -= here;
      if (map.dirty.contains(there)) dirty_ |= here;
    }
    for (Register reg : absent)
      reloads[size_t(reg)] = function_->blocks[from].frequency + (reloaded.contains(reg) ? reloads[size_t(reg)] : 0);
    reloaded |= absent;
  }
  for (Register reg : reloaded)
    if (reloads[size_t(reg)] > tolerated_reload_share * frequency_ && !is_pinned(holder(reg))) vacate(reg);
}

void Scan::open_phi(Virtual phi, Register reg) {
  occupy(reg, phi, true);
  values_[phi].opened_in = reg;
  blocks_[block_].phis |= reg;
  edits_.note_definition(phi, reg, index_, frequency_);
  if (!is_pinned(phi)) values_[values_[phi].guide].hint = reg;
}

// Adds the moves that turn the map at the end of one block into that at the start of the next.
void Scan::connect(Block from, Block to) {
  const BlockData& source = function_->blocks[from];
  uint32_t jump = source.instructions.end - 1;
  const Map& before = blocks_[from].on_exit;
  const Map& after = blocks_[to].on_entry;
  // What a backward edge brings under the name of a phi is left from the last time round.
  RegisterSet kept = shared_by(before, after) - blocks_[to].phis;

  for (Register reg : before.dirty - (kept & after.dirty)) {
    Virtual value = holder(before, reg);
    bool is_live = liveness_[value].block != to && liveness_.is_live(value, start_of(function_->blocks[to]));
    if (is_live && find(after, value, after.dirty - kept) == Register::none)
      edits_.store(jump, value, reg, source.frequency);
  }
  for (Register reg : after.occupied - kept - blocks_[to].phis) {
    Virtual value = holder(after, reg);
    edits_.parallel().add(place_of(reg), place(value, find(before, value, before.occupied - kept)), info(value).size);
  }
  for (const Phi& phi : function_->phis(to)) {
    Virtual input = function_->input(phi, source.position);
    Register wanted = values_[phi.result].opened_in;
    if (find(before, input, wanted) != Register::none || !liveness_.is_used(phi.result)) continue;
    Register reg = find(before, input, before.occupied);
    if (wanted != Register::none || groups_[input] != groups_[phi.result])
      edits_.parallel().add(place(phi.result, wanted), place(input, reg), info(input).size);
    else if (before.dirty.contains(reg))
      edits_.store(jump, input, reg, source.frequency);
  }
  if (edits_.parallel().empty() || move_before_branch(from)) return;
  RegisterSet paid = registers_.caller_saved() | (blocks_[from].has_frame ? touched_ : RegisterSet());
  edits_.place_parallel(jump, paid - after.occupied);
}

// A move or two on an edge out of a branch can be made in front of the branch, if they write only free registers. That
// costs the other way less than a jump costs this one.
bool Scan::move_before_branch(Block edge) {
  const BlockData& data = function_->blocks[edge];
  if (!only_carries_edge(data) || data.cold) return false;
  Block fork = function_->predecessors(edge)[0];
  const BlockData& forking = function_->blocks[fork];
  if (forking.successors.size() != 2 || data.frequency < share_worth_early_moves * forking.frequency) return false;

  uint32_t branch = forking.instructions.end - 1;
  BlockState& state = blocks_[fork];
  RegisterSet free = state.has_frame ? registers_.allocatable : registers_.caller_saved();
  free -= state.on_exit.occupied | state.written_early | function_->instructions[branch].clobbers;
  for (const Operand& operand : function_->operands(function_->instructions[branch])) free -= operand.reg;
  std::span<const Move> moves = edits_.parallel().pending();
  auto is_harmless = [&](const Move& move) {
    return is_register(move.to) && free.contains(register_at(move.to)) &&
           (is_register(move.from) || info(value_at(move.from)).is_cheap);
  };
  if (moves.size() > most_early_moves || !std::ranges::all_of(moves, is_harmless)) return false;
  for (const Move& move : moves) state.written_early |= register_at(move.to);
  edits_.place_parallel(branch);
  return true;
}

}  // namespace c0n::regalloc
