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
constexpr float shelter_cost = 1.5F;  // of saving a value from one clobber, against one use from memory

}  // namespace

void Scan::open_loop(Block header, uint32_t position) {
  candidates_.clear();
  if (candidate_of_.size() < values_.size()) candidate_of_.resize(values_.size());
  for (const Phi& phi : function_->phis(header))
    if (liveness_.is_used(phi.result)) add_candidate(phi.result, function_->input(phi, position));
  for (Register reg : occupied_)
    if (is_live_in(holder(reg), header)) add_candidate(holder(reg), holder(reg));
  LoopDemand demand = survey_loop(header);
  has_frame_ |= demand.has_call;

  std::sort(candidates_.begin(), candidates_.end(), [](const Candidate& a, const Candidate& b) {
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
  for (const Holding& holding : blocks_[header].on_entry.of(holdings_)) {
    Virtual group = groups_[holding.value];
    values_[holding.value].guide = group;
    values_[group].hint = holding.reg;
    values_[group].pinned_by = header;
  }
}

// Weighs the candidates, adds those that are in no register yet, and measures what else the loop needs.
Scan::LoopDemand Scan::survey_loop(Block header) {
  const LoopShape& shape = liveness_.loop(header);
  LoopDemand demand;
  if (shape.height > tallest_loop_surveyed) return demand;

  Point start = read_point(index_);
  auto note_pressure = [&](std::array<int, 2>& most, Point point) {
    for (Bank bank : {Bank::general, Bank::vector})
      most[size_t(bank)] =
          std::max(most[size_t(bank)], liveness_.pressure(bank, point) - liveness_.pressure(bank, start));
  };
  for (uint32_t number = index_of(header); number <= index_of(shape.last); ++number) {
    const BlockData& block = function_->blocks[Block(number)];
    // What an inner loop uses can be loaded in front of it, so it counts once.
    float frequency = std::min(block.frequency, frequency_);
    bool is_rare = frequency < rare_share * frequency_;
    for (uint32_t index = block.instructions.begin; index < block.instructions.end; ++index) {
      const Instruction& instruction = function_->instructions[index];
      RegisterSet clobbers = instruction.clobbers;
      for (const Operand& operand : function_->operands(instruction)) {
        weigh(operand, header, frequency);
        if (operand.has(Operand::fixed)) clobbers |= operand.reg;
      }
      if (is_rare) continue;
      note_pressure(demand.temporaries, write_point(index));
      if (clobbers.empty()) continue;
      note_pressure(demand.lasting_temporaries, write_point(index));
      demand.clobbered |= clobbers;
      demand.clobber_frequency += frequency;
      demand.has_call |= instruction.has(Instruction::calls);
    }
  }
  return demand;
}

void Scan::weigh(const Operand& operand, Block header, float frequency) {
  Virtual group = groups_[operand.value];
  const VirtualInfo& value = info(operand.value);
  if (value.is_constant() && operand.has(Operand::fixed)) return;
  uint32_t index = candidate_of_[group];
  if (index >= candidates_.size() || groups_[candidates_[index].value] != group) {
    if (!value.is_constant() && !is_live_in(operand.value, header)) return;
    index = uint32_t(candidates_.size());
    add_candidate(operand.value, operand.value);
  }
  candidates_[index].weight += frequency * (value.is_cheap ? cheap_constant_share : reload_share(operand));
}

void Scan::add_candidate(Virtual value, Virtual arriving) {
  candidate_of_[groups_[value]] = uint32_t(candidates_.size());
  candidates_.push_back({value, arriving, 0});
}

// Gives registers to the candidates of one bank, which are in order of weight. The map is still the predecessor's.
void Scan::seat_candidates(Bank bank, const LoopDemand& demand, float entry_frequency) {
  RegisterSet all = registers_.allocatable & RegisterSet::of(bank);
  RegisterSet safe = all - demand.clobbered;
  int wanted = 0;
  for (const Candidate& candidate : candidates_)
    wanted += info(candidate.value).bank == bank && candidate.weight > 0 && !info(candidate.value).is_cheap;
  int seats = all.count() - std::max(demand.temporaries[size_t(bank)], 1);
  // Whatever stays in memory needs a register to be loaded into.
  if (wanted > seats) seats = std::max(seats - 1, all.count() / 3);
  // The pressure at a clobber includes that instruction's own result.
  int safe_seats = safe.count() - std::clamp(demand.lasting_temporaries[size_t(bank)] - 1, 0, safe.count() / 3);

  struct Seat {
    Candidate* candidate;
    RegisterSet choices;
  };
  std::array<Seat, bank_size> chosen;
  int count = 0;
  for (Candidate& candidate : candidates_) {
    Virtual value = candidate.value;
    if (info(value).bank != bank || count == seats) continue;
    bool is_phi = liveness_[value].block == block_;
    bool is_held = values_[candidate.arriving].reg != Register::none;
    if (!is_phi && !is_held && candidate.weight <= entry_frequency) continue;
    if (is_phi && (values_[groups_[value]].avoid & demand.clobbered).empty()) {
      chosen[size_t(count++)] = {&candidate, all};
    } else if (safe_seats > 0) {
      // A value that only passes through keeps the register it has, but is not worth another.
      Register now = values_[value].reg;
      if (!is_phi && candidate.weight == 0 && !safe.contains(now)) continue;
      --safe_seats;
      chosen[size_t(count++)] = {&candidate, safe};
    } else if (candidate.weight > shelter_cost * demand.clobber_frequency * (is_phi ? 2.0F : 1.0F)) {
      chosen[size_t(count++)] = {&candidate, all - safe};
    }
  }

  // Those that can stay where they are go first, and those that can go anywhere last.
  RegisterSet free = all;
  auto take = [&](const Seat& seat, RegisterSet options) {
    if (seat.candidate->reg != Register::none) return;
    seat.candidate->reg = (options & seat.choices & free).first();
    free -= seat.candidate->reg;
  };
  std::span<const Seat> seated = std::span(chosen).first(size_t(count));
  for (const Seat& seat : seated) take(seat, values_[seat.candidate->arriving].reg);
  for (const Seat& seat : seated) take(seat, hint(seat.candidate->value));
  for (bool anywhere : {false, true}) {
    for (const Seat& seat : seated) {
      if ((seat.choices == all) != anywhere) continue;
      take(seat, registers_.caller_saved());
      take(seat, paid_for());
      if (!info(seat.candidate->value).is_cheap) take(seat, all);
    }
  }
}

}  // namespace c0n::regalloc
