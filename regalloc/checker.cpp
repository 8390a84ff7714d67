#include "regalloc/checker.h"

#include <algorithm>
#include <optional>

#include "support/small_vector.h"

namespace c0n::regalloc {
namespace {

// A register's number, or past those a slot's offset in words.
using Cell = uint32_t;

struct Fact {
  Cell cell;
  Virtual value;
  auto operator<=>(const Fact&) const = default;
};

class Checker {
public:
  Checker(const Function& function, std::span<const Operand> selected, const RegisterFile& registers)
      : function_(function),
        selected_(selected),
        registers_(registers),
        on_entry_(function.blocks.size()),
        is_pending_(function.blocks.size(), 0),
        last_use_(function.values.size(), Block::entry),
        cells_(register_count + function.frame.local_bytes / 8) {}

  std::string run() {
    find_last_uses();
    on_entry_[Block::entry].emplace();
    is_pending_[Block::entry] = 1;
    // Facts only ever get fewer, so a use that fails on the way would fail at the end.
    for (bool changed = true; changed && fault_.empty();) {
      changed = false;
      for (Block block : function_.blocks.ids()) {
        if (!std::exchange(is_pending_[block], 0)) continue;
        changed = true;
        run_block(block);
      }
    }
    return fault_;
  }

private:
  using Contents = SmallVector<Virtual, 2>;

  // Only so that facts about dead values can be forgotten. A mistake here would raise a false alarm, and hide nothing.
  void find_last_uses() {
    Table<Block, Block> loops_end(function_.blocks.size(), Block::entry);
    Block end = Block::entry;
    for (Block block : function_.blocks.ids()) {
      end = std::max(end, block);
      for (Block from : function_.predecessors(block)) end = std::max(end, from);
      loops_end[block] = end;
    }
    for (uint32_t number = loops_end.size(); number-- > 0;)
      loops_end[Block(number)] = loops_end[loops_end[Block(number)]];

    auto note = [&](Virtual value, Block block) { last_use_[value] = std::max(last_use_[value], loops_end[block]); };
    for (Block block : function_.blocks.ids()) {
      for (const Instruction& instruction : function_.blocks[block].instructions.of(function_.instructions))
        for (const Operand& operand : function_.operands(instruction)) note(operand.value, block);
      std::span<const Block> predecessors = function_.predecessors(block);
      for (const Phi& phi : function_.phis(block))
        for (uint32_t position = 0; position < predecessors.size(); ++position)
          note(function_.input(phi, position), predecessors[position]);
    }
  }

  void require(bool holds, const char* rule) {
    if (!holds && fault_.empty()) fault_ = "instruction " + std::to_string(index_) + ": " + rule;
  }

  bool is_constant(Place place) const { return !is_register(place) && function_.values[value_at(place)].is_constant(); }

  Contents& contents(Place place) {
    if (is_register(place)) {
      Register reg = register_at(place);
      require(registers_.allocatable.contains(reg), "a reserved register is used");
      require(!registers_.callee_saved.contains(reg) || (framed_ && function_.frame.saved.contains(reg)),
              "a callee-saved register is used but not saved");
      return cells_[index_of(place)];
    }
    const VirtualInfo& value = function_.values[value_at(place)];
    bool is_inside = value.slot >= 0 && uint32_t(value.slot) + value.size <= function_.frame.local_bytes;
    require(framed_ && is_inside, "a slot lies outside the frame");
    return cells_[is_inside ? register_count + uint32_t(value.slot) / 8 : 0];
  }

  void run_block(Block block) {
    const BlockData& data = function_.blocks[block];
    for (Contents& cell : cells_) cell.clear();
    for (Fact fact : *on_entry_[block]) cells_[fact.cell].push_back(fact.value);
    framed_ = data.framed;
    if (!framed_) forget_frame();
    for (index_ = data.instructions.begin; index_ < data.instructions.end; ++index_) {
      for (const Move& move : function_.moves_before(index_)) run_move(move);
      run_instruction(function_.instructions[index_]);
    }
    for (Block next : function_.successors(block)) {
      require(data.framed_on_exit == function_.blocks[next].framed_on_entry, "an edge changes the frame");
      follow_edge(block, next);
    }
  }

  void forget_frame() {
    for (Register reg : registers_.callee_saved) cells_[size_t(reg)].clear();
    for (Cell cell = register_count; cell < cells_.size(); ++cell) cells_[cell].clear();
  }

