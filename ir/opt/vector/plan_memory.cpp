// Finds what a round of the vector loop stores at its end, and which accesses may overlap with that. Two arrays are one
// and the same or apart, so only their identity and the indices matter.
#include <algorithm>

#include "ir/opt/loop/linear.h"
#include "ir/opt/vector/plan.h"

namespace c0n::ir {
namespace {

constexpr size_t most_accesses = 32;
constexpr size_t most_doubts = 12;

bool is_touched_anyway(const LoopView& view, const VectorPlan& plan, const Instruction& store) {
  const Function& function = view.function;
  auto touches = [&](Block block) {
    return std::ranges::any_of(plan.accesses, [&](Value access) {
      return view.flow.dominates(function[access].block, block) && same_place(function[access], store);
    });
  };
  for (Block block : view.blocks()) {
    const auto& ways_in = function[block].predecessors;
    if (view.runs_every_iteration(block) &&
        (touches(block) || (block != view.loop.header && std::ranges::all_of(ways_in, touches))))
      return true;
  }
  return false;
}

const char* find_own_places(const LoopView& view, bool has_threads, VectorPlan& plan) {
  const Function& function = view.function;
  for (Value access : plan.accesses) {
    OwnPlace* place = plan.place_of(function, access);
    if (function[access].op == Op::load) {
      if (place) place->preloaded = true;
      continue;
    }
    if (!place) place = &plan.places.emplace_back(OwnPlace{access});
    Block block = function[access].block;
    place->in_inner_loop |= plan.inner_loop_of(view, block) != nullptr;
    place->always_stored |= view.runs_every_iteration(block);
    place->touched_anyway = is_touched_anyway(view, plan, function[access]);
    // Without masks, a lane that should not store writes back what was there, which could undo another thread's store.
    if (!plan.masks_accesses && has_threads && !place->touched_anyway && !plan.is_full(view, block))
      return "it stores only in some iterations, and the program may have threads";
    place->is_stored_by_some |= !plan.is_full(view, block);
  }
  for (OwnPlace& place : plan.places) {
    place.is_spaced = plan.spacing_of(view, function[place.store]) > 1;
    // A mask would have to be spread out too.
    place.writes_back = !place.always_stored && (!plan.masks_accesses || (place.is_spaced && place.touched_anyway));
    place.preloaded |= place.in_inner_loop || place.writes_back;
  }
  return nullptr;
}

// How many elements the one store lies behind the other, if they move through one array in step.
std::optional<int64_t> distance(const LoopView& view, const Instruction& store, const Instruction& other) {
  const Function& function = view.function;
  if (store.inputs[0] != other.inputs[0] || store.scale != other.scale || store.flags != other.flags ||
      function[store.inputs[2]].type != function[other.inputs[2]].type)
    return std::nullopt;
  auto indices = constant_difference(function, store.inputs[1], other.inputs[1]);
  if (!indices) return std::nullopt;
  return (int64_t(*indices) * store.scale + store.offset - other.offset) / element_size(function, store);
}

const char* group_spaced_places(const LoopView& view, VectorPlan& plan) {
  auto store_of = [&](uint32_t number) -> const Instruction& { return view.function[plan.places[number].store]; };
  std::vector<uint32_t> left;
  for (uint32_t number = 0; number < plan.places.size(); ++number)
    if (plan.places[number].is_spaced) left.push_back(number);
  while (!left.empty()) {
    uint32_t first = left[0];
    for (uint32_t number : left)
      if (distance(view, store_of(number), store_of(first)).value_or(0) < 0) first = number;
    StoreGroup& group = plan.groups.emplace_back();
    group.places.push_back(first);
    std::erase(left, first);
    while (group.places.size() < plan.spacing_of(view, store_of(first))) {
      auto next = std::ranges::find_if(left, [&](uint32_t number) {
        return distance(view, store_of(number), store_of(first)) == group.places.size();
      });
      if (next == left.end() && !plan.masks_accesses) return "its stores leave gaps";
      group.places.push_back(next == left.end() ? StoreGroup::gap : *next);
      if (next != left.end()) left.erase(next);
    }
  }
  return nullptr;
}

// A round reads all that is not its own before it stores. That is wrong just if an access should have seen the store of
// an earlier lane, or of its own.
const char* weigh(const LoopView& view, VectorPlan& plan, Value access, const OwnPlace& place) {
  const Instruction& other = view.function[access];
  const Instruction& store = view.function[place.store];
  Shape index = plan.shape_of(view, other.inputs[1]);
  Doubt doubt{.access = access,
              .store = place.store,
              .follows = place.in_inner_loop || plan.slots[access] > plan.slots[place.store],
              .is_uniform = index.is_uniform(),
              .is_store = other.op == Op::store};

  bool same_array = other.inputs[0] == store.inputs[0];
  int32_t stride = plan.shape_of(view, store.inputs[1]).stride;
  bool is_out_of_step = plan[access].is_gathered || (!index.is_uniform() && index.stride != stride);
  auto difference =
      is_out_of_step ? std::nullopt : constant_difference(view.function, store.inputs[1], other.inputs[1]);
  is_out_of_step |= !difference && std::abs(stride) > 1;
  if (is_out_of_step && same_array) return "an iteration uses an element that another may change";
  bool is_steady = index.form == Shape::linear && index.terms != 0 && !is_out_of_step;
  if (difference) {
    if (int64_t(*difference) % stride != 0) return nullptr;
    int64_t gap = int64_t(*difference) / stride;
    auto conflicts = [&] { return doubt.forbidden(plan.width(plan.stages[0])).contains(gap); };
    while (same_array && plan.stages[0].parts > 1 && conflicts()) plan.stages[0].parts /= 2;
    if (!conflicts()) return nullptr;
    if (same_array) return "an iteration uses an element that a near one changes";
  }
  doubt.compares_indices = !difference && (same_array || is_steady);
  doubt.in_front =
      plan.shape_of(view, other.inputs[0]).form == Shape::invariant && (is_steady || !doubt.compares_indices);
  plan.retries |= !doubt.in_front && same_array;
  plan.doubts.push_back(doubt);
  return plan.doubts.size() <= most_doubts ? nullptr : "too many of its arrays might overlap";
}

}  // namespace

const char* plan_memory(const LoopView& view, bool has_threads, VectorPlan& plan) {
  if (plan.accesses.size() > most_accesses) return "it is too large";
  if (const char* reason = find_own_places(view, has_threads, plan)) return reason;
  if (const char* reason = group_spaced_places(view, plan)) return reason;
  const Function& function = view.function;
  for (Value access : plan.accesses) {
    const OwnPlace* own = plan.place_of(function, access);
    // An index that a condition keeps in bounds is out of them in the lanes that the condition leaves out.
    plan.retries |= !plan.masks_accesses && !own && !plan.is_full(view, function[access].block);
    for (const OwnPlace& place : plan.places) {
      if (function[place.store].subject != function[access].subject || (own && (own <= &place || own->store != access)))
        continue;
      if (const char* reason = weigh(view, plan, access, place)) return reason;
    }
  }
  return nullptr;
}

}  // namespace c0n::ir
