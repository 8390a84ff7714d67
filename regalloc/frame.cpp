// Groups whose lifetimes do not overlap share a slot. The frame is made only on the paths that need it, so an early
// exit from a recursive function saves nothing, and neither does a leaf whose only call reports an error.
#include "regalloc/frame.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace c0n::regalloc {
namespace {

constexpr int32_t slot_wanted = -2;
constexpr uint32_t most_prologues = 4;
constexpr float nearly_always = 0.97F;

uint32_t slot_bytes(const VirtualInfo& value) { return std::max<uint32_t>(value.size, 8); }

}  // namespace

void FramePlanner::run(Function& function, const Groups& groups) {
  function_ = &function;
  groups_ = &groups;
  function.clobbered = {};
  tenants_.clear();
  needy_.clear();
  for (Block block : function.blocks.ids())
    if (survey(block)) needy_.push_back(block);
  function.clobbered -= registers_.callee_saved;
  share_slots();
  if (!needy_.empty()) shrink_wrap();
}

// Notes the registers and slots that a block uses, and tells whether it needs the frame.
bool FramePlanner::survey(Block block) {
  const BlockData& data = function_->blocks[block];
  bool needs_frame = false;
  RegisterSet read;
  RegisterSet written;
  for (uint32_t index = data.instructions.begin; index < data.instructions.end; ++index) {
    const Instruction& instruction = function_->instructions[index];
    needs_frame |= instruction.has(Instruction::calls | Instruction::uses_frame);
    function_->frame.makes_calls |= instruction.has(Instruction::calls);
    written |= instruction.clobbers;
    // The first instruction only names the registers that the parameters arrive in.
    for (const Operand& operand : function_->operands(instruction)) {
      Place place = operand.reg == Register::none ? home_of((*groups_)[operand.value]) : place_of(operand.reg);
      needs_frame |= note(place, operand.has(Operand::defines) && index > 0 ? written : read);
    }
  }
  Slice moves = {function_->first_move[data.instructions.begin], function_->first_move[data.instructions.end]};
  for (const Move& move : moves.of(function_->moves)) {
    needs_frame |= note(move.to, written);
    needs_frame |= note(move.from, move.exchanges ? written : read);
    if (move.to == home_of(spare_value))
      function_->values[spare_value].size = std::max(function_->values[spare_value].size, move.size);
  }

  bool returns =
      data.successors.size() > 0 || !function_->instructions[data.instructions.end - 1].has(Instruction::stops);
  if (returns) function_->clobbered |= written;
  function_->frame.saved |= written & registers_.callee_saved;
  return needs_frame || !((read | written) & registers_.callee_saved).empty();
}

// Tells whether the place is a slot.
inline bool FramePlanner::note(Place place, RegisterSet& registers) {
  if (is_register(place)) {
    registers |= register_at(place);
    return false;
  }
  Virtual group = value_at(place);
  VirtualInfo& value = function_->values[group];
  if (value.is_constant()) return false;
  if (std::exchange(value.slot, slot_wanted) != slot_wanted) tenants_.push_back({{0, UINT32_MAX}, group});
  return true;
}