  void run_move(const Move& move) {
    Contents moved = is_constant(move.from) ? Contents{value_at(move.from)} : contents(move.from);
    if (move.exchanges) contents(move.from) = contents(move.to);
    contents(move.to) = moved;
  }

  void run_instruction(const Instruction& instruction) {
    require(framed_ || !instruction.has(Instruction::calls | Instruction::uses_frame), "the frame is missing");
    std::span<const Operand> operands = function_.operands(instruction);
    RegisterSet read;
    RegisterSet lasting;
    int folded = 0;
    for (uint32_t position = 0; position < operands.size(); ++position) {
      const Operand& operand = operands[position];
      if (operand.has(Operand::fixed))
        require(operand.reg == selected_[instruction.first_operand + position].reg, "a fixed operand has moved");
      if (operand.has(Operand::defines)) continue;
      read |= operand.reg;
      if (operand.has(Operand::lasting)) lasting |= operand.reg;
      if (operand.reg == Register::none)
        require(operand.has(Operand::foldable) && ++folded == 1, "a use has no register");
      Place place = operand.reg == Register::none ? home_of(operand.value) : place_of(operand.reg);
      require(is_constant(place) || contents(place).contains(operand.value), "a use does not find its value");
    }
    require((lasting & instruction.clobbers).empty(), "a lasting use is clobbered");
    for (Register reg : instruction.clobbers) cells_[size_t(reg)].clear();

    for (const Operand& operand : operands) {
      if (!operand.has(Operand::defines)) continue;
      require(RegisterSet::of(function_.values[operand.value].bank).contains(operand.reg), "a result has no register");
      require(!lasting.contains(operand.reg) && !(operand.has(Operand::lasting) && read.contains(operand.reg)),
              "a result overwrites a register too early");
      if (!fault_.empty()) return;
      lasting |= operand.reg;
      contents(place_of(operand.reg)) = {operand.value};
    }
  }

  // Whatever holds a phi's input holds the phi in the next block, and whatever held the phi before does not.
  std::vector<Fact> facts_along(Block from, Block to) const {
    std::span<const Block> predecessors = function_.predecessors(to);
    uint32_t position = uint32_t(std::ranges::find(predecessors, from) - predecessors.begin());
    std::vector<std::pair<Virtual, Virtual>> renamed;
    std::vector<Virtual> redefined;
    for (const Phi& phi : function_.phis(to)) {
      renamed.emplace_back(function_.input(phi, position), phi.result);
      redefined.push_back(phi.result);
    }
    std::sort(renamed.begin(), renamed.end());
    std::sort(redefined.begin(), redefined.end());

    std::vector<Fact> facts;
    for (Cell cell = 0; cell < cells_.size(); ++cell) {
      for (Virtual value : cells_[cell]) {
        if (last_use_[value] >= to && !std::binary_search(redefined.begin(), redefined.end(), value))
          facts.push_back({cell, value});
        auto match = std::lower_bound(renamed.begin(), renamed.end(), std::pair(value, Virtual(0)));
        for (; match != renamed.end() && match->first == value; ++match) facts.push_back({cell, match->second});
      }
    }
    std::sort(facts.begin(), facts.end());
    return facts;
  }

  void follow_edge(Block from, Block to) {
    std::vector<Fact> facts = facts_along(from, to);
    std::optional<std::vector<Fact>>& known = on_entry_[to];
    if (!known) {
      known = std::move(facts);
      is_pending_[to] = 1;
    } else if (std::erase_if(*known,
                             [&](Fact fact) { return !std::binary_search(facts.begin(), facts.end(), fact); })) {
      is_pending_[to] = 1;
    }
  }

  const Function& function_;
  std::span<const Operand> selected_;
  const RegisterFile& registers_;
  Table<Block, std::optional<std::vector<Fact>>> on_entry_;
  Table<Block, uint8_t> is_pending_;
  Table<Virtual, Block> last_use_;

  std::vector<Contents> cells_;
  uint32_t index_ = 0;
  bool framed_ = false;
  std::string fault_;
};

}  // namespace

std::string check_allocation(const Function& function, std::span<const Operand> selected,
                             const RegisterFile& registers) {
  return Checker(function, selected, registers).run();
}

}  // namespace c0n::regalloc
