// Gives the operands of one instruction their registers.
#include <algorithm>

#include "regalloc/scan/scan.h"

namespace c0n::regalloc {
namespace {

constexpr Point soon = 24;                      // a use this near is worth loading or keeping a value for
constexpr float crossings_worth_a_save = 0.2F;  // against the one push and pop of each call of the function
constexpr float worth_an_extra_move = 2;

bool is_free_use(const Operand& operand) { return !operand.has(Operand::defines | Operand::fixed); }

}  // namespace

void Scan::scan_instruction(const Instruction& instruction) {
  std::span<Operand> operands = function_->operands(instruction);
  RegisterSet fixed;
  RegisterSet lost = instruction.clobbers;
  if (instruction.has(Instruction::has_fixed) || !lost.empty()) {
    fixed = meet_constraints(instruction);
    for (const Operand& operand : operands)
      if (operand.has(Operand::defines) && operand.has(Operand::fixed)) lost |= operand.reg;
  } else if (operands.empty()) {
    return;
  }
  RegisterSet read = load_uses(operands, fixed, lost);

  RegisterSet reserved = lost;  // what a result may not take
  RegisterSet tied;
  for (Operand& operand : operands) {
    if (operand.has(Operand::tied)) tied |= operand.reg;
    if (!operand.has(Operand::lasting)) continue;
    if (operand.has(Operand::defines)) define(operand, read | reserved, {});
    reserved |= operand.reg;
  }
  // What was loaded into a register that is lost is still in its slot.
  for (Register reg : lost& occupied_) vacate(reg);
  for (Register reg : read& occupied_)
    if (!outlives_instruction(holder(reg))) retire(reg);

  for (Operand& operand : operands) {
    if (!operand.has(Operand::defines) || operand.has(Operand::lasting)) continue;
    if (liveness_[operand.value].fixed_use != Register::none) make_way_for(operand.value, reserved, read | fixed);
    define(operand, reserved, tied);
    reserved |= operand.reg;
  }
  for (const Operand& operand : operands)
    if (operand.has(Operand::defines) && !liveness_.is_used(operand.value)) vacate(operand.reg);
}

// Brings the fixed uses to their registers, and takes what must survive out of harm's way. Gives those registers.
RegisterSet Scan::meet_constraints(const Instruction& instruction) {
  RegisterSet fixed;
  RegisterSet overwritten = instruction.clobbers;
  RegisterSet sources;
  RegisterSet needed;  // by the other operands
  for (const Operand& operand : function_->operands(instruction)) {
    Register now = values_[operand.value].reg;
    if (is_free_use(operand)) {
      needed |= now;
    } else if (operand.has(Operand::defines)) {
      if (operand.has(Operand::fixed)) overwritten |= operand.reg;
    } else {
      fixed |= operand.reg;
      sources |= now;
      if (now != operand.reg) overwritten |= operand.reg;
      edits_.parallel().add(place_of(operand.reg), place(operand.value, now), info(operand.value).size);
    }
  }
  for (Register reg : ((overwritten | sources) & occupied_) - needed) {
    Virtual value = holder(reg);
    if (info(value).is_constant() ? overwritten.contains(reg) : !outlives_instruction(value)) retire(reg);
  }
  if (!(overwritten & occupied_).empty()) shelter(overwritten & occupied_, overwritten | fixed);
  edits_.place_parallel(index_);
  touched_ |= fixed;
  return fixed;
}

// Moves the most valuable of the threatened values to safe registers, and evicts the rest.
void Scan::shelter(RegisterSet threatened, RegisterSet unsafe) {
  struct Refugee {
    float worth;
    Register reg;
  };
  std::array<Refugee, register_count> refugees;
  size_t count = 0;
  for (Register reg : threatened) {
    Refugee refugee = {worth(holder(reg)), reg};
    size_t position = count++;
    for (; position > 0 && refugees[position - 1].worth < refugee.worth; --position)
      refugees[position] = refugees[position - 1];
    refugees[position] = refugee;
  }

  for (const Refugee& refugee : std::span(refugees).first(count)) {
    Virtual value = holder(refugee.reg);
    RegisterSet safe = bank_registers(value) - unsafe;
    RegisterSet free = safe - occupied_;
    if (liveness_[value].crossings < crossings_worth_a_save || function_->blocks[block_].cold) free &= paid_for();
    Register target = choose_free(value, free, {});
    if (target == Register::none && !(safe & occupied_).empty()) {
      Register victim = least_valuable(safe & occupied_);
      if (worth(holder(victim)) * worth_an_extra_move < refugee.worth) evict(target = victim);
    }
    if (target == Register::none) {
      evict(refugee.reg);
      continue;
    }
    relocate(refugee.reg, target);
    unsafe |= target;
    edits_.parallel().add(place_of(target), place_of(refugee.reg), info(value).size);
  }
}

// Gives all the registers that the instruction reads.
inline RegisterSet Scan::load_uses(std::span<Operand> operands, RegisterSet taken, RegisterSet clobbers) {
  bool has_absent = false;
  for (Operand& operand : operands) {
    if (!is_free_use(operand)) continue;
    operand.reg = values_[operand.value].reg;
    taken |= operand.reg;
    has_absent |= operand.reg == Register::none;
  }
  if (!has_absent) return taken;

  // From the last to the first, because a target would rather fold its second operand.
  bool may_fold = true;
  for (size_t index = operands.size(); index-- > 0;) {
    Operand& operand = operands[index];
    if (!is_free_use(operand) || operand.reg != Register::none) continue;
    operand.reg = values_[operand.value].reg;
    if (operand.reg != Register::none) continue;
    if (may_fold && operand.has(Operand::foldable) && should_fold(operand.value, taken | clobbers)) {
      may_fold = false;
      continue;
    }
    operand.reg = choose(operand.value, taken | clobbers);
    edits_.move(index_, {place_of(operand.reg), edits_.home(operand.value), info(operand.value).size});
    occupy(operand.reg, operand.value, false);
    taken |= operand.reg;
  }
  return taken;
}

bool Scan::should_fold(Virtual value, RegisterSet forbidden) {
  if (info(value).is_constant() && (info(value).bank == Bank::general || info(value).is_cheap)) return false;
  if (((bank_registers(value) & paid_for()) - occupied_ - forbidden).empty()) return true;
  if (is_pinned(value)) return false;
  uint32_t next = next_use(value, write_point(index_));
  return next == Use::none || liveness_.use(next).point > read_point(index_) + soon;
}

// The register in which a result will be passed may hold a value that has to leave it before that call anyway. If that
// leaves now, the result needs no move of its own.
void Scan::make_way_for(Virtual result, RegisterSet reserved, RegisterSet read) {
  const Lifetime& lifetime = liveness_[result];
  Register wanted = lifetime.fixed_use;
  if (!(occupied_ - reserved).contains(wanted) || !lifetime.clobbered.empty() || hint(result) != wanted) return;
  Virtual resident = holder(wanted);
  const Lifetime& staying = liveness_[resident];
  bool is_near = lifetime.end <= end_of(function_->blocks[block_]);
  if (!is_near || staying.start == lifetime.start || !liveness_.is_live(resident, lifetime.end) ||
      staying.clobbered.empty())
    return;
  Register refuge =
      choose_free(resident, bank_registers(resident) - occupied_ - reserved - read - staying.clobbered, {});
  if (refuge == Register::none) return;
  edits_.move(index_, {place_of(refuge), place_of(wanted), info(resident).size});
  relocate(wanted, refuge);
}

inline void Scan::define(Operand& operand, RegisterSet forbidden, RegisterSet tied) {
  if (!operand.has(Operand::fixed))
    operand.reg = choose(operand.value, forbidden, tied);
  else if (hint(operand.value) == Register::none)
    values_[values_[operand.value].guide].hint = operand.reg;
  occupy(operand.reg, operand.value, true);
  edits_.note_definition(operand.value, operand.reg, index_ + 1, frequency_);
}

// A constant lives as long as it is worth a register.
inline bool Scan::outlives_instruction(Virtual value) {
  if (is_live(value, write_point(index_))) return true;
  if (!info(value).is_constant()) return false;
  if (is_pinned(value)) return true;
  uint32_t next = next_use(value, write_point(index_));
  if (next == Use::none) return false;
  const Use& use = liveness_.use(next);
  return use.block == block_ && (!info(value).is_cheap || use.point < read_point(index_) + soon);
}

}  // namespace c0n::regalloc
