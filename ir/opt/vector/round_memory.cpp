// The accesses and checks of a round.
#include <numeric>

#include "ir/opt/vector/round.h"
#include "ir/opt/vector/shuffle.h"
#include "runtime/abi.h"

namespace c0n::ir {

// A sum of counters and invariants is computed afresh, since it may be needed where the body does not have it.
Value Round::first_value(Value value) {
  Shape shape = plan_.shape_of(view_, value);
  if (shape.form != Shape::linear || shape.terms == 0 || function_[value].op == Op::phi) return scalars_[value];
  Instruction instruction = function_[value];
  Value a = first_value(instruction.inputs[0]);
  return build_.binary(instruction.op, a, first_value(instruction.inputs[1]));
}

Value Round::has_conflict() {
  Value any = build_.i32(0);
  for (const Doubt& doubt : plan_.doubts)
    if (doubt.in_front) any = build_.binary(Op::bit_or, any, is_conflict(doubt));
  return any;
}

Value Round::is_conflict(const Doubt& doubt) {
  Value array = scalars_[function_[doubt.access].inputs[0]];
  Value stored_array = scalars_[function_[doubt.store].inputs[0]];
  Value same_array = build_.compare(Condition::eq, array, stored_array);
  if (!doubt.compares_indices) return same_array;
  Value index = first_value(function_[doubt.access].inputs[1]);
  Value stored_index = first_value(function_[doubt.store].inputs[1]);
  Value gap =
      plan_.direction > 0 ? build_.binary(Op::sub, stored_index, index) : build_.binary(Op::sub, index, stored_index);
  auto [least, most] = doubt.forbidden(plan_.width(stage_));
  Value too_near = build_.compare(Condition::ule, build_.binary(Op::sub, gap, least), build_.i32(most - least));
  return build_.binary(Op::bit_and, too_near, same_array);
}

void Round::require_window(Value index, Value limit) {
  Value first = first_value(index);
  require(Condition::ult, first, limit);
  Value travel = build_.binary(Op::mul, last_iteration_, plan_[index].shape.stride);
  require(Condition::ult, build_.binary(Op::add, first, travel), limit);
}

void Round::emit_check(Value check) {
  Instruction test = function_[check];
  auto [a, b, unused] = test.inputs;
  if (plan_.tests_window(view_, test)) return require_window(a, scalars_[b]);
  if (test.op == Op::check_divide && plan_.shape_at(view_, b, test.block).is_uniform())
    return require(Condition::gt, scalars_[b], build_.i32(0));
  auto failing = [&](Part& part) {
    Value fails = test.op == Op::check ? part.inverse(part.compare(test.condition, a, b))
                                       : part.compare(Condition::le, b, build_.i32(0));
    return part.both(fails, working_lanes(part, test.block));
  };
  require(Condition::eq, any_lane(failing), build_.i32(0));
}

Place Round::place_in_part(const Instruction& access, uint32_t part, bool first_lane_is_valid) {
  Place place = place_of(access);
  place.byte &= !plan_.packs_bytes;
  place.base = scalars_[place.base];
  place.index = first_value(place.index);
  if (!first_lane_is_valid) place.index = build_.unary(Op::sign_extend, Type::i64, place.index);
  int32_t stride = plan_.shape_of(view_, access.inputs[1]).stride;
  int32_t lowest = stride > 0 ? int32_t(part * plan_.lanes) * stride : 1 - int32_t((part + 1) * plan_.lanes);
  place.offset += lowest * int32_t(place.scale);
  return place;
}

Value Round::load_vector(Type type, const Place& place, Value mask) {
  if (mask == Value::none) return build_.load(type, place);
  return build_.emit({.op = Op::load_masked,
                      .type = type,
                      .flags = uint8_t(place.byte ? Instruction::byte : 0),
                      .inputs = Builder::inputs(build_.address({place.base, place.index, place.scale}), mask),
                      .subject = index_of(place.memory),
                      .offset = place.offset});
}

void Round::store_vector(const Place& place, Value value, Value mask) {
  if (mask == Value::none) return build_.store(place, value);
  build_.emit({.op = Op::store_masked,
               .flags = uint8_t(place.byte ? Instruction::byte : 0),
               .inputs = {build_.address({place.base, place.index, place.scale}), mask, value},
               .subject = index_of(place.memory),
               .offset = place.offset});
}

Value Round::load_lanes(const Instruction& access, Type type, uint32_t part, Value mask, bool first_lane_is_valid) {
  Place place = place_in_part(access, part, first_lane_is_valid);
  auto in_order = [&](Value lanes) { return plan_.runs_backwards(view_, access) ? reversed(build_, lanes) : lanes; };
  mask = mask == Value::none || !plan_.masks_accesses ? Value::none : in_order(parts_[part].resized(mask, type));
  bool is_spaced = plan_.spacing_of(view_, access) > 1;
  return in_order(is_spaced ? load_spaced(access, type, place, mask) : load_vector(type, place, mask));
}

void Round::preload() {
  for (size_t number = 0; number < plan_.places.size(); ++number) {
    const OwnPlace& place = plan_.places[number];
    Instruction store = function_[place.store];
    if (place.preloaded && (!place.touched_anyway || plan_.has_checks || plan_.ends_early))
      require_window(store.inputs[1], build_.length(scalars_[store.inputs[0]]));
    for (uint32_t index = 0; Part& part : parts_) {
      Pending& pending = part.pending[number];
      pending.changed = build_.uniform(part.mask_type(), 0);
      if (place.preloaded) pending.value = load_lanes(store, part.type_of(store.inputs[2]), index++, part.busy, true);
    }
  }
}

void Round::emit_load(Value load) {
  Instruction access = function_[load];
  if (const OwnPlace* place = plan_.place_of(function_, load); place && place->preloaded) {
    for (Part& part : parts_) part.set(load, part.pending[size_t(place - plan_.places.data())].value);
    return;
  }
  bool is_full = plan_.is_full(view_, access.block);
  if (!is_full && !plan_.masks_accesses) require_window(access.inputs[1], build_.length(scalars_[access.inputs[0]]));
  for (uint32_t index = 0; Part& part : parts_)
    part.set(load, load_lanes(access, part.type_of(load), index++, working_lanes(part, access.block),
                              is_full || !plan_.masks_accesses));
}

// Takes a load or a length.
void Round::emit_gather(Value value) {
  Instruction access = function_[value];
  auto [base, index, unused] = access.inputs;
  bool is_byte = access.has_flag(Instruction::byte);
  bool has_one_base = plan_.shape_at(view_, base, access.block).is_uniform();
  uint32_t unit = has_one_base ? std::gcd(access.scale, 8U) : 1;
  if (has_one_base && unit != access.scale)
    require(Condition::le, build_.length(scalars_[base]), build_.i32(INT32_MAX / (access.scale / unit)));
  for (Part& part : parts_) {
    Type type = part.type_of(value);
    Value mask = working_lanes(part, access.block);
    Value places = has_one_base ? build_.binary(Op::mul, part[index], access.scale / unit) : part[base];
    if (access.op == Op::length) {
      mask = part.both(mask, part.compare(Condition::ne, base, build_.null()));
      access.offset = abi::length_offset;
    } else if (!has_one_base && access.scale != 0) {
      Value bytes =
          build_.binary(Op::mul, build_.unary(Op::sign_extend, part.type_of(base), part[index]), access.scale);
      places = build_.binary(Op::add, places, bytes);
    }
    mask = part.resized(mask == Value::none ? build_.uniform(part.mask_type(), -1) : mask, type);
    Value lanes = build_.emit({.op = Op::gather,
                               .type = type,
                               .inputs = {has_one_base ? scalars_[base] : build_.null(), places, mask},
                               .subject = access.subject,
                               .offset = access.offset - (is_byte ? 3 : 0),
                               .scale = unit});
    part.set(value, is_byte ? build_.binary(Op::shift_right, lanes, 24) : lanes);
  }
}

void Round::emit_store(Value store) {
  Instruction access = function_[store];
  for (Part& part : parts_) {
    Pending& pending = part.pending[size_t(plan_.place_of(function_, store) - plan_.places.data())];
    Value mask = masks(part, access.block).reached;
    Value stored = part[access.inputs[2]];
    pending.value = pending.value == Value::none ? stored : part.select(mask, stored, pending.value);
    pending.changed = mask == Value::none ? build_.uniform(part.mask_type(), -1) : part.either(pending.changed, mask);
  }
}

Value Round::lanes_to_store(Part& part, size_t place) {
  if (!plan_.masks_accesses) return Value::none;
  const OwnPlace& own = plan_.places[place];
  return part.both(own.always_stored || own.writes_back ? Value::none : part.pending[place].changed, part.busy);
}

void Round::commit() {
  // Such a place is stored in an inner loop, by all lanes or, if that did not run, by none.
  for (size_t number = 0; number < plan_.places.size(); ++number)
    if (!plan_.masks_accesses && !plan_.places[number].touched_anyway && !plan_.places[number].is_stored_by_some)
      require(Condition::ne, any_lane([&](Part& part) { return part.pending[number].changed; }), build_.i32(0));

  for (size_t number = 0; number < plan_.places.size(); ++number) {
    const OwnPlace& own = plan_.places[number];
    if (own.is_spaced) continue;
    Instruction store = function_[own.store];
    for (uint32_t index = 0; Part& part : parts_) {
      Value value = part.pending[number].value;
      Place place = place_in_part(store, index++, own.touched_anyway || own.preloaded);
      Value mask = lanes_to_store(part, number);
      store_vector(place, value, mask == Value::none ? mask : part.resized(mask, build_.type_of(value)));
    }
  }
  for (const StoreGroup& group : plan_.groups)
    for (uint32_t index = 0; index < parts_.size(); ++index) commit_spaced(group, index);
}

}  // namespace c0n::ir
