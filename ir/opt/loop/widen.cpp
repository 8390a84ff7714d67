#include "ir/opt/loop/widen.h"

#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/opt/division.h"

namespace c0n::ir {

void Widener::start(const LoopView& view, uint32_t lanes, Builder& build) {
  view_ = &view;
  lanes_ = lanes;
  build_ = &build;
  rows_.resize(function_.value_count());
  block_masks_.resize(function_.block_count());
}

Type Widener::type_of(Value scalar) const {
  Type type = function_[scalar].type;
  return vector_of(type == Type::ptr ? Type::i64 : type, lanes_);
}

Value Widener::operator[](Value scalar) {
  Type type = type_of(scalar);
  if (view_->is_invariant(scalar)) {
    if (function_[scalar].type == Type::ptr) scalar = build_->unary(Op::bitcast, Type::i64, scalar);
    return build_->unary(Op::splat, type, scalar);
  }
  if (rows_[scalar].vector == Value::none)
    rows_[scalar].vector = build_->binary(Op::bit_and, resized(rows_[scalar].mask, type), 1);
  return rows_[scalar].vector;
}

Value Widener::mask_of(Value condition) {
  if (has_mask(condition)) return rows_[condition].mask;
  Value lanes = (*this)[condition];
  return build_->compare(Condition::gt, lanes, build_->uniform(type_of(condition), 0));
}

Value Widener::resized(Value mask, Type like) {
  int bits = bits_of(like);
  if (bits_of(build_->type_of(mask)) == bits) return mask;
  return build_->unary(bits == 64 ? Op::sign_extend : Op::truncate,
                       vector_of(bits == 64 ? Type::i64 : Type::i32, lanes_), mask);
}

Value Widener::select(Value mask, Value if_set, Value if_clear) {
  return if_set == if_clear ? if_set : build_->select(resized(mask, build_->type_of(if_set)), if_set, if_clear);
}

Value Widener::combine(Op op, Value a, Value b) {
  if (lane_type(build_->type_of(a)) != Type::i64 || (op != Op::min && op != Op::max)) return build_->binary(op, a, b);
  return select(build_->compare(op == Op::min ? Condition::lt : Condition::gt, a, b), a, b);
}

Value Widener::compare(const Instruction& test) {
  Condition condition = test.condition;
  Value a = test.inputs[0];
  if (is_equality(condition) && has_mask(a) && function_.is_constant(test.inputs[1], 0))
    return condition == Condition::ne ? rows_[a].mask : build_->binary(Op::bit_xor, rows_[a].mask, -1);
  Value left = (*this)[a];
  Value right = (*this)[test.inputs[1]];
  if (is_unsigned(condition)) {
    int64_t sign = smallest(lane_type(type_of(a)));
    left = build_->binary(Op::bit_xor, left, sign);
    right = build_->binary(Op::bit_xor, right, sign);
    condition = as_signed(condition);
  }
  return build_->compare(condition, left, right);
}

Value Widener::edge_mask(Block from, Block to) {
  Value reached = block_masks_[from];
  if (function_[from].successors.size() == 1 || from == view_->loop.header) return reached;
  Value taken = rows_[function_[from].last].mask;
  if (function_[from].successors[0] != to) taken = build_->binary(Op::bit_xor, taken, -1);
  return reached == Value::none ? taken : build_->binary(Op::bit_and, taken, resized(reached, build_->type_of(taken)));
}

void Widener::enter(Block block) {
  Value mask = Value::none;
  if (!view_->runs_every_iteration(block)) {
    for (Block from : function_[block].predecessors) {
      Value edge = edge_mask(from, block);
      mask = mask == Value::none ? edge : build_->binary(Op::bit_or, mask, resized(edge, build_->type_of(mask)));
    }
  }
  block_masks_[block] = mask;
}

Value Widener::widen_phi(Value phi) {
  Block block = function_[phi].block;
  Value result = Value::none;
  for (Block from : function_[block].predecessors) {
    Value incoming = (*this)[function_.incoming(phi, from)];
    result = result == Value::none ? incoming : select(edge_mask(from, block), incoming, result);
  }
  return result;
}

Value Widener::widen_binary(Value value, const Instruction& instruction) {
  Op op = instruction.op;
  Value a = (*this)[instruction.inputs[0]];
  auto constant = function_.constant_bits(instruction.inputs[1]);
  if (const LaneReduction* reduction = planner_.reduction_of(value)) {
    Value identity = rows_[reduction->phi].vector;
    Value b = is_shift(op) ? Value::none : (*this)[instruction.inputs[1]];
    if (a == identity && op != Op::sub) return op == reduction->op ? b : identity;
    if (b == identity) return a;
  }
  int width = bits_of(instruction.type);
  if (op == Op::rotate_left) {
    Value high = build_->binary(Op::shift_left, a, *constant);
    return build_->binary(Op::bit_or, high, build_->binary(Op::shift_right_unsigned, a, width - *constant));
  }
  if (is_shift(op))
    return build_->binary(
        op, a,
        constant ? instruction.inputs[1] : build_->binary(Op::bit_and, (*this)[instruction.inputs[1]], width - 1));
  if ((op == Op::div || op == Op::rem) && instruction.type == Type::i32)
    return divide_by_constant(*build_, op, a, *constant, instruction.has_flag(Instruction::non_negative));
  return combine(op, a, (*this)[instruction.inputs[1]]);
}

void Widener::widen(Value value) {
  Instruction instruction = function_[value];
  auto [a, b, c] = instruction.inputs;
  Op op = instruction.op;
  Row row;
  if (op == Op::jump || value == function_[view_->loop.header].last) return;
  if (op == Op::compare || op == Op::branch) {
    row.mask = compare(instruction);
  } else if (op == Op::phi) {
    row.vector = widen_phi(value);
  } else if (op == Op::select) {
    Value mask = mask_of(a);
    Value if_set = (*this)[b];
    row.vector = select(mask, if_set, (*this)[c]);
  } else if (info(op).operand_count == 1) {
    row.vector = build_->unary(op, type_of(value), (*this)[a]);
  } else if ((op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor) && has_mask(a) && has_mask(b)) {
    row.mask = build_->binary(op, rows_[a].mask, resized(rows_[b].mask, build_->type_of(rows_[a].mask)));
  } else {
    row.vector = widen_binary(value, instruction);
  }
  rows_[value] = row;
}

void Widener::widen_access(Value access, const Place& place) {
  if (function_[access].op == Op::load) return set(access, build_->load(type_of(access), place));
  Value stored = (*this)[function_[access].inputs[2]];
  if (Value mask = block_masks_[function_[access].block]; mask != Value::none)
    stored = select(mask, stored, build_->load(build_->type_of(stored), place));
  build_->store(place, stored);
}

}  // namespace c0n::ir
