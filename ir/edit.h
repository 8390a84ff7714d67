// Changes to the graph that several passes make.
#pragma once

#include <span>

#include "ir/analysis/control_flow.h"
#include "ir/builder.h"

namespace c0n::ir {

// Moves the instruction, all after it and the outgoing edges to a new block. The old one is left with no terminator.
Block split_before(Function& function, Value first_moved);

// End the builder's block with a test, and go on in a new one.
void continue_if(Builder& build, Condition condition, Value a, Value b, Block otherwise);
void continue_if_readable(Builder& build, const Instruction& load, Block otherwise);

// Replaces the terminator with a jump to one of its successors.
void keep_only_successor(Function& function, Block block, Block kept);

// Appends to a block the blocks that only it leads to, for as long as it leads only to them. It stops at one of
// more than `longest` instructions.
void absorb_successors(Function& function, Block block, uint32_t longest = UINT32_MAX);

// Whether the target's phis get the same values from both predecessors.
bool agree_on_phis(const Function& function, Block target, Block one, Block other);

// Removes a block's instructions and outgoing edges.
void clear_block(Function& function, Block block);

void clear_unreachable_blocks(Function& function, const BlockOrder& order);

// Leads those predecessors through one new block, which it returns.
Block funnel(Function& function, Block block, std::span<const Block> predecessors);

// Replaces each phi whose operands, apart from itself, are all one value. Says whether there was one.
bool remove_trivial_phis(Function& function, Block block);

}  // namespace c0n::ir
