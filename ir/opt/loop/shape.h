// Questions that the loop passes share, about loops that form_loops has prepared.
#pragma once

#include <vector>

#include "ir/analysis/induction.h"
#include "ir/builder.h"
#include "ir/clone.h"
#include "ir/edit.h"

namespace c0n::ir {

// A loop with the function and the analysis that it belongs to.
struct LoopView {
  Function& function;
  const ControlFlow& flow;
  const Loop& loop;

  std::span<const Block> blocks() const { return flow.blocks(loop); }
  bool is_invariant(Value value) const { return !flow.contains(loop, function[value].block); }
  bool runs_every_iteration(Block block) const { return flow.dominates(block, loop.latch); }
  Value start_of(Value phi) const { return function.resolve(function.incoming(phi, loop.preheader)); }
  Value next_of(Value phi) const { return function.resolve(function.incoming(phi, loop.latch)); }

  // The instructions besides phis and jumps.
  uint32_t size() const;
  bool contains(unsigned any_of_traits) const;
  bool has_vectors() const;
  // Whether the header's test is the only way out, or the only one that does not end in a failure.
  bool exits_only_at_header(bool ignoring_failures = false) const;
  // If it counts an i32 towards an invariant limit, and leaves only by that test.
  std::optional<CountedLoop> as_simple_count() const;
};

// The innermost loops that are not cold.
std::vector<LoopView> hot_inner_loops(Function& function, const ControlFlow& flow);

// Prepares the loops for a Cloner.
void close_loops(std::span<const LoopView> loops);

// Whether the first test of the header passes, as 0 or 1.
Value is_entered(Builder& build, const CountedLoop& counted);

// A chain of tests in front of a loop. Each failed one leads to the same block.
class Guards {
public:
  // Takes over the end of the loop's preheader, and leaves a new block as the loop's way in.
  Guards(const LoopView& view, Block preheader);
  explicit Guards(const LoopView& view) : Guards(view, view.loop.preheader) {}

  // Stands at the end of the chain.
  Builder& builder() { return build_; }
  void require(Condition condition, Value a, Value b) { continue_if(build_, condition, a, b, otherwise_); }
  // Requires that the loop runs, without its counter wrapping around, and gives the number of its last iteration,
  // counted from 0, as an i64.
  Value require_count(const CountedLoop& counted);
  // The block that leads into the loop, and nothing leads to yet.
  Block way_in() const { return way_in_; }
  // Where failed tests lead. It starts out empty.
  Block otherwise() const { return otherwise_; }
  // Copies the loop, and continues from a failed test into the copy.
  void enter_copy_otherwise(Cloner& cloner);

private:
  const LoopView& view_;
  Builder build_;
  Block otherwise_;
  Block way_in_;
};

}  // namespace c0n::ir
