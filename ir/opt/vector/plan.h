// How a counting loop can do several iterations at once, one to a lane.
//
// A round of the vector loop stores nothing before its very end, so it can give up at any point and leave its
// iterations to the loop as it was. That one way out serves failing checks, early exits and accesses that overlap.
#pragma once

#include <algorithm>
#include <vector>

#include "ir/access.h"
#include "ir/analysis/interval.h"
#include "ir/opt/loop/shape.h"
#include "ir/target.h"

namespace c0n::ir {

// How a value differs from lane to lane. All but a varying one are computed as scalars, for the first iteration.
struct Shape {
  enum Form : uint8_t {
    invariant,  // the same in all rounds, so it is computed in front
    uniform,
    linear,  // an i32 that grows by `stride` with each iteration
    varying,
  };
  Form form = invariant;
  // How many counters and invariants it is a sum of, or 0 if its first value is not known in front of the loop.
  uint8_t terms = 1;
  int32_t stride = 0;

  bool is_uniform() const { return form <= uniform; }
  bool operator==(const Shape&) const = default;
};

// Each iteration takes the phi to `op(phi * factor, term)`. The factor is 1 except in sums such as `h * 31 + x`.
struct LaneReduction {
  Value phi;
  Op op = Op::phi;  // until an instruction settles it
  int64_t factor = 1;
  // If some iterations just set the phi to this, which is never less than it, or never more.
  Value assigned = Value::none;
};

// Each iteration takes the phi to `(phi * factor + addend) & mask`, where the mask keeps the low bits.
struct Generator {
  Value phi;
  uint32_t factor = 1;
  uint32_t addend = 0;
  uint32_t mask = UINT32_MAX;

  // What so many iterations do together.
  Generator repeated(uint32_t times) const {
    Generator all{phi};
    while (times-- > 0) all = {phi, all.factor * factor, all.addend * factor + addend, mask};
    return all;
  }
};

struct InnerLoop {
  LoopId id;
  bool diverges = false;          // its lanes leave it at different times
  SmallVector<Block, 2> exits{};  // the blocks that leave it for the loop around
  SmallVector<Value, 4> kept{};   // values of a diverging loop that are used after it
};

// The element that each iteration stores to, in one array.
struct OwnPlace {
  Value store;  // the first
  bool in_inner_loop = false;
  bool always_stored = false;
  bool is_stored_by_some = false;  // lanes, rather than by all or none
  bool touched_anyway = false;     // by each iteration, so no other thread can be changing it
  bool preloaded = false;
  bool writes_back = false;  // lanes that store nothing store what was there
  bool is_spaced = false;
};

// Own places whose elements lie a few apart, and fill each other's gaps.
struct StoreGroup {
  static constexpr uint32_t gap = UINT32_MAX;
  SmallVector<uint32_t, 4> places{};  // their numbers, in the order of memory; the first is no gap
};

// An access that must not be of the array of an own place, or if it is, must not lie too close to that place.
struct Doubt {
  Value access;
  Value store;
  bool follows;     // it may come after the store of its own iteration
  bool is_uniform;  // so it conflicts with any lane
  bool is_store;    // so it conflicts on either side
  bool compares_indices = true;
  bool in_front = false;

  // The numbers of iterations by which it must not trail the store.
  Interval forbidden(uint32_t width) const {
    int64_t reach = width - 1;
    return {is_uniform || is_store ? -reach : follows ? 0 : 1, is_uniform ? 0 : reach};
  }
};

// One vector loop. Each takes over where the one before it stopped.
struct VectorStage {
  uint32_t parts = 1;       // vectors in a round, which hide each other's latency
  bool masks_tail = false;  // its last round has idle lanes, and no iterations are left over
};

struct VectorPlan {
  struct Row {
    Shape shape{};
    uint32_t reduction = 0;  // that the value is a step of, counted from 1
    int64_t factor = 0;
    bool is_gathered = false;
    bool is_left_out = false;  // of a plan that packs bytes, since it does not fit in one
  };

