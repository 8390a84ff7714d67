// Chooses the map at a loop's header, which every iteration must restore.
//
// The values that the loop uses most get the registers that its temporaries leave, and are loaded in front of it;
// constants are hoisted this way. The rest are stored in front of it. Those chosen are pinned: inside the loop they
// aim at their register, and are evicted only at the price of a reload before the next iteration.
#include <algorithm>

#include "regalloc/scan/scan.h"

namespace c0n::regalloc {
namespace {

constexpr uint32_t tallest_loop_surveyed = 4;  // each instruction is looked at once for each such loop around it
constexpr float rare_share = 0.2F;             // of the header's frequency
constexpr float cheap_constant_share = 0.25F;
constexpr float shelter_cost = 1.0F;  // of saving a value from one clobber, against one use from memory

}  // namespace

void Scan::open_loop(Block header, uint32_t position) {
  candidates_.clear();
  if (candidate_of_.size() < values_.size()) candidate_of_.resize(values_.size());
  for (const Phi& phi : function_->phis(header))
    if (liveness_.is_used(phi.result)) add_candidate(phi.result, function_->input(phi, position));
  for (Register reg : occupied_)
    if (is_live_in(holder(reg))) add_candidate(holder(reg), holder(reg));
  LoopDemand demand = survey_loop(header);
  has_frame_ |= demand.has_call;

  std::ranges::sort(candidates_, [](const Candidate& a, const Candidate& b) {
    return a.weight != b.weight ? a.weight > b.weight : a.value < b.value;
  });
  float entry_frequency = function_->blocks[function_->predecessors(header)[position]].frequency;
  seat_candidates(Bank::general, demand, entry_frequency);
  seat_candidates(Bank::vector, demand, entry_frequency);

  RegisterSet stays_dirty;
  for (const Candidate& candidate : candidates_)
    if (dirty_.contains(values_[candidate.value].reg)) stays_dirty |= candidate.reg;
  for (Register reg : occupied_) vacate(reg);
  for (const Candidate& candidate : candidates_) {
    if (candidate.reg == Register::none) continue;
    if (liveness_[candidate.value].block == header)
      open_phi(candidate.value, candidate.reg);
    else
      occupy(candidate.reg, candidate.value, stays_dirty.contains(candidate.reg));
  }
  loops_.push_back(header);
}

void Scan::close_loops_before(Block block) {
  size_t depth = loops_.size();
  while (!loops_.empty() && liveness_.loop(loops_.back()).last < block) loops_.pop_back();
  if (loops_.size() != depth && !loops_.empty()) pin(loops_.back());
}

void Scan::pin(Block header) {
  const Map& map = blocks_[header].on_entry;
  for (Register reg : map.occupied) {
    Virtual group = groups_[holder(map, reg)];
    values_[holder(map, reg)].guide = group;
    values_[group].hint = reg;
    values_[group].pinned_by = header;
  }
}

// Weighs the candidates, adds those that are in no register yet, and measures what else the loop needs.
Scan::LoopDemand Scan::survey_loop(Block header) {
  const LoopShape& shape = liveness_.loop(header);
  LoopDemand demand;
  if (shape.height > tallest_loop_surveyed || !function_->is_optimised) return demand;
  for (uint32_t number = index_of(header); number <= index_of(shape.last); ++number)
    if (!function_->blocks[Block(number)].cold) survey_block(Block(number), demand);

  std::span<const Block> predecessors = function_->predecessors(header);
  for (uint32_t position = 0; position < predecessors.size(); ++position) {
    if (predecessors[position] < header) continue;
    for (const Phi& phi : function_->phis(header)) {
      Virtual input = function_->input(phi, position);
      if (groups_[input] == groups_[phi.result]) continue;
      float frequency = function_->blocks[predecessors[position]].frequency;
      weigh(phi.result, frequency);
      if (!info(input).is_constant()) weigh(input, frequency);
    }
  }
  return demand;
}

void Scan::survey_block(Block block, LoopDemand& demand) {
  auto pressure_beyond_header = [&](Bank bank, Point point) {
    return liveness_.pressure(bank, point) - liveness_.pressure(bank, read_point(index_));
  };
  auto note_pressure = [&](std::array<int, 2>& most, Point point) {
    for (Bank bank : {Bank::general, Bank::vector})
      most[size_t(bank)] = std::max(most[size_t(bank)], pressure_beyond_header(bank, point));
  };
  const BlockData& data = function_->blocks[block];
  // What an inner loop uses can be loaded in front of it, so it counts once.
  float frequency = std::min(data.frequency, frequency_);
  bool is_rare = frequency < rare_share * frequency_;
  for (uint32_t index = data.instructions.begin; index < data.instructions.end; ++index) {
    const Instruction& instruction = function_->instructions[index];
    RegisterSet clobbers = instruction.clobbers;
    int constants = 0;  // that will probably be made on the spot
    for (const Operand& operand : function_->operands(instruction)) {
      const VirtualInfo& value = info(operand.value);
      if (operand.has(Operand::fixed)) clobbers |= operand.reg;
      if (value.is_constant() && operand.has(Operand::fixed)) continue;
      constants += value.is_cheap && value.bank == Bank::general;
      weigh(operand.value, frequency * (value.is_cheap ? cheap_constant_share : reload_share(operand)));
    }
    if (!is_rare) note_pressure(demand.temporaries, write_point(index));
    if (!is_rare && constants > 0) {
      int& most = demand.temporaries[size_t(Bank::general)];
      most = std::max(most, pressure_beyond_header(Bank::general, read_point(index)) + constants);
    }
    if (clobbers.empty()) continue;
    if (!is_rare) note_pressure(demand.lasting_temporaries, write_point(index));
    for (Register reg : clobbers) demand.clobbers[size_t(reg)] += frequency;
    demand.clobbered |= clobbers;
    demand.has_call |= instruction.has(Instruction::calls);
  }
}

void Scan::weigh(Virtual value, float weight) {
  Virtual group = groups_[value];
  uint32_t index = candidate_of_[group];
  if (index >= candidates_.size() || groups_[candidates_[index].value] != group) {
    if (!info(value).is_constant() && (liveness_[value].block >= block_ || !is_live_in(value))) return;
    index = uint32_t(candidates_.size());
    add_candidate(value, value);
  }
  candidates_[index].weight += weight;
}

void Scan::add_candidate(Virtual value, Virtual arriving) {
  candidate_of_[groups_[value]] = uint32_t(candidates_.size());
  candidates_.push_back({value, arriving, 0});
}

// Decides which candidates of one bank get a register, and from which set. They are in order of weight, and the map
// is still the predecessor's.
void Scan::seat_candidates(Bank bank, const LoopDemand& demand, float entry_frequency) {
  RegisterSet all = registers_.allocatable & RegisterSet::of(bank);
  size_t room = size_t(std::max(all.count() - std::max(demand.temporaries[size_t(bank)], 1), all.count() / 3));

  // A tier is the registers that are overwritten equally often. The best ones are handed out first, less those that
  // the loop's own values need to get across its clobbers; the pressure there includes the clobber's result.
  RegisterSet tier = all - demand.clobbered;
  RegisterSet worse = all & demand.clobbered;
  int left_in_tier = tier.count() - std::clamp(demand.lasting_temporaries[size_t(bank)] - 1, 0, tier.count() / 3);
  float tier_cost = 0;
  auto open_next_tier = [&] {
    tier_cost = demand.clobbers[size_t(worse.first())];
    for (Register reg : worse) tier_cost = std::min(tier_cost, demand.clobbers[size_t(reg)]);
    tier = {};
    for (Register reg : worse)
      if (demand.clobbers[size_t(reg)] == tier_cost) tier |= reg;
    worse -= tier;
    left_in_tier = tier.count();
  };

  std::array<Seat, bank_size> seats;
  size_t count = 0;
  for (Candidate& candidate : candidates_) {
    Virtual value = candidate.value;
    if (info(value).bank != bank || count == room) continue;
    bool is_phi = liveness_[value].block == block_;
    if (is_phi && (values_[groups_[value]].avoid & demand.clobbered).empty()) {
      seats[count++] = {&candidate, all};
      continue;
    }
    if (left_in_tier == 0 && !worse.empty()) open_next_tier();
    float gain = candidate.weight - tier_cost * (is_phi ? 2 * shelter_cost : shelter_cost);
    // A value that gains nothing may keep the register it has, but is not worth another.
    bool is_worth_it =
        gain > (is_phi ? 0 : entry_frequency) || (gain >= 0 && tier.contains(values_[candidate.arriving].reg));
    if (left_in_tier == 0 || !is_worth_it) continue;
    --left_in_tier;
    seats[count++] = {&candidate, tier};
  }
  pick_registers(std::span(seats).first(count));
}

// Those that can stay where they are go first, and those that can go anywhere last.
void Scan::pick_registers(std::span<const Seat> seats) {
  RegisterSet free = registers_.allocatable;
  auto take = [&](const Seat& seat, RegisterSet options) {
    if (seat.candidate->reg != Register::none) return;
    seat.candidate->reg = (options & seat.choices & free).first();
    free -= seat.candidate->reg;
  };
  for (const Seat& seat : seats) take(seat, values_[seat.candidate->arriving].reg);
  for (const Seat& seat : seats) take(seat, hint(seat.candidate->value));
  for (bool anywhere : {false, true}) {
    for (const Seat& seat : seats) {
      if ((seat.choices == bank_registers(seat.candidate->value)) != anywhere) continue;
      take(seat, registers_.caller_saved());
      take(seat, paid_for());
      if (!info(seat.candidate->value).is_cheap) take(seat, free);
    }
  }
}

}  // namespace c0n::regalloc