void FramePlanner::share_slots() {
  Function& function = *function_;
  Frame& frame = function.frame;
  frame.local_bytes = frame.outgoing_bytes + frame.object_bytes;
  if (tenants_.empty()) return;

  // A phi's slot is written at the end of each predecessor, which may lie outside its lifetime. All that is live there
  // and not in the phi's block is a source of the same parallel move, which must see that the two places are one.
  for (Tenant& tenant : tenants_) {
    if (tenant.group == spare_value) continue;
    std::span<const Range> ranges = groups_->ranges(tenant.group);
    tenant.range = {ranges.front().from, ranges.back().to};
  }
  std::ranges::sort(tenants_, [](const Tenant& a, const Tenant& b) { return a.group < b.group; });
  for (Block block : function.blocks.ids()) {
    for (const Phi& phi : function.phis(block)) {
      Virtual group = (*groups_)[phi.result];
      if (function.values[group].slot != slot_wanted) continue;
      Range& range = std::partition_point(tenants_.begin(), tenants_.end(), [&](const Tenant& tenant) {
                       return tenant.group < group;
                     })->range;
      for (Block predecessor : function.predecessors(block)) {
        Point end = end_of(function.blocks[predecessor]);
        range = {std::min(range.from, end - 2), std::max(range.to, end)};
      }
    }
  }

  by_end_ = tenants_;
  std::ranges::sort(tenants_, [](const Tenant& a, const Tenant& b) {
    return std::tie(a.range.from, a.group) < std::tie(b.range.from, b.group);
  });
  std::ranges::sort(by_end_, [](const Tenant& a, const Tenant& b) {
    return std::tie(a.range.to, a.group) < std::tie(b.range.to, b.group);
  });
  std::array<std::vector<int32_t>, 4> vacant;  // by size: 8, 16, 32 and 64 bytes
  auto vacant_for = [&](const VirtualInfo& value) -> auto& {
    return vacant[size_t(std::countr_zero(slot_bytes(value) / 8))];
  };
  const Tenant* leaving = by_end_.data();
  for (const Tenant& tenant : tenants_) {
    for (; leaving->range.to <= tenant.range.from; ++leaving)
      vacant_for(function.values[leaving->group]).push_back(function.values[leaving->group].slot);
    VirtualInfo& value = function.values[tenant.group];
    std::vector<int32_t>& slots = vacant_for(value);
    if (slots.empty()) {
      uint32_t alignment = std::min(slot_bytes(value), 16U);
      value.slot = int32_t((frame.local_bytes + alignment - 1) & -alignment);
      frame.local_bytes = uint32_t(value.slot) + slot_bytes(value);
    } else {
      value.slot = slots.back();
      slots.pop_back();
    }
  }
  for (Virtual value : function.values.ids()) function.values[value].slot = function.values[(*groups_)[value]].slot;
}

// Marks all that can be reached from the needy blocks, going forwards or backwards.
void FramePlanner::spread(Mark mark) {
  work_ = needy_;
  for (Block block : needy_) marks_[block] |= mark;
  while (!work_.empty()) {
    Block block = work_.back();
    work_.pop_back();
    for (Block next : mark == after_need ? function_->successors(block) : function_->predecessors(block)) {
      if (marks_[next] & mark) continue;
      marks_[next] |= mark;
      work_.push_back(next);
    }
  }
}

void FramePlanner::shrink_wrap() {
  Function& function = *function_;
  marks_.assign(function.blocks.size(), 0);
  spread(after_need);
  spread(before_need);

  // Past its last need the frame stays until the return, unless the path meets one that never made it. A stack object
  // can be reached through any pointer, so then it must stay.
  for (Block block : function.blocks.ids()) {
    bool framed = marks_[block] & after_need;
    if (framed && !(marks_[block] & before_need) && function.frame.object_bytes == 0) {
      for (Block from : function.predecessors(block)) framed &= from >= block || function.blocks[from].framed;
    }
    function.blocks[block].framed = framed;
  }
  if (!is_wrapping_worthwhile())
    for (BlockData& block : function.blocks) block.framed = true;

  for (Block block : function.blocks.ids()) {
    BlockData& data = function.blocks[block];
    bool jumps = data.successors.size() == 1;
    data.framed_on_exit = jumps ? function.blocks[function.successors(block)[0]].framed : data.framed;
    for (Block next : function.successors(block)) function.blocks[next].framed_on_entry = data.framed_on_exit;
  }
}

bool FramePlanner::is_wrapping_worthwhile() const {
  uint32_t prologues = 0;
  float frequency = 0;
  for (Block block : function_->blocks.ids()) {
    const BlockData& data = function_->blocks[block];
    if (data.framed) continue;
    for (Block next : function_->successors(block)) {
      if (!function_->blocks[next].framed) continue;
      ++prologues;
      frequency += std::min(data.frequency, function_->blocks[next].frequency);
    }
  }
  return prologues <= 1 ||
         (frequency < nearly_always && (prologues <= most_prologues || function_->frame.saved.empty()));
}

}  // namespace c0n::regalloc
