// Copies blocks, within a function or from another. Inlining, versioning, unrolling, rotation and jump threading
// all rest on it.
#pragma once

#include <span>

#include "ir/analysis/control_flow.h"

namespace c0n::ir {

// One cloner serves many copies, each at a cost in proportion to what it copies.
class Cloner {
public:
  explicit Cloner(Function& function) : function_(function) {}

  // Copies blocks of the function itself, which close_regions has prepared. Edges that leave them are copied along with
  // their phi operands. Nothing leads into the copy yet.
  void copy(std::span<const Block> blocks);
  // Sends the edge from a block outside the copied ones to the copy of its target.
  void enter_copy(Block from, Block original);

  // Copies another function's body, in which `own_record` and each parameter become the given values, and gives the
  // copy of its entry block. The copy's instructions are recorded as inlined at `call`.
  Block copy_body(const Function& source, Value record, std::span<const Value> arguments, const InlinedCall& call);
  // Likewise for a body whose entry block returns. The copy goes in front of an instruction, and its result is given.
  Value splice_body(const Function& source, Value record, std::span<const Value> arguments, const InlinedCall& call,
                    Value before);

  // What the latest copy made of something; what it did not copy stays itself.
  Value operator[](Value value) const {
    return values_.contains(value) && values_[value] != Value::none ? values_[value] : value;
  }
  Block operator[](Block block) const {
    return blocks_.contains(block) && blocks_[block] != Block::none ? blocks_[block] : block;
  }

private:
  void start(const Function& source);
  void start_body(const Function& source, Value record, std::span<const Value> arguments, const InlinedCall& call);
  void map(Value original, Value copy);
  Value copy_instruction(const Function& source, Value value);
  void translate_operands(const Function& source, Value copy);
  void copy_blocks(const Function& source, std::span<const Block> blocks);
  void copy_edges(const Function& source, Block block);
  Value translate(const Function& source, Value operand);

  Function& function_;
  Table<Value, Value> values_;
  Table<Block, Block> blocks_;
  SmallVector<Value, 64> mapped_values_;
  SmallVector<Block, 16> mapped_blocks_;
  uint32_t first_frame_ = 0;  // what the source's own frame becomes
};

// Prepares sets of blocks for copying: afterwards a value of a region is used outside it only by phis, on edges that
// leave the region. The regions are disjoint, and the first block of each dominates the rest.
// Cost: one sweep over the function, plus the phis that it adds.
void close_regions(Function& function, const ControlFlow& flow, std::span<const std::span<const Block>> regions);

}  // namespace c0n::ir
