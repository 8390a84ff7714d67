// The term of each value. That of a `long` stands for its low 32 bits, which is all that an index can use of it.
#include <algorithm>

#include "ir/proof/iteration.h"

namespace c0n::ir::proof {
namespace {

constexpr uint32_t longest_chain = 2000;
constexpr uint32_t most_arms = 16;

bool is_arithmetic(const Function& function, const Instruction& instruction) {
  Op op = instruction.op;
  if (op == Op::add || op == Op::sub || op == Op::mul || op == Op::sign_extend || op == Op::truncate) return true;
  if (op == Op::shift_left && function.is_constant(instruction.inputs[1])) return true;
  if (op == Op::length) return true;
  if (op == Op::compare) return function[instruction.inputs[0]].type == Type::i32;
  return instruction.type == Type::i32 && op >= Op::div && op <= Op::max;
}

}  // namespace

bool Iteration::is_outside(const Activation& activation, Value value) const {
  return !activation.caller && !inside_.contains(value) && !has(activation.function[value].op, OpInfo::floating);
}

Term Iteration::evaluate(Activation& activation, Value value) {
  // The code around the loop may be long, and little of it is asked for.
  Term& known = activation.caller ? activation.terms[value] : outer_terms_.try_emplace(value, Term::none).first->second;
  if (known != Term::none) return known;
  ++depth_;
  Term term = is_outside(activation, value) ? compute_outside(value)
              : depth_ < longest_chain      ? compute(activation, value)
                                            : Term::none;
  --depth_;
  if (activation.function[value].type == Type::ptr) return known = term == Term::none ? Term::anywhere : thinned(term);
  return known = term == Term::none ? variable(activation, value) : term;
}

Term Iteration::compute_outside(Value value) {
  const Function& function = construct_.owner;
  const Instruction& instruction = function[value];
  Term term = Term::none;
  if (instruction.op == Op::closure || (depth_ < longest_chain && is_arithmetic(function, instruction)))
    term = compute(activations_[0], value);
  if (term != Term::none) return term;
  uint32_t label = instruction.type == Type::ptr ? construct_.captures.find(value) : 0;
  return terms_.make({.kind = Kind::outer, .number = Node::pack(index_of(value), label)});
}

// Gives `none` if nothing is known.
Term Iteration::compute(Activation& activation, Value value) {
  const Instruction& instruction = activation.function[value];
  int64_t site = Node::pack(index_of(value), activation.context);
  Term callee = Term(instruction.subject);
  switch (instruction.op) {
    case Op::constant: return terms_.constant(int32_t(instruction.bits()));
    case Op::parameter: return input(activation, instruction.subject + 1, instruction.type);
    case Op::own_record: return input(activation, 0, Type::ptr);
    case Op::phi: return phi(activation, value);
    case Op::load: return load(activation, value);
    case Op::call:
    case Op::call_value: return result(activation, value);
    case Op::string:
    case Op::zeros:
    case Op::allocate:
    case Op::allocate_array:
    case Op::spawn_frame: return terms_.make({.kind = Kind::fresh, .number = site});
    case Op::closure: return terms_.make({.kind = Kind::closure, .c = callee, .number = site});
    case Op::function_value: return terms_.make({.kind = Kind::function, .c = callee});
    case Op::code_address: return terms_.make({.kind = Kind::code, .c = callee});
    case Op::untag: return untag(activation, value);
    case Op::tag: {
      Term all = Term::nothing;
      for (Term origin : terms_.members(evaluate(activation, instruction.inputs[0])))
        all = terms_.unite(all, terms_.make({.kind = Kind::tagged, .a = origin, .number = instruction.subject}));
      return all;
    }
    case Op::select:
      if (instruction.type != Type::ptr) return Term::none;
      return terms_.unite(evaluate(activation, instruction.inputs[1]), evaluate(activation, instruction.inputs[2]));
    default: return is_arithmetic(activation.function, instruction) ? arithmetic(activation, value) : Term::none;
  }
}

Term Iteration::arithmetic(Activation& activation, Value value) {
  const Instruction& instruction = activation.function[value];
  Op op = instruction.op;
  Term a = evaluate(activation, instruction.inputs[0]);
  if (op == Op::sign_extend || op == Op::truncate) return a;
  if (op == Op::length) return !terms_.is_invariant(a) ? Term::none : a == Term::zero ? a : terms_.operation(op, a);
  Term b = evaluate(activation, instruction.inputs[1]);
  Term polynomial = Term::none;
  if (op == Op::add) polynomial = terms_.add(a, b);
  if (op == Op::sub) polynomial = terms_.subtract(a, b);
  if (op == Op::mul) polynomial = terms_.multiply(a, b);
  if (op == Op::shift_left && instruction.type == Type::i64)
    return terms_.scale(a, terms_.constant_part(b) < 32 ? int64_t{1} << terms_.constant_part(b) : 0);
  if (op == Op::shift_left && terms_.is_invariant(b))
    polynomial = terms_.multiply(a, terms_.operation(op, terms_.constant(1), b));
  if (polynomial != Term::none) return polynomial;
  return terms_.is_invariant(a) && terms_.is_invariant(b) ? terms_.operation(op, a, b, instruction.condition)
                                                          : Term::none;
}

Term Iteration::variable(Activation& activation, Value value, Arms arms) {
  variables_.push_back({{&activation, value}, std::move(arms)});
  return terms_.make({.kind = Kind::variable, .number = int64_t(variables_.size() - 1)});
}

Iteration::Point Iteration::point_at(Activation& activation, Value value) {
  if (activation.function.block_count() == 1 || !activation.caller) return {&activation, Guard::none};
  return {&activation, survey_.guards(activation.id).of(activation.function[value].block)};
}

Iteration::Arm Iteration::arm_of(Activation& activation, Value phi, Block from) {
  Guard guard = survey_.guards(activation.id).of_edge(from, activation.function[phi].block);
  return {evaluate(activation, activation.function.incoming(phi, from)), {&activation, guard}};
}

// A loop's first predecessor is the way in.
Term Iteration::phi(Activation& activation, Value value) {
  const Function& function = activation.function;
  Block block = function[value].block;
  if (survey_.guards(activation.id).flow().is_header(block)) {
    auto operands = function.operands(value);
    if (operands.size() == 2 && operands[1] == value) return evaluate(activation, operands[0]);
    if (function[value].type != Type::ptr) return Term::none;
    open_phis_.push_back({&activation, value});
    Cell& carried = cell(Holder::phi, activation.context, index_of(value));
    join(carried, evaluate(activation, operands[0]), Type::ptr);
    return read(carried);
  }
  Arms arms;
  for (Block from : function[block].predecessors) arms.push_back(arm_of(activation, value, from));
  return merge(activation, value, std::move(arms));
}

Term Iteration::merge(Activation& activation, Value value, Arms arms) {
  bool is_pointer = activation.function[value].type == Type::ptr;
  auto can_be_chosen = [&](const Arm& arm) {
    return terms_.is_invariant(arm.term) && (!is_pointer || terms_.is_path(arm.term)) &&
           arm.point.activation == arms[0].point.activation;
  };
  if (!arms.empty() && arms.size() <= most_arms && std::ranges::all_of(arms, can_be_chosen))
    if (Term chosen = decide(arms); chosen != Term::none) return chosen;
  Term all = Term::nothing;
  for (const Arm& arm : arms) {
    if (!is_pointer && arm.term != arms[0].term)
      return arms.size() <= most_arms ? variable(activation, value, std::move(arms)) : Term::none;
    all = is_pointer ? terms_.unite(all, arm.term) : arm.term;
  }
  return is_pointer || !arms.empty() ? all : Term::none;
}

// Invariant arms that invariant conditions choose among make an invariant.
Term Iteration::decide(const Arms& arms) {
  if (std::ranges::all_of(arms, [&](const Arm& arm) { return arm.term == arms[0].term; })) return arms[0].term;
  Activation& activation = *arms[0].point.activation;
  const Guards& guards = survey_.guards(activation.id);
  auto side_taken = [&](Guard guard, Block branch) {
    while (guard != Guard::none && guards.flow().dominates(branch, Guards::block(guard)) &&
           Guards::block(guard) != branch)
      guard = guards.above(guard);
    return guard != Guard::none && Guards::block(guard) == branch ? guard : Guard::none;
  };
  Guard guard = arms[0].point.guard;
  for (uint32_t tries = 0; guard != Guard::none && tries < most_arms; guard = guards.above(guard), ++tries) {
    Arms sides[2];
    for (const Arm& arm : arms)
      if (Guard taken = side_taken(arm.point.guard, Guards::block(guard)); taken != Guard::none)
        sides[Guards::is_true_side(taken)].push_back(arm);
    if (sides[0].size() + sides[1].size() < arms.size()) continue;
    const Instruction& branch = activation.function.terminator(Guards::block(guard));
    if (sides[0].empty() || sides[1].empty() || activation.function[branch.inputs[0]].type != Type::i32) break;
    Term parts[] = {evaluate(activation, branch.inputs[0]), evaluate(activation, branch.inputs[1]), decide(sides[1]),
                    decide(sides[0])};
    if (!std::all_of(std::begin(parts), std::end(parts), [&](Term part) { return terms_.is_invariant(part); })) break;
    Term condition = terms_.operation(Op::compare, parts[0], parts[1], branch.condition);
    if (terms_.as_constant(condition)) return condition != Term::zero ? parts[2] : parts[3];
    return terms_.make({.kind = Kind::choice, .a = condition, .b = parts[2], .c = parts[3]});
  }
  return Term::none;
}

}  // namespace c0n::ir::proof
