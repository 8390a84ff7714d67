// Lowers operators and memory accesses. Operands go left to right, and each check stands at its place in that order.
#include <algorithm>

#include "frontend/lower/lowerer.h"
#include "frontend/tree/operators.h"

namespace c0n::frontend {

using ir::Block;
using ir::Condition;
using ir::Op;
using ir::Value;

Value Lowerer::value(const Node& expression) {
  switch (expression.kind) {
    case NodeKind::variable: return read(expression.variable);
    case NodeKind::integer: return build_.i32(expression.number);
    case NodeKind::wide: return build_.constant(ir_type(expression.type), program_.wide(expression));
    case NodeKind::string: return build_.string(symbols_.string(expression));
    case NodeKind::null: return build_.null();
    case NodeKind::function: return build_.function_value(symbols_.function_value(expression.function));
    case NodeKind::unary: return lower_unary(expression);
    case NodeKind::binary: return lower_binary(expression);
    case NodeKind::logical: return lower_logical(expression);
    case NodeKind::conditional: return lower_conditional(expression);
    case NodeKind::dereference:
    case NodeKind::field:
    case NodeKind::index: return lower_load(expression);
    case NodeKind::allocate:
    case NodeKind::allocate_array: return lower_allocation(expression);
    case NodeKind::length: return build_.length(value(expression.first));
    case NodeKind::has_tag:
      return build_.compare(Condition::eq, effective_tag(value(expression.first), expression),
                            build_.i32(symbols_.tag(expression.written, expression.span)));
    case NodeKind::convert: return lower_conversion(expression);
    case NodeKind::tag: return lower_tag(expression);
    case NodeKind::untag: return lower_untag(expression);
    case NodeKind::adapt: return foreign_.adapt(build_, value(expression.first));
    case NodeKind::call: return lower_call(expression);
    case NodeKind::call_value: return lower_value_call(expression);
    case NodeKind::builtin: return lower_builtin(expression);
    case NodeKind::closure: return lower_closure(expression);
    default: break;
  }
  assert(expression.kind == NodeKind::sequence);
  Value last = Value::none;
  for (const Node& step : program_.list(expression.first)) last = value(step);
  return last;
}

Value Lowerer::lower_unary(const Node& expression) {
  const Value operand = value(expression.first);
  locate(expression);
  if (expression.op != Token::minus) return build_.binary(Op::bit_xor, operand, expression.op == Token::bang ? 1 : -1);
  if (expression.type == Type::double_) return build_.unary(Op::negate, ir::Type::f64, operand);
  return build_.binary(Op::sub, build_.constant(ir_type(expression.type), 0), operand);
}

Value Lowerer::lower_binary(const Node& expression) {
  if (is_comparison(expression.op)) {
    const auto [left, right] = compared_values(expression);
    return build_.compare(ir_condition(expression.op), left, right);
  }
  const Value left = value(expression.first);
  const Value right = value(expression.second);
  build_.set_location(expression.operator_at);
  return arithmetic(expression.op, left, right);
}

Value Lowerer::arithmetic(Token op, Value left, Value right) {
  const ir::Type type = build_.type_of(left);
  if (is_shift(op)) {
    const ir::Type count = build_.type_of(right);
    if (checks_safety_)
      build_.check(Condition::ult, right, build_.constant(count, ir::bits_of(type)), abi::Failure::shift);
    if (count == ir::Type::i64) right = build_.unary(Op::truncate, ir::Type::i32, right);
  } else if ((op == Token::slash || op == Token::percent) && type != ir::Type::f64 && checks_safety_) {
    build_.check_divide(left, right);
  }
  return ir::combine(build_, ir_op(op), left, right);
}

std::pair<Value, Value> Lowerer::compared_values(const Node& comparison) {
  Value left = value(comparison.first);
  Value right = value(comparison.second);
  build_.set_location(comparison.operator_at);
  // One address may occur with a tag and, from C, without.
  if (node(comparison.first).type == Type::void_pointer && node(comparison.second).type == Type::void_pointer) {
    left = build_.unary(Op::untag, ir::Type::ptr, left);
    right = build_.unary(Op::untag, ir::Type::ptr, right);
  }
  return {left, right};
}

void Lowerer::branch(const Node& condition, Block if_true, Block if_false) {
  if (condition.kind == NodeKind::unary) return branch(node(condition.first), if_false, if_true);
  if (condition.kind == NodeKind::logical) {
    const Block right = add_block();
    const bool is_and = condition.op == Token::and_and;
    branch(node(condition.first), is_and ? right : if_true, is_and ? if_false : right);
    enter(right);
    return branch(node(condition.second), if_true, if_false);
  }
  if (condition.kind != NodeKind::binary) return build_.branch(value(condition), if_true, if_false);
  const auto [left, right] = compared_values(condition);
  build_.branch(ir_condition(condition.op), left, right, if_true, if_false);
}

Value Lowerer::lower_logical(const Node& expression) {
  const bool is_and = expression.op == Token::and_and;
  const Block right = add_block();
  const Block after = add_block();
  branch(node(expression.first), is_and ? right : after, is_and ? after : right);
  Values operands;
  while (operands.size() < build_.function()[after].predecessors.size()) operands.push_back(build_.i32(!is_and));
  enter(right);
  operands.push_back(value(expression.second));
  build_.jump(after);
  enter(after);
  return build_.phi(after, ir::Type::i32, operands);
}

Value Lowerer::lower_conditional(const Node& expression) {
  const Block if_true = add_block();
  const Block if_false = add_block();
  const Block after = add_block();
  branch(node(expression.first), if_true, if_false);
  Value operands[2];
  enter(if_true);
  operands[0] = value(expression.second);
  build_.jump(after);
  enter(if_false);
  operands[1] = value(expression.third);
  build_.jump(after);
  enter(after);
  return build_.phi(after, ir_type(expression.type), operands);
}

Value Lowerer::lower_conversion(const Node& expression) {
  const Value operand = value(expression.first);
  const ir::Type from = build_.type_of(operand);
  const ir::Type to = ir_type(expression.type);
  return from == to ? operand : build_.unary(ir_conversion(from, to), to, operand);
}

// The tag of a void*, where NULL has every tag and an address from C has that of every pointer type.
Value Lowerer::effective_tag(Value pointer, const Node& test) {
  locate(test);
  const Value tag = build_.unary(Op::tag_of, ir::Type::i32, pointer);
  const Value fits_any = types_.is(test.written, TypeKind::pointer)
                             ? build_.compare(Condition::eq, tag, build_.i32(0))
                             : build_.compare(Condition::eq, pointer, build_.null());
  return build_.select(fits_any, build_.i32(symbols_.tag(test.written, test.span)), tag);
}

// A dub is a pointer in name only. Its bits leave no room for a tag, so as a void* it points to a copy of them.
bool Lowerer::is_boxed_in_void_pointer(Type type) {
  const StructId handle = program_.handle_struct(type);
  return handle != StructId::none && !types_[handle].is_defined && program_.names.text(types_[handle].name) == "dub";
}

Value Lowerer::lower_tag(const Node& cast) {
  const Type type = node(cast.first).type;
  Value pointer = value(cast.first);
  if (is_boxed_in_void_pointer(type)) {
    const Value box = build_.allocate(sizeof(double), false);
    build_.store({.base = box, .memory = symbols_.memory_class(type, false, 0)}, pointer);
    pointer = build_.select(build_.compare(Condition::eq, pointer, build_.null()), build_.null(), box);
  }
  return build_.tag(pointer, symbols_.tag(type, cast.span));
}

Value Lowerer::lower_untag(const Node& cast) {
  const Value pointer = value(cast.first);
  if (checks_safety_) {
    const uint32_t wanted = symbols_.tag(cast.written, cast.span);
    build_.check(Condition::eq, effective_tag(pointer, cast), build_.i32(wanted), abi::Failure::tag,
                 symbols_.module().tag_names[wanted]);
  }
  const Value plain = build_.unary(Op::untag, ir::Type::ptr, pointer);
  if (!is_boxed_in_void_pointer(cast.written)) return plain;
  const Value box = build_.select(build_.compare(Condition::eq, plain, build_.null()), build_.zeros(), plain);
  return build_.load(ir::Type::ptr, {.base = box, .memory = symbols_.memory_class(cast.written, false, 0)});
}

Value Lowerer::lower_allocation(const Node& expression) {
  const Layout layout = types_.layout(expression.written);
  const Value count = expression.first == NodeId::none ? Value::none : value(expression.first);
  locate(expression);
  if (count == Value::none) return build_.allocate(layout.size, layout.has_pointers);
  return build_.allocate_array(count, layout.size, layout.has_pointers);
}

Lowerer::Access Lowerer::access(const Node& expression) {
  const Node* whole = &expression;
  uint32_t offset = 0;
  for (; whole->kind == NodeKind::field; whole = &node(whole->first))
    offset = std::min(offset + types_[whole->field].offset, Layout::too_large);
  Access result{.place = {.base = value(whole->first), .offset = int32_t(offset)}, .root = whole->type};
  if (whole->kind == NodeKind::index) {
    result.place.index = value(whole->second);
    result.place.scale = types_.layout(whole->type).size;
  }
  if (checks_safety_ && !whole->has(Node::in_bounds)) result.unchecked = whole;
  return result;
}

void Lowerer::check(Access& access) {
  if (!access.unchecked) return;
  locate(*access.unchecked);
  if (access.place.index == Value::none)
    build_.check_not_null(access.place.base);
  else
    build_.check_index(access.place.base, access.place.index);
  access.unchecked = nullptr;
}

ir::Place Lowerer::checked_place(Access& access, Type type) {
  check(access);
  access.place.memory = symbols_.memory_class(access.root, access.place.index != Value::none, access.place.offset);
  access.place.byte = type == Type::bool_ || type == Type::char_;
  return access.place;
}

Value Lowerer::lower_load(const Node& expression) {
  Access source = access(expression);
  locate(expression);
  return build_.load(ir_type(expression.type), checked_place(source, expression.type));
}

}  // namespace c0n::frontend
