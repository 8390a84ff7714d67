// Keeps a fixed place that an inner loop updates, as in `best[i] = max(best[i], best[j] + 1)`, in a register, although
// the loop uses other places of its class. Tests in front show that none of those is the same place. If one might be, a
// cold copy of the loop as it was runs instead.
// Needs:  form_loops, and version_loops to have made the arrays invariant.
// Leaves: loops that are no longer in form, and arms that may now become selects.
// Cost:   linear, for a bounded number of phis per loop.

#include <algorithm>

#include "ir/access.h"
#include "ir/edit.h"
#include "ir/opt/diamond.h"
#include "ir/opt/loop/contents.h"
#include "ir/opt/loop/linear.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_promoting_loop = 80;
constexpr uint32_t most_neighbours = 6;

class Promoter {
public:
  Promoter(const LoopView& view, LinearValues& linear)
      : view_(view), linear_(linear), function_(view.function), build_(function_) {}

  bool find_place() {
    if (!view_.as_simple_count() || view_.size() > largest_promoting_loop || view_.has_vectors() ||
        view_.contains(OpInfo::calls | OpInfo::barrier))
      return false;
    linear_.start(view_);
    for (Block block : view_.blocks()) {
      for (Value value : function_.instructions(block)) {
        linear_.classify(value);
        if (function_[value].op == Op::load || function_[value].op == Op::store) accesses_.push_back(value);
      }
    }
    return std::ranges::any_of(accesses_, [&](Value access) { return try_place(access); });
  }

  void promote(Cloner& cloner) {
    CountedLoop counted = *view_.as_simple_count();
    Type type = function_[store_.inputs[2]].type;
    Value mirror = find_mirror(type);
    Guards guards(view_);
    guards.enter_copy_otherwise(cloner);
    function_[guards.otherwise()].cold = true;
    for (Block block : view_.blocks()) function_[cloner[block]].cold = true;

    Builder& front = guards.builder();
    Value last_iteration = front.unary(Op::truncate, Type::i32, guards.require_count(counted));
    for (Value neighbour : neighbours_)
      guards.require(Condition::ne, is_apart(front, neighbour, last_iteration), front.i32(0));
    continue_if_readable(front, store_, guards.otherwise());
    Value first = front.load(type, place_of(store_));
    if (mirror != Value::none && (is_loaded_ || !is_always_stored_))
      guards.require(Condition::eq, bits(front, first), bits(front, function_.incoming(mirror, guards.way_in())));
    front.jump(guards.way_in());

    Value operands[] = {first, first};
    Value phi = mirror != Value::none ? mirror : build_.phi(view_.loop.header, type, operands);
    Value next = follow(phi, true);
    function_.incoming(phi, view_.loop.latch) = next;
    write_back(counted.exit, first, at_exit_);
  }

private:
  bool try_place(Value store) {
    store_ = function_[store];
    auto is_plain = [&](const Instruction& access) {
      return view_.is_invariant(access.inputs[0]) && is_plain_access(function_, access);
    };
    if (store_.op != Op::store || !is_plain(store_) || !view_.is_invariant(store_.inputs[1])) return false;
    neighbours_.clear();
    is_always_stored_ = is_loaded_ = false;
    for (Value value : accesses_) {
      const Instruction& access = function_[value];
      if (access.subject != store_.subject) continue;
      if (same_place(access, store_)) {
        is_loaded_ |= access.op == Op::load;
        is_always_stored_ |= access.op == Op::store && view_.runs_every_iteration(access.block);
      } else if (is_plain(access) && linear_.constant_stride(access.inputs[1]) &&
                 neighbours_.size() < most_neighbours) {
        neighbours_.push_back(value);
      } else {
        return false;
      }
    }
    // `carry` does the simplest case without a copy.
    return !neighbours_.empty() || !is_always_stored_;
  }

  Value is_apart(Builder& build, Value neighbour, Value last_iteration) {
    auto [base, index, unused] = function_[neighbour].inputs;
    int32_t stride = *linear_.constant_stride(index);
    Value differs = build.compare(Condition::ne, base, store_.inputs[0]);
    if (stride < -1 || stride > 1) return differs;
    // The header runs once more than the rest.
    if (function_[neighbour].block == view_.loop.header) last_iteration = build.binary(Op::add, last_iteration, 1);
    Value ahead = build.binary(Op::sub, store_.inputs[1], linear_.first(build, index));
    Value misses = stride == 0 ? build.compare(Condition::ne, ahead, build.i32(0))
                               : build.compare(Condition::ugt, build.binary(Op::mul, ahead, stride), last_iteration);
    return build.binary(Op::bit_or, differs, misses);
  }

  static Value bits(Builder& build, Value value) {
    return build.type_of(value) == Type::f64 ? build.unary(Op::bitcast, Type::i64, value) : value;
  }

  // `simplify` may have given the loads a phi already.
  Value find_mirror(Type type) {
    for (Value phi : function_.phis(view_.loop.header))
      if (function_[phi].type == type && follow(phi, false) == view_.next_of(phi)) return phi;
    return Value::none;
  }

  // What the place holds after an iteration that starts with that value. Without `rewrites`, the answer is `none` if
  // it would take a new phi.
  Value follow(Value current, bool rewrites) {
    PlaceContents contents(view_);
    for (Block block : view_.blocks()) {
      if (block != view_.loop.header) current = contents.at_start(block, rewrites);
      for (Value value : function_.instructions(block)) {
        const Instruction& access = function_[value];
        if ((access.op != Op::load && access.op != Op::store) || !same_place(access, store_)) continue;
        if (access.op == Op::store) current = function_.resolve(access.inputs[2]);
        if (rewrites) access.op == Op::store ? function_.remove(value) : function_.replace(value, current);
      }
      contents.leave_block(current);
    }
    at_exit_ = contents.at_end(view_.loop.header);
    return contents.at_end(view_.loop.latch);
  }

  // A store that the program never makes could race with another thread.
  void write_back(Block exit, Value first, Value last) {
    Block after = function_.split_edge(view_.loop.header, exit);
    Block rest = split_before(function_, function_[after].last);
    build_.move_to_end(after);
    if (!is_always_stored_) {
      Value before = bits(build_, first);
      continue_if(build_, Condition::ne, bits(build_, last), before, rest);
    }
    build_.store(place_of(store_), last);
    build_.jump(rest);
  }

  const LoopView& view_;
  LinearValues& linear_;
  Function& function_;
  Builder build_;
  SmallVector<Value, 16> accesses_;
  Instruction store_;
  SmallVector<Value, most_neighbours> neighbours_;  // the other accesses of its class
  bool is_always_stored_ = false;
  bool is_loaded_ = false;
  Value at_exit_ = Value::none;
};

}  // namespace

bool promote_places(Context& context) {
  LinearValues linear;
  std::vector<LoopView> chosen;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow()))
    if (context.is_hot(view.loop) && Promoter(view, linear).find_place()) chosen.push_back(view);
  close_loops(chosen);
  Cloner cloner(context.function);
  for (const LoopView& view : chosen) {
    Promoter promoter(view, linear);
    if (!promoter.find_place()) continue;
    context.remark(context.function[view.loop.header].last, "the place that the loop updates stays in a register");
    promoter.promote(cloner);
  }
  return !chosen.empty();
}

}  // namespace c0n::ir
