// Takes the arithmetic out of the indices of inner loops: `A[i + k + 1]` becomes an access at a fixed offset from
// `&A[k]`, indexed by `i` alone. An index that is used is valid, and so is exactly the sum of a counter that is never
// negative and the rest, even if the program's own arithmetic wrapped on the way.
// Needs:  form_loops, and `simplify` to have marked the counters.
// Leaves: accesses whose bounds can no longer be read off them, so it comes after the passes that move loads.
// Cost:   linear.

#include <algorithm>

#include "ir/fold.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr uint32_t most_index_terms = 4;
constexpr uint32_t most_bases = 10;
constexpr int64_t largest_displacement = 1 << 20;

struct Term {
  Value value;
  bool subtracted;
  bool operator==(const Term&) const = default;
};

struct Index {
  Value counter = Value::none;
  SmallVector<Term, most_index_terms> invariants;
  int64_t addend = 0;
};

// An access whose base has taken in the invariant part of its index.
struct Anchor {
  Value access;
  Value array;
  Index index;
};

class Addresser {
public:
  explicit Addresser(const LoopView& view) : view_(view), function_(view.function), build_(function_) {}

  bool run() {
    for (Block block : view_.blocks()) {
      for (Value value : function_.instructions(block)) {
        const Instruction& instruction = function_[value];
        if (instruction.op == Op::check && checked_.size() < 32) checked_.push_back(instruction.inputs[0]);
        if ((info(instruction.op).fields & OpInfo::place) && instruction.scale != 0 && instruction.op != Op::gather)
          rewrite(value);
      }
    }
    return changed_;
  }

private:
  bool split(Value value, bool subtracted, Index& index, int depth) const {
    const Instruction& instruction = function_[value];
    if (instruction.op == Op::constant) {
      index.addend += subtracted ? -instruction.bits() : instruction.bits();
      return true;
    }
    if (view_.is_invariant(value)) {
      index.invariants.push_back({value, subtracted});
      return index.invariants.size() <= most_index_terms;
    }
    if (instruction.op == Op::phi)
      return !subtracted && instruction.has_flag(Instruction::non_negative) &&
             std::exchange(index.counter, value) == Value::none;
    return (instruction.op == Op::add || instruction.op == Op::sub) && depth < 8 &&
           split(instruction.inputs[0], subtracted, index, depth + 1) &&
           split(instruction.inputs[1], subtracted != (instruction.op == Op::sub), index, depth + 1);
  }

  void rewrite(Value access) {
    Place place = place_of(function_[access]);
    Index index;
    if (function_[place.index].type != Type::i32 || checked_.contains(place.index)) return;
    if (!split(place.index, false, index, 0) || index.counter == Value::none || index.counter == place.index) return;
    if (index.invariants.empty()) return retarget(access, place.base, index.counter, index.addend);
    if (!view_.is_invariant(place.base)) return;

    // Two valid indices that differ by a small constant modulo 2^32 differ by just that.
    for (const Anchor& anchor : anchors_) {
      const auto& terms = anchor.index.invariants;
      if (anchor.array == place.base && anchor.index.counter == index.counter &&
          std::equal(terms.begin(), terms.end(), index.invariants.begin(), index.invariants.end()) &&
          view_.flow.dominates(function_[anchor.access].block, function_[access].block))
        return retarget(access, function_[anchor.access].inputs[0], index.counter, index.addend - anchor.index.addend);
    }
    if (anchors_.size() == most_bases) return;
    retarget(access, shifted_base(place, index), index.counter, 0);
    anchors_.push_back({access, place.base, index});
  }

  Value shifted_base(const Place& place, const Index& index) {
    // The new base may lie outside the array, where it would not keep the array alive.
    build_.move_before_terminator(view_.loop.latch);
    build_.emit({.op = Op::keep_alive, .inputs = Builder::inputs(place.base)});
    build_.move_before_terminator(view_.loop.preheader);
    Value shift = build_.i32(index.addend);
    for (Term term : index.invariants) shift = build_.binary(term.subtracted ? Op::sub : Op::add, shift, term.value);
    return build_.address({place.base, build_.unary(Op::sign_extend, Type::i64, shift), place.scale});
  }

  void retarget(Value access, Value base, Value counter, int64_t elements) {
    Instruction& instruction = function_[access];
    if (std::abs(elements) > largest_displacement / instruction.scale) return;
    instruction.inputs[0] = base;
    instruction.inputs[1] = counter;
    instruction.offset += int32_t(elements * instruction.scale);
    changed_ = true;
  }

  const LoopView& view_;
  Function& function_;
  Builder build_;
  SmallVector<Value, 8> checked_;
  std::vector<Anchor> anchors_;
  bool changed_ = false;
};

}  // namespace

bool simplify_addresses(Context& context) {
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) changed |= Addresser(view).run();
  return changed;
}

}  // namespace c0n::ir
