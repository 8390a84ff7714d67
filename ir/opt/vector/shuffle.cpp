#include "ir/opt/vector/shuffle.h"

namespace c0n::ir {
namespace {

// What a shuffle takes from one vector, as sets of lanes.
struct Share {
  Value vector;
  uint32_t from = 0;
  uint32_t to = 0;
};

// Moves just the lanes of `wanted`.
Value permute(Builder& build, Value vector, const Picks& picks, uint32_t wanted) {
  Instruction permutation{.op = Op::permute, .type = build.type_of(vector), .inputs = Builder::inputs(vector)};
  uint64_t order = 0;
  bool moves = false;
  for (uint32_t lane = 0; lane < lane_count(permutation.type); ++lane) {
    uint32_t from = wanted >> lane & 1 ? picks[lane].lane : lane;
    order |= uint64_t(from) << 4 * lane;
    moves |= from != lane;
  }
  permutation.set_bits(int64_t(order));
  return moves && build.function()[vector].op != Op::splat ? build.emit(permutation) : vector;
}

Value blend(Builder& build, uint32_t lanes, Value if_among, Value otherwise) {
  if (otherwise == Value::none) return if_among;
  Type type = mask_type_of(build.type_of(if_among));
  SmallVector<Value, 16> flags;
  for (uint32_t lane = 0; lane < lane_count(type); ++lane)
    flags.push_back(build.constant(lane_type(type), -int64_t(lanes >> lane & 1)));
  Value mask = build.emit({.op = Op::vector, .type = type}, flags);
  return build.select(mask, if_among, otherwise);
}

}  // namespace

Value shuffle(Builder& build, Type type, const Picks& picks) {
  SmallVector<Share, 4> shares;
  for (uint32_t lane = 0; lane < lane_count(type); ++lane) {
    if (picks[lane].vector == Value::none) continue;
    Share* share = std::ranges::find(shares, picks[lane].vector, &Share::vector);
    if (share == shares.end()) {
      shares.push_back({picks[lane].vector});
      share = &shares.back();
    }
    share->from |= 1U << picks[lane].lane;
    share->to |= 1U << lane;
  }
  // If no lane is wanted of two vectors, one permutation serves them all.
  uint32_t taken = 0;
  uint32_t filled = 0;
  bool are_apart = true;
  for (const Share& share : shares) {
    are_apart &= !(taken & share.from);
    taken |= share.from;
    filled |= share.to;
  }
  Value result = Value::none;
  for (const Share& share : shares)
    result = are_apart ? blend(build, share.from, share.vector, result)
                       : blend(build, share.to, permute(build, share.vector, picks, share.to), result);
  return are_apart ? permute(build, result, picks, filled) : result;
}

Value reversed(Builder& build, Value vector) {
  Type type = build.type_of(vector);
  Picks picks;
  for (uint32_t lane = 0; lane < lane_count(type); ++lane) picks[lane] = {vector, lane_count(type) - 1 - lane};
  return shuffle(build, type, picks);
}

}  // namespace c0n::ir
