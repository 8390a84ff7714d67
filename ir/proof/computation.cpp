#include "ir/proof/computation.h"

#include <algorithm>

#include "ir/parallel/reductions.h"

namespace c0n::ir::proof {
namespace {

// Sixteen parts of this size add up without overflow.
constexpr int64_t largest_part = int64_t{1} << 58;

}  // namespace

Value Computation::outer(Value value) {
  const Instruction& instruction = construct_.owner[value];
  if (has(instruction.op, OpInfo::floating)) return build_.function().intern(instruction);
  size_t number = std::ranges::find(arguments_, value) - arguments_.begin();
  if (number == arguments_.size()) {
    arguments_.push_back(value);
    build_.function().parameters.push_back(instruction.type);
    parameters_.push_back(build_.parameter(number));
  }
  return parameters_[number];
}

Value Computation::value(Term term) {
  for (auto [known, value] : known_)
    if (known == term) return value;
  Value computed = compute(term);
  known_.emplace_back(term, computed);
  return computed;
}

Value Computation::compute(Term term) {
  Node node = terms_[term];
  switch (node.kind) {
    case Kind::sum: {
      Value number = build_.i32(int32_t(node.number));
      if (node.a == Term::none) return number;
      Value part = build_.binary(Op::mul, value(node.a), number);
      return build_.binary(Op::add, part, value(node.b));
    }
    case Kind::product: {
      Value first = value(node.a);
      return build_.binary(Op::mul, first, value(node.b));
    }
    case Kind::operation: return operation(node);
    case Kind::choice: {
      Value parts[] = {value(node.a), value(node.b), value(node.c)};
      return build_.select(parts[0], parts[1], parts[2]);
    }
    case Kind::step: {
      const Step& step = terms_[node.step()];
      Value object = value(node.a);
      Value index = step.kind == Step::Kind::element ? value(terms_[node.index()].range.low) : Value::none;
      Value loaded = zero_unless(can_take(object, step, index), step.type, [&] { return take(object, step, index); });
      return step.type == Type::i64 ? build_.unary(Op::truncate, Type::i32, loaded) : loaded;
    }
    default: break;
  }
  assert(node.kind == Kind::outer || node.kind == Kind::total);
  Value given = outer(node.value());
  return build_.type_of(given) == Type::i64 ? build_.unary(Op::truncate, Type::i32, given) : given;
}

Value Computation::operation(const Node& node) {
  Value a = value(node.a);
  if (node.op == Op::truncate) return a;
  if (node.op == Op::length) return build_.length(a);
  Value b = value(node.b);
  if (node.op == Op::compare) return build_.compare(node.condition, a, b);
  if (node.op != Op::div && node.op != Op::rem) return build_.binary(node.op, a, b);
  Value is_awkward = build_.compare(Condition::ule, build_.binary(Op::add, b, 1), build_.i32(1));
  Value result =
      zero_unless(build_.binary(Op::bit_xor, is_awkward, 1), Type::i32, [&] { return build_.binary(node.op, a, b); });
  // A divisor of -1 negates.
  return node.op == Op::rem ? result : build_.select(is_awkward, build_.binary(Op::mul, a, b), result);
}

Value Computation::holds(Term condition) {
  Node node = terms_[condition];
  if (condition == Term::failing) return build_.i32(0);
  if (node.kind != Kind::all && node.kind != Kind::either) return is_non_negative(condition);
  Value first = holds(node.a);
  return build_.binary(node.kind == Kind::all ? Op::bit_and : Op::bit_or, first, holds(node.b));
}

// In 64 bits. A product that is too large for that to be exact counts against the condition.
Value Computation::is_non_negative(Term polynomial) {
  Value is_exact = build_.i32(1);
  auto require_within = [&](Value number, int64_t limit) {
    Value shifted = build_.binary(Op::add, number, limit);
    is_exact = build_.binary(Op::bit_and, is_exact, build_.compare(Condition::ule, shifted, build_.i64(2 * limit)));
  };
  constexpr int64_t largest_atom = int64_t{1} << 31;
  Value total = build_.i64(0);
  for (const Terms::Part& part : terms_.parts(polynomial)) {
    Terms::List atoms = terms_.factors(part.monomial);
    Value product = build_.i64(1);
    for (uint32_t at = 0; at < atoms.size(); ++at) {
      if (at >= 2) require_within(product, largest_atom);
      product = build_.binary(Op::mul, product, build_.unary(Op::sign_extend, Type::i64, value(atoms[at])));
    }
    int64_t limit = largest_part / std::abs(part.coefficient);
    if (atoms.size() >= 2 || (atoms.size() == 1 && limit < largest_atom)) require_within(product, limit);
    total = build_.binary(Op::add, total, build_.binary(Op::mul, product, part.coefficient));
  }
  return build_.binary(Op::bit_and, is_exact, build_.compare(Condition::ge, total, build_.i64(0)));
}

Value Computation::is_made_by(Value record, FunctionId function) {
  Value is_object = build_.compare(Condition::ne, record, build_.null());
  Value code = zero_unless(is_object, Type::ptr, [&] { return build_.load(Type::ptr, {.base = record}); });
  return build_.compare(Condition::eq, code, build_.code_address(function));
}

Value Computation::can_take(Value object, const Step& step, Value index) {
  switch (step.kind) {
    case Step::Kind::field: return build_.compare(Condition::ne, object, build_.null());
    case Step::Kind::element: return build_.compare(Condition::ult, index, build_.length(object));
    case Step::Kind::capture: return is_made_by(object, FunctionId(step.subject));
    case Step::Kind::cast: break;
  }
  if (step.subject == 0) return build_.i32(1);
  // An address from C has no tag, and casts to a pointer of any type.
  Value tag = build_.unary(Op::tag_of, Type::i32, object);
  Value is_from_c = build_.compare(Condition::eq, tag, build_.i32(0));
  return build_.binary(Op::bit_or, is_from_c, build_.compare(Condition::eq, tag, build_.i32(step.subject)));
}

Value Computation::take(Value object, const Step& step, Value index) {
  if (step.kind == Step::Kind::cast) return build_.unary(Op::untag, Type::ptr, object);
  if (step.kind == Step::Kind::capture) return build_.capture(step.type, object, capture_number(step.offset));
  return build_.load(step.type, {object, index, step.scale, step.offset, MemoryClass(step.subject), step.byte});
}

Value Computation::zero_unless(Value condition, Type type, const std::function<Value()>& compute) {
  Function& function = build_.function();
  if (auto known = function.constant_bits(condition)) return *known != 0 ? compute() : build_.constant(type, 0);
  Value operands[] = {build_.constant(type, 0), Value::none};
  when(condition, [&] { operands[1] = compute(); });
  return build_.phi(build_.block(), type, operands);
}

void Computation::when(Value condition, const Action& action) {
  Function& function = build_.function();
  if (auto known = function.constant_bits(condition)) return *known != 0 ? action() : void();
  Block inside = function.add_block();
  Block after = function.add_block();
  build_.branch(condition, inside, after);
  build_.move_to_end(inside);
  in_scope(action);
  build_.jump(after);
  build_.move_to_end(after);
}

void Computation::count(Value low, Value high, const Visit& visit) {
  count_up(build_, low, high, [&](Value counter) { in_scope([&] { visit(counter); }); });
}

void Computation::for_each_iteration(const Visit& visit) {
  Value low = outer(construct_.operands[loop_operand::low]);
  count(low, outer(construct_.operands[loop_operand::high]), [&](Value counter) {
    known_.emplace_back(Term::counter, counter);
    visit(counter);
  });
}

void Computation::in_scope(const Action& action) {
  size_t count = known_.size();
  action();
  known_.resize(count);
}

}  // namespace c0n::ir::proof
