#include "ir/parallel/reductions.h"

#include <algorithm>
#include <limits>

#include "ir/evaluate.h"

namespace c0n::ir {
namespace {

Place element(const Reduction& reduction, Value array, Value index) {
  return {.base = array, .index = index, .scale = size_of(reduction.type), .memory = reduction.elements};
}

}  // namespace

Value combine(Builder& build, Op op, Value total, Value value) {
  if (build.type_of(total) != Type::f64 || (op != Op::min && op != Op::max)) return build.binary(op, total, value);
  return build.select(build.compare(op == Op::min ? Condition::lt : Condition::gt, value, total), value, total);
}

bool rounds(const ParallelLoop& loop) {
  return std::ranges::any_of(loop.reductions, [](const Reduction& reduction) { return reduction.type == Type::f64; });
}

Place TotalsBuilder::field(Value record, uint32_t number) const {
  return {.base = record, .offset = total_offset(number), .memory = reductions_[number].total};
}

Value TotalsBuilder::load(Value record, uint32_t number) {
  return build_.load(reductions_[number].is_array ? Type::ptr : reductions_[number].type, field(record, number));
}

Value TotalsBuilder::identity(const Reduction& reduction) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Op op = reduction.op;
  if (reduction.type != Type::f64) return build_.constant(reduction.type, identity_of(op, reduction.type).value_or(0));
  return build_.f64(op == Op::min ? infinity : op == Op::max ? -infinity : op == Op::mul ? 1 : 0);
}

Value TotalsBuilder::allocate() { return build_.allocate(uint32_t(total_offset(reductions_.size())), true); }

Value TotalsBuilder::make_part(Value originals) {
  Value part = allocate();
  for (uint32_t number = 0; number < reductions_.size(); ++number) {
    const Reduction& reduction = reductions_[number];
    Value start = identity(reduction);
    if (!reduction.is_array) {
      build_.store(field(part, number), start);
      continue;
    }
    Value length = build_.length(load(originals, number));
    Value array = build_.allocate_array(length, size_of(reduction.type), false);
    build_.store(field(part, number), array);
    if (build_.function().is_constant(start, 0)) continue;
    count_up(build_, build_.i32(0), length,
             [&](Value index) { build_.store(element(reduction, array, index), start); });
  }
  return part;
}

void TotalsBuilder::copy(Value from, Value to) {
  for (uint32_t number = 0; number < reductions_.size(); ++number) build_.store(field(to, number), load(from, number));
}

void TotalsBuilder::merge(const Reduction& reduction, const Place& total, const Place& part) {
  Value so_far = build_.load(reduction.type, total);
  build_.store(total, combine(build_, reduction.op, so_far, build_.load(reduction.type, part)));
}

void TotalsBuilder::merge_parts(Value originals) {
  Function& function = build_.function();
  Block header = function.add_block();
  Block inside = function.add_block();
  Block after = function.add_block();
  build_.jump(header);
  build_.move_to_end(header);
  Value previous = build_.phi(header, Type::ptr, {&originals, 1});
  Value part = build_.load(Type::ptr, {.base = previous, .memory = MemoryClass::runtime});
  build_.branch(Condition::ne, part, build_.null(), inside, after);

  build_.move_to_end(inside);
  for (uint32_t number = 0; number < reductions_.size(); ++number) {
    const Reduction& reduction = reductions_[number];
    if (!reduction.is_array) {
      merge(reduction, field(originals, number), field(part, number));
      continue;
    }
    Value into = load(originals, number);
    Value from = load(part, number);
    // A region may have put any array in its variable.
    Value into_length = build_.length(into);
    Value length = build_.binary(Op::min, into_length, build_.length(from));
    count_up(build_, build_.i32(0), length,
             [&](Value index) { merge(reduction, element(reduction, into, index), element(reduction, from, index)); });
  }
  function.add_operand(previous, part);
  build_.jump(header);
  build_.move_to_end(after);
}

}  // namespace c0n::ir
