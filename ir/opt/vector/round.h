// Writes one round of a vector loop. Branches become masks and every arm runs for all lanes, so the only jumps left are
// those of inner loops and those that give up. round_memory.cpp and round_spaced.cpp have the accesses and checks.
#pragma once

#include "ir/opt/vector/widen.h"

namespace c0n::ir {

class Round {
public:
  Round(const LoopView& view, const VectorPlan& plan, const VectorStage& stage, FirstLane& scalars, Builder& build);

  // These two stand in front of the loop, once the scalars have the first value of each counter and held phi.
  void compute_invariants(Block otherwise);
  // Whether accesses overlap too closely for this stage, as 0 or 1.
  Value has_conflict();

  // Once the scalars have the counters, each part the reductions, and the first part the delayed phis.
  // `left` iterations are still to do.
  void emit(Value left, Block give_up);

  Widener& part(uint32_t number) { return parts_[number]; }
  // The lanes of a part that have an iteration to do.
  Value busy_lanes(uint32_t number) const { return parts_[number].busy; }

private:
  struct BlockMasks {
    Value reached = Value::none;
    Value edges[2] = {Value::none, Value::none};
  };
  struct Pending {
    Value value = Value::none;
    Value changed = Value::none;
  };
  struct Part : Widener {
    using Widener::Widener;
    Value busy = Value::none;
    Value looping = Value::none;  // the lanes still in the current diverging loop
    std::vector<BlockMasks> blocks;
    std::vector<Pending> pending;  // one for each own place
    std::vector<Value> kept;       // one for each kept value of the current diverging loop
  };
  // What an inner loop carries besides its own phis, and what that was at each way out.
  struct Nest {
    const InnerLoop& loop;
    Block after;
    std::vector<Value*> state{};
    std::vector<Value> at_exits{};
  };

  BlockMasks& masks(Part& part, Block block) { return part.blocks[plan_.slots[function_[block].last]]; }
  Value edge_mask(Part& part, Block from, Block to);
  Value working_lanes(Part& part, Block block) { return part.both(masks(part, block).reached, part.busy); }
  void require(Condition condition, Value a, Value b) { continue_if(build_, condition, a, b, give_up_); }
  // Whether any part has a lane in the mask that the function gives for it, as 0 or 1.
  template <class MaskOf>
  Value any_lane(MaskOf mask_of) {
    Value all = mask_of(parts_[0]);
    for (Part& part : std::span(parts_).subspan(1)) all = part.either(all, mask_of(part));
    if (all == Value::none) return build_.i32(1);
    if (plan_.packs_bytes) all = build_.compare(Condition::ne, all, build_.uniform(build_.type_of(all), 0));
    return build_.unary(Op::any_lane, Type::i32, all);
  }

  void emit_blocks(std::span<const Block> blocks, Nest* nest);
  void emit_inner_loop(const InnerLoop& inner);
  void start_state(Nest& nest);
  void enter(Block block);
  void emit_value(Value value, Nest* nest);
  void delay(Value phi, Value value);
  void emit_scalar(Value value, bool is_certain);
  void emit_branch(Block block, Nest* nest);
  void leave_if(Nest& nest, Condition condition, Value a, Value b);

  Value first_value(Value value);
  Value is_conflict(const Doubt& doubt);
  void require_window(Value index, Value limit);
  void emit_check(Value check);
  void emit_load(Value load);
  void emit_gather(Value value);
  void emit_store(Value store);
  Place place_in_part(const Instruction& access, uint32_t part, bool first_lane_is_valid);
  Value load_lanes(const Instruction& access, Type type, uint32_t part, Value mask, bool first_lane_is_valid);
  Value load_vector(Type type, const Place& place, Value mask);
  void store_vector(const Place& place, Value value, Value mask);
  Value lanes_to_store(Part& part, size_t place);
  void preload();
  void commit();

  Value load_spaced(const Instruction& access, Type type, Place place, Value mask);
  void commit_spaced(const StoreGroup& group, uint32_t part_number);

  const LoopView& view_;
  const VectorPlan& plan_;
  VectorStage stage_;
  FirstLane& scalars_;
  Function& function_;
  Builder& build_;
  std::vector<Part> parts_;
  Block give_up_ = Block::none;
  Value last_iteration_ = Value::none;  // of this round, counted from its first
};

}  // namespace c0n::ir
