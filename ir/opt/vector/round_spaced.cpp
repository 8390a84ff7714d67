// The accesses of a round whose elements lie a few apart, as those of `A[2 * i]` or `points[i].x` do. They go through
// whole vectors of memory, here called chunks.
#include "ir/opt/vector/round.h"
#include "ir/opt/vector/shuffle.h"

namespace c0n::ir {
namespace {

// With an odd spacing, one permutation takes every element to the lane that it has in its chunk.
Value in_final_lanes(Builder& build, Value vector, uint32_t position, uint32_t spacing) {
  Type type = build.type_of(vector);
  Picks picks;
  for (uint32_t lane = 0; lane < lane_count(type); ++lane)
    picks[(lane * spacing + position) % lane_count(type)] = {vector, lane};
  return shuffle(build, type, picks);
}

// Takes a vector for each position, or `none`, and gives the chunks.
SmallVector<Value, 4> interleave(Builder& build, Type type, SmallVector<Value, 4> vectors) {
  uint32_t spacing = vectors.size();
  uint32_t lanes = lane_count(type);
  bool is_odd = spacing % 2 == 1;
  for (uint32_t position = 0; position < spacing; ++position)
    if (is_odd && vectors[position] != Value::none)
      vectors[position] = in_final_lanes(build, vectors[position], position, spacing);
  SmallVector<Value, 4> chunks;
  for (uint32_t start = 0; start < spacing * lanes; start += lanes) {
    Picks picks;
    for (uint32_t lane = 0; lane < lanes; ++lane)
      picks[lane] = {vectors[(start + lane) % spacing], is_odd ? lane : (start + lane) / spacing};
    chunks.push_back(shuffle(build, type, picks));
  }
  return chunks;
}

}  // namespace

// Each chunk starts on the last element of the one before, so together they end on the last one that is wanted.
Value Round::load_spaced(const Instruction& access, Type type, Place place, Value mask) {
  uint32_t spacing = plan_.spacing_of(view_, access);
  uint32_t step = plan_.lanes - 1;
  Picks picks;
  for (uint32_t lane = 0; lane < plan_.lanes;) {
    uint32_t start = std::min(lane * spacing / step, spacing - 1) * step;
    uint32_t first = lane;
    while (lane < plan_.lanes && lane * spacing <= start + step) ++lane;

    Value chunk_mask = mask;
    if (mask != Value::none) {
      Picks flags;
      flags.fill({build_.uniform(build_.type_of(mask), 0)});
      for (uint32_t inside = first; inside < lane; ++inside) flags[inside * spacing - start] = {mask, inside};
      chunk_mask = shuffle(build_, build_.type_of(mask), flags);
    }
    Place there = place;
    there.offset += int32_t(start * element_size(function_, access));
    Value chunk = load_vector(type, there, chunk_mask);
    for (uint32_t inside = first; inside < lane; ++inside) picks[inside] = {chunk, inside * spacing - start};
  }
  return shuffle(build_, type, picks);
}

void Round::commit_spaced(const StoreGroup& group, uint32_t part_number) {
  Part& part = parts_[part_number];
  Instruction first = function_[plan_.places[group.places[0]].store];
  Type type = part.type_of(first.inputs[2]);
  Type mask_type = mask_type_of(type);
  SmallVector<Value, 4> values;
  SmallVector<Value, 4> masks;
  bool needs_masks = false;
  for (uint32_t number : group.places) {
    bool is_gap = number == StoreGroup::gap;
    Value mask = is_gap ? build_.uniform(mask_type, 0) : lanes_to_store(part, number);
    needs_masks |= mask != Value::none;
    masks.push_back(mask == Value::none ? build_.uniform(mask_type, -1) : part.resized(mask, type));
    values.push_back(is_gap ? Value::none : part.pending[number].value);
  }
  values = interleave(build_, type, values);
  if (needs_masks) masks = interleave(build_, mask_type, masks);

  // A chunk holds fields of several classes. So each class is named by some store, and no load may sink among them.
  Place place = place_in_part(first, part_number, !needs_masks);
  build_.unary(Op::keep_alive, Type::none, place.base);
  for (uint32_t chunk = 0; uint32_t number : group.places) {
    if (number != StoreGroup::gap) place.memory = function_[plan_.places[number].store].memory_class();
    store_vector(place, values[chunk], needs_masks ? masks[chunk] : Value::none);
    place.offset += int32_t(plan_.lanes * element_size(function_, first));
    ++chunk;
  }
}

}  // namespace c0n::ir
