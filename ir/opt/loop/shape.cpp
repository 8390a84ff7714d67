#include "ir/opt/loop/shape.h"

#include "ir/edit.h"

namespace c0n::ir {

uint32_t LoopView::size() const {
  uint32_t size = 0;
  for (Block block : blocks())
    for (Value value : function.instructions(block))
      size += function[value].op != Op::phi && function[value].op != Op::jump;
  return size;
}

bool LoopView::contains(unsigned any_of_traits) const {
  for (Block block : blocks())
    for (Value value : function.instructions(block))
      if (has(function[value].op, any_of_traits)) return true;
  return false;
}

bool LoopView::has_vectors() const {
  for (Block block : blocks())
    for (Value value : function.instructions(block))
      if (is_vector(function[value].type)) return true;
  return false;
}

bool LoopView::exits_only_at_header(bool ignoring_failures) const {
  for (Block block : blocks().subspan(1))
    for (Block successor : function[block].successors)
      if (!flow.contains(loop, successor) &&
          (!ignoring_failures || function.terminator(successor).op != Op::unreachable))
        return false;
  return true;
}

std::optional<CountedLoop> LoopView::as_simple_count() const {
  auto counted = as_counted(function, flow, loop);
  bool simple =
      counted && function[counted->limit].type == Type::i32 && is_invariant(counted->limit) && exits_only_at_header();
  return simple ? counted : std::nullopt;
}

std::vector<LoopView> hot_inner_loops(Function& function, const ControlFlow& flow) {
  std::vector<LoopView> views;
  views.reserve(flow.loops().size());
  for (const Loop& loop : flow.loops())
    if (loop.innermost && loop.is_canonical() && !function[loop.header].cold) views.push_back({function, flow, loop});
  return views;
}

void close_loops(std::span<const LoopView> loops) {
  if (loops.empty()) return;
  std::vector<std::span<const Block>> regions;
  for (const LoopView& view : loops) regions.push_back(view.blocks());
  close_regions(loops[0].function, loops[0].flow, regions);
}

Value is_entered(Builder& build, const CountedLoop& counted) {
  return build.compare(counted.stay, build.binary(Op::add, counted.counter.start, counted.addend), counted.limit);
}

Guards::Guards(const LoopView& view, Block preheader)
    : view_(view), build_(view.function), otherwise_(view.function.add_block()) {
  build_.speak_for(view.function[view.loop.header].last);
  way_in_ = split_before(view.function, view.function[preheader].last);
  build_.move_to_end(preheader);
}

void Guards::enter_copy_otherwise(Cloner& cloner) {
  Function& function = view_.function;
  cloner.copy(view_.blocks());
  Builder build = build_;
  build.move_to_end(otherwise_);
  build.jump(cloner[view_.loop.header]);
  for (Value phi : function.phis(view_.loop.header)) function.add_operand(cloner[phi], function.incoming(phi, way_in_));
}

Value Guards::require_count(const CountedLoop& counted) {
  bool rises = counted.rises();
  int64_t stride = rises ? counted.counter.step : -counted.counter.step;
  Value first = build_.binary(Op::add, counted.counter.start, counted.addend);
  Condition towards = counted.stay != Condition::ne ? counted.stay : rises ? Condition::lt : Condition::gt;
  require(towards, first, counted.limit);
  if (int64_t overshoot = stride - counted.stops_short(); overshoot > 0)
    require(rises ? Condition::le : Condition::ge, counted.limit,
            build_.i32(rises ? INT32_MAX - overshoot : INT32_MIN + overshoot));

  Value distance = rises ? build_.binary(Op::sub, counted.limit, first) : build_.binary(Op::sub, first, counted.limit);
  distance = build_.unary(Op::zero_extend, Type::i64, build_.binary(Op::sub, distance, counted.stops_short()));
  return build_.binary(Op::div, distance, stride);
}

}  // namespace c0n::ir