  std::optional<CountedLoop> counted{};  // if not, the header's test is an early exit like any other
  uint32_t lanes = 0;
  // Its lanes are bytes, four to each i32 of a vector, and so are those of its masks.
  bool packs_bytes = false;
  std::vector<Value> assumed_bytes{};  // invariants that must turn out to fit
  SmallVector<VectorStage, 2> stages{};
  // Through the arrays, above all those stored to. If it is -1, the last lane has the first iteration.
  int32_t direction = 0;
  bool masks_accesses = false;
  bool has_gathers = false;
  bool has_checks = false;
  bool ends_early = false;
  // A loop up to n has an `(i + c) % n`. That is linear but for about one round, which gives up.
  bool wraps_around = false;
  bool retries = false;  // giving up may be routine, so the scalar loop soon hands back
  std::vector<Induction> counters{};
  std::vector<Generator> generators{};
  std::vector<LaneReduction> reductions{};
  // Phis such as the best so far, which seldom change. A round takes them as fixed, and gives up if one is not.
  std::vector<Value> held{};
  // Phis such as `previous`, which hold what another value was one iteration earlier.
  std::vector<Value> delayed{};
  std::vector<InnerLoop> inner_loops{};
  std::vector<Value> accesses{};  // in order, but for invariant ones
  std::vector<OwnPlace> places{};
  std::vector<StoreGroup> groups{};
  std::vector<Doubt> doubts{};
  // One for each instruction of the loop.
  std::vector<Row> rows{};
  Table<Value, uint32_t> slots{};

  Type vector_type(Type lane) const { return vector_of(lane, packs_bytes ? lanes / 4 : lanes); }
  uint32_t width(const VectorStage& stage) const { return lanes * stage.parts; }
  // From an iteration to its lane, or back.
  uint32_t lane_of(uint32_t iteration) const { return direction > 0 ? iteration : lanes - 1 - iteration; }
  bool is_count_test(const LoopView& view, Block block) const { return counted && block == view.loop.header; }
  const Row& operator[](Value value) const { return rows[slots[value]]; }
  Shape shape_of(const LoopView& view, Value value) const {
    return view.is_invariant(value) ? Shape() : (*this)[value].shape;
  }
  // After a diverging loop, any of its values may vary.
  Shape shape_at(const LoopView& view, Value value, Block user) const;
  auto* inner_loop_of(this auto& plan, const LoopView& view, Block block) {
    auto found = std::ranges::find(plan.inner_loops, view.flow.loop_of(block), &InnerLoop::id);
    return found == plan.inner_loops.end() ? nullptr : &*found;
  }
  // Whether every lane runs the block whenever one does.
  bool is_full(const LoopView& view, Block block) const;
  // Whether the instruction is a check that passes for all lanes if it does for the first and the last.
  bool tests_window(const LoopView& view, const Instruction& check) const;
  bool runs_backwards(const LoopView& view, const Instruction& load) const {
    return shape_of(view, load.inputs[1]).stride * direction < 0;
  }
  // How many elements an access that is not gathered moves on in each iteration.
  uint32_t spacing_of(const LoopView& view, const Instruction& access) const {
    return uint32_t(std::abs(shape_of(view, access.inputs[1]).stride)) * access.scale /
           element_size(view.function, access);
  }
  auto* place_of(this auto& plan, const Function& function, Value access) {
    auto found = std::ranges::find_if(
        plan.places, [&](const OwnPlace& place) { return same_place(function[place.store], function[access]); });
    return found == plan.places.end() ? nullptr : &*found;
  }
};

// These run in this order, and give the reason if the loop will not do. One plan serves many loops in turn.
const char* plan_lanes(const LoopView& view, const Target& target, VectorPlan& plan);
const char* plan_stages(const LoopView& view, const Target& target, bool is_hot, VectorPlan& plan);
const char* plan_memory(const LoopView& view, bool has_threads, VectorPlan& plan);
// May take the place of plan_stages, for an innermost loop.
bool plan_bytes(const LoopView& view, const Target& target, VectorPlan& plan);

// What an unsigned comparison such as `c - 'a' <= 25` says of a byte.
struct ByteTest {
  Value tested;
  Interval inside;
  bool holds_inside;
};
std::optional<ByteTest> as_byte_test(const Function& function, Condition condition, Value a, Value b);

}  // namespace c0n::ir
