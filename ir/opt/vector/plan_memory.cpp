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

const char* find_own_places(const LoopView& view, VectorPlan& plan) {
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
    // Without masks, a lane that should not store writes back what was there.
    if (!plan.masks_accesses && !place->touched_anyway && !plan.is_full(view, block))
      return "it stores only in some iterations";
  }
  for (OwnPlace& place : plan.places)
    place.preloaded |= place.in_inner_loop || (!plan.masks_accesses && !place.always_stored);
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
  bool is_out_of_step = plan[access].is_gathered || plan.runs_backwards(view, other);
  if (is_out_of_step && same_array) return "an iteration uses an element that another may change";
  auto difference =
      is_out_of_step ? std::nullopt : constant_difference(view.function, store.inputs[1], other.inputs[1]);
  bool is_steady = index.form == Shape::linear && index.terms != 0 && !is_out_of_step;
  if (difference) {
    int64_t gap = *difference * int64_t(plan.direction);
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

const char* plan_memory(const LoopView& view, VectorPlan& plan) {
  if (plan.accesses.size() > most_accesses) return "it is too large";
  if (const char* reason = find_own_places(view, plan)) return reason;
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
