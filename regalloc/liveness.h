// Where each value is live, where it is used, and which clobbers it must survive.
//
// Instruction i reads at point 2i and writes at point 2i + 1. A value's lifetime is a sorted list of ranges of points.
// Values that outlive their block are traced 64 at a time, a bit each, in one sweep backwards and one forwards over
// just the blocks that they span. The sweeps share a budget in proportion to the function. Past it, and wherever a
// loop can be entered from the side, a value is taken to be live in one long range, which is safe but wasteful.
#pragma once

#include <array>

#include "regalloc/machine.h"

namespace c0n::regalloc {

using Point = uint32_t;

constexpr Point read_point(uint32_t instruction) { return 2 * instruction; }
constexpr Point write_point(uint32_t instruction) { return 2 * instruction + 1; }
constexpr uint32_t instruction_at(Point point) { return point / 2; }
constexpr Point start_of(const BlockData& block) { return read_point(block.instructions.begin); }
constexpr Point end_of(const BlockData& block) { return read_point(block.instructions.end); }

struct Range {
  Point from;
  Point to;  // not included
};

// The first of some sorted ranges that ends after a point, or their end.
inline const Range* first_ending_after(std::span<const Range> ranges, Point point) {
  const Range* low = ranges.data();
  for (size_t count = ranges.size(); count > 0;) {
    size_t half = count / 2;
    bool is_past = low[half].to <= point;
    low += is_past ? half + 1 : 0;
    count = is_past ? count - half - 1 : half;
  }
  return low;
}

struct Use {
  static constexpr uint32_t none = UINT32_MAX;
  Point point;    // a phi reads at the last point of the predecessor
  uint32_t next;  // the same value's next use
  Block block;
  float cost;  // of not finding the value in a register here
};

struct Lifetime {
  Point start = 0;
  Point end = 0;
  Block block = Block::none;  // of the definition; `none` for a constant
  uint32_t first_use = Use::none;
  uint32_t last_use = Use::none;
  Slice ranges{};
  RegisterSet clobbered{};              // by instructions that it lives across, rare ones aside
  float crossings = 0;                  // how often it does so
  Register fixed_use = Register::none;  // where some use that is not rare wants it
};

// A result that would like the register of an operand.
struct Tie {
  Virtual result;
  Virtual operand;
};

struct LoopShape {
  Block last = Block::none;  // `none` unless the block is a loop's header
  uint32_t height = 0;       // 0 for an innermost loop
};

// The share of a reload that a use costs when its value is in no register.
inline float reload_share(const Operand& operand) { return operand.has(Operand::foldable | Operand::fixed) ? 0.5F : 1; }

class Liveness {
public:
  void compute(const Function& function);

  const Lifetime& operator[](Virtual value) const { return lifetimes_[value]; }
  std::span<const Range> ranges(Virtual value) const { return lifetimes_[value].ranges.of(ranges_); }
  const Range& range(uint32_t index) const { return ranges_[index]; }
  const Use& use(uint32_t index) const { return uses_[index]; }
  bool is_used(Virtual value) const { return lifetimes_[value].first_use != Use::none; }
  // Never true of a constant.
  bool is_live(Virtual value, Point point) const {
    const Lifetime& lifetime = lifetimes_[value];
    if (point >= lifetime.end || point < lifetime.start) return false;
    return lifetime.ranges.size() == 1 || first_ending_after(ranges(value), point)->from <= point;
  }

  // From the last instruction to the first.
  std::span<const Tie> ties() const { return ties_; }
  const LoopShape& loop(Block header) const { return loops_[header]; }
  // The number of live values. Known only in an optimised function that has a loop.
  int pressure(Bank bank, Point point) const { return pressure_[point][size_t(bank)]; }
  bool has_call(Block block) const { return blocks_[block].has_call; }

private:
  struct Clobber {
    RegisterSet registers;
    float frequency;
  };
  using Batch = uint64_t;  // a bit for each value being traced
  struct BlockFacts {
    Batch live_in = 0;
    Batch live_out = 0;
    Batch defined = 0;
    Point loops_end = 0;  // the end of the outermost loop around the block, or its own
    bool has_call = false;
  };
  struct Piece {
    uint32_t member;
    Range range;
  };
  struct OpenLoop {
    Block header;
    Batch live;  // all the way round
  };

  // liveness.cpp
  void collect_uses(const Function& function);
  void note_instruction(const Function& function, Block block, uint32_t index);
  void add_use(Virtual value, Point point, Block block, float cost);
  void add_definition(Virtual value, Point point, Block block);
  bool find_loops(const Function& function);
  bool has_side_entry(const Function& function);
  void find_crossings(const Function& function, Virtual value);
  void find_pressure(const Function& function);
  // live_ranges.cpp
  void find_ranges(const Function& function, bool is_exact);
  void set_range(Virtual value, Point end) {
    Lifetime& lifetime = lifetimes_[value];
    lifetime.end = end;
    lifetime.ranges = {uint32_t(ranges_.size()), uint32_t(ranges_.size() + 1)};
    ranges_.push_back({lifetime.start, end});
  }
  void trace(const Function& function, std::span<const Virtual> batch);
  void sweep_backwards(const Function& function, Block first, Block last);
  Block sweep_forwards(const Function& function, std::span<const Virtual> batch, Block first, Block last);
  void collect_pieces(std::span<const Virtual> batch);

  Table<Virtual, Lifetime> lifetimes_;
  std::vector<Range> ranges_;
  std::vector<Use> uses_;
  uint32_t use_count_ = 0;
  std::vector<Tie> ties_;
  Table<Block, LoopShape> loops_;
  std::vector<std::array<int, 2>> pressure_;

  std::vector<Clobber> clobbers_;        // from the last to the first
  std::vector<uint32_t> clobbers_from_;  // for each instruction: how many lie at or after it
  Table<Block, BlockFacts> blocks_;
  std::vector<Virtual> travellers_;  // the values that outlive their block, from the last defined to the first
  std::vector<Piece> pieces_;
  std::vector<OpenLoop> open_loops_;
  int64_t budget_ = 0;
};

}  // namespace c0n::regalloc
