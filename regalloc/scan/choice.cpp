// Which register a value gets, and which value gives way when there is none.
#include <algorithm>

#include "regalloc/scan/scan.h"

namespace c0n::regalloc {
namespace {

// Saving one more register costs every call of the function something, so rare code does without.
constexpr float frequency_worth_a_save = 0.1F;
constexpr int uses_weighed = 4;
constexpr float store_cost = 1.5F;     // against a reload; a store also delays the reload
constexpr float constant_cost = 0.4F;  // of making one again

}  // namespace

void Scan::find_hints() {
  for (Virtual value : function_->values.ids()) {
    const Lifetime& lifetime = liveness_[value];
    values_[value].next_use = lifetime.first_use;
    values_[value].next_range = lifetime.ranges.begin;
    values_[value].guide = groups_[value];
    ValueState& guide = values_[groups_[value]];
    guide.avoid |= lifetime.clobbered;
    if (guide.hint == Register::none && !lifetime.clobbered.contains(lifetime.fixed_use))
      guide.hint = lifetime.fixed_use;
  }
  // An operand that dies into a result should already be where the result wants to be.
  for (const Tie& tie : liveness_.ties()) {
    const Lifetime& operand = liveness_[tie.operand];
    if (groups_.has_several(groups_[tie.operand]) || operand.end != liveness_[tie.result].start) continue;
    if (operand.clobbered.empty() && operand.fixed_use == Register::none)
      values_[tie.operand].guide = values_[tie.result].guide;
  }
}

// Gives a register that is free, evicting a value if it must. `tied` are the registers that would save a copy.
Register Scan::choose(Virtual value, RegisterSet forbidden, RegisterSet tied) {
  RegisterSet allowed = bank_registers(value) - forbidden;
  Register reg = choose_free(value, allowed - occupied_, tied);
  if (reg == Register::none) {
    reg = (allowed & occupied_).empty() ? allowed.first() : least_valuable(allowed & occupied_);
    if (occupied_.contains(reg)) evict(reg);
  }
  Register& shared_hint = values_[values_[value].guide].hint;
  if (shared_hint == Register::none) shared_hint = reg;
  return reg;
}

Register Scan::choose_free(Virtual value, RegisterSet free, RegisterSet tied) const {
  const ValueState& guide = values_[values_[value].guide];
  const Lifetime& lifetime = liveness_[value];
  if (free.contains(guide.hint) && (is_pinned(value) || !lifetime.clobbered.contains(guide.hint))) return guide.hint;

  // Once the guide's register is settled and taken, only the value's own lifetime matters.
  RegisterSet safe = free - (guide.hint == Register::none ? guide.avoid : lifetime.clobbered);
  RegisterSet paid = paid_for();
  if (!(safe & tied).empty()) return (safe & tied).first();
  if (!(safe & paid).empty()) return unclaimed(safe & paid, value).first();
  if (!safe.empty() && has_frame_ && lifetime.crossings >= frequency_worth_a_save) return safe.first();

  if (free.contains(guide.hint)) return guide.hint;
  if (!(free & tied).empty()) return (free & tied).first();
  if (!(free & paid).empty()) return unclaimed(free & paid, value).first();
  return frequency_ >= frequency_worth_a_save ? free.first() : Register::none;
}

// The registers whose use adds nothing to the prologue, and does not make this path need one.
RegisterSet Scan::paid_for() const { return registers_.caller_saved() | (has_frame_ ? touched_ : RegisterSet()); }

// Narrows the candidates to one that no group will want back while the value lives, if there is any.
RegisterSet Scan::unclaimed(RegisterSet candidates, Virtual value) const {
  Point now = read_point(index_);
  Point end = liveness_[value].end;
  RegisterSet caller_saved = candidates - registers_.callee_saved;
  for (RegisterSet part : {caller_saved, candidates - caller_saved}) {
    for (Register reg : part) {
      Point claim = claims_[size_t(reg)];
      if (claim < now || claim >= end) return reg;
    }
  }
  return caller_saved.empty() ? candidates : caller_saved;
}

Register Scan::least_valuable(RegisterSet candidates) {
  Register best = Register::none;
  float least = 0;
  for (Register reg : candidates) {
    float value = worth(holder(reg));
    if (best != Register::none && value >= least) continue;
    best = reg;
    least = value;
  }
  return best;
}

// What it would cost to evict a value, divided by how long its register would then be free.
float Scan::worth(Virtual value) {
  Point now = read_point(index_);
  float share = info(value).is_constant() ? constant_cost : 1;
  float store = dirty_.contains(values_[value].reg) ? store_cost * edits_.cost_of_store(value, frequency_) : 0;
  auto rate = [&](float reload, Point when) { return (share * reload + store) / float(when - now + 2); };

  Point horizon = read_point(uint32_t(function_->instructions.size()));
  float best = rate(0, horizon);
  if (is_pinned(value)) best = rate(frequency_, end_of(function_->blocks[liveness_.loop(loops_.back()).last]));
  uint32_t index = next_use(value, now);
  for (int seen = 0; seen < uses_weighed && index != Use::none; ++seen) {
    const Use& use = liveness_.use(index);
    // A use in a deeper loop is reloaded in front of that loop.
    best = std::max(best, rate(std::min(use.cost, frequency_), use.point));
    index = use.next;
  }
  return best;
}

uint32_t Scan::next_use(Virtual value, Point from) {
  uint32_t& passed = values_[value].next_use;
  while (passed != Use::none && liveness_.use(passed).point < read_point(index_)) passed = liveness_.use(passed).next;
  uint32_t index = passed;
  while (index != Use::none && liveness_.use(index).point < from) index = liveness_.use(index).next;
  return index;
}

void Scan::evict(Register reg) {
  [[assume(reg != Register::none)]];
  if (dirty_.contains(reg)) edits_.store(index_, holder(reg), reg, frequency_);
  vacate(reg);
}

// Frees the register of a value that is dead here. If its group lives again later, others try to be gone by then.
void Scan::retire(Register reg) {
  Virtual group = groups_[holder(reg)];
  vacate(reg);
  if (!groups_.has_several(group) || values_[group].hint != reg) return;
  std::span<const Range> ranges = groups_.ranges(group);
  const Range* next = first_ending_after(ranges, write_point(index_));
  if (next != ranges.data() + ranges.size()) claims_[size_t(reg)] = next->from;
}

}  // namespace c0n::regalloc
