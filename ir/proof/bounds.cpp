// The range of an index within one iteration, from the loops and conditions around it.
//
// Bounds are on the exact value of a polynomial, while the program compares wrapped ones. So each use of a comparison
// adds the condition that its sides do not wrap. A term may have several bounds: `j < min(n, k * B + B)` gives two.
#include <algorithm>

#include "ir/proof/iteration.h"

namespace c0n::ir::proof {
namespace {

constexpr uint32_t most_guards = 256;
constexpr uint32_t most_guards_of_arm = 2;
constexpr uint32_t most_bounds = 6;
constexpr uint32_t deepest_reasoning = 2100;
constexpr uint32_t deepest_step = 4;

constexpr int sign_of(Side side) { return side == Side::high ? 1 : -1; }

}  // namespace

IndexId Iteration::index_at(Activation& activation, Value access) {
  Term term = evaluate(activation, activation.function[access].inputs[1]);
  if (!terms_.has(term, Node::has_variable)) {
    if (terms_.slope(term) == Term::none) return IndexId::any;
    return terms_.intern(Index{{term, term, terms_.fits({term, term})}, true});
  }
  Point at = point_at(activation, access);
  Index index{range(term, at)};
  if (!index.range.is_known()) return IndexId::any;
  index.range.given = terms_.fits(index.range);

  for (Term atom : terms_.variables(term)) {
    Term coefficient = terms_.split(term, atom).coefficient;
    Terms::List strides{coefficient};
    if (const std::optional<Course>& steps = course(atom); steps && steps->least_step == steps->most_step)
      strides.push_back(terms_.multiply(coefficient, steps->least_step));
    for (Term stride : strides) {
      if (!terms_.is_invariant(stride) || stride == Term::zero || terms_.is_unit(stride)) continue;
      std::optional<Column> found = column(term, terms_.scale(stride, terms_.leaning(stride)), at);
      if (found && !std::ranges::contains(index.columns, *found)) index.columns.push_back(*found);
    }
  }
  return terms_.intern(index);
}

// Takes out of the index each variable that moves it only by whole strides.
std::optional<Column> Iteration::column(Term index, Term stride, Point at) {
  auto is_whole = [&](Term term) { return term != Term::none && terms_.nearest_multiple(term, stride) == term; };
  Term given = Term::always;
  for (Term atom : terms_.variables(index)) {
    auto [coefficient, rest] = terms_.split(index, atom);
    const std::optional<Course>& steps = course(atom);
    if (is_whole(coefficient)) {
      index = rest;
    } else if (steps && steps->least_step == steps->most_step &&
               is_whole(terms_.multiply(coefficient, steps->least_step))) {
      index = terms_.add(rest, terms_.multiply(coefficient, steps->start.term));
      given = terms_.both(given, steps->end ? steps->given : follower_range(atom, at).given);
    }
  }
  Range rest = range(index, at);
  if (!rest.is_known()) return std::nullopt;
  rest.given = terms_.both(terms_.fits(rest), given);
  return Column{stride, rest};
}

// Prefers two ends that move alike from one iteration to the next, and among those the two that surely fit that step.
Range Iteration::range(Term term, Point at) {
  Range best;
  int best_rank = 0;
  Bounds highs = bounds(term, Side::high, at);
  for (const Bound& low : highs.empty() ? highs : bounds(term, Side::low, at)) {
    Term slope = terms_.slope(low.value);
    for (const Bound& high : highs) {
      int rank = 1;
      if (slope != Term::zero && slope == terms_.slope(high.value)) {
        Term room = terms_.subtract(terms_.scale(slope, terms_.leaning(slope)), terms_.subtract(high.value, low.value));
        std::optional<int64_t> known = terms_.as_constant(room);
        rank = !known ? 3 : *known > 0 ? 4 : 2;
      }
      if (rank > best_rank) best = {low.value, high.value, terms_.both(low.given, high.given)};
      best_rank = std::max(best_rank, rank);
    }
  }
  return best;
}

Term Iteration::fits(Term term, Point at) {
  if (term == Term::none) return Term::never;
  if (!terms_.is(term, Kind::sum) && !terms_.is(term, Kind::product)) return Term::always;
  return terms_.fits(range(term, at));
}

Iteration::Bounds Iteration::bounds(Term term, Side side, Point at) {
  if (term == Term::none || depth_ > deepest_reasoning) return {};
  if (!terms_.has(term, Node::has_variable))
    return terms_.slope(term) == Term::none ? Bounds() : Bounds{{term, Term::always}};
  // A question that comes up again while it is open gets no answer.
  auto [entry, is_new] = bounds_.try_emplace({term, side, at.activation->context, at.guard});
  if (!is_new) return entry->second;
  ++depth_;
  Bounds found;
  bound_by_guards(found, term, side, at, most_guards);
  if (terms_.is(term, Kind::variable))
    bound_variable(found, term, side, at);
  else
    bound_by_parts(found, term, side, at);
  --depth_;
  // Of two that differ by a constant, the tighter is enough.
  Bounds& kept = entry->second;
  for (const Bound& bound : found) {
    auto distance = [&](const Bound& old) { return terms_.as_constant(terms_.subtract(old.value, bound.value)); };
    Bound* alike = std::ranges::find_if(kept, [&](const Bound& old) { return distance(old).has_value(); });
    if (alike == kept.end() && kept.size() < most_bounds)
      kept.push_back(bound);
    else if (alike != kept.end() && *distance(*alike) * sign_of(side) > 0)
      *alike = bound;
  }
  return kept;
}

void Iteration::add(Bounds& found, const Bounds& more, Term given) {
  for (Bound bound : more) {
    bound.given = terms_.both(bound.given, given);
    if (bound.value != Term::none && bound.given != Term::never) found.push_back(bound);
  }
}

// ---- Guards

// The nearest guard at or above the point, in its own function or a caller.
Iteration::Point Iteration::climb(Point at) {
  while (at.guard == Guard::none && at.activation->caller && !at.activation->is_shared)
    at = point_at(*at.activation->caller, at.activation->call);
  return at;
}

std::optional<Iteration::Inequality> Iteration::inequality(Point at) {
  Activation& activation = *at.activation;
  const Instruction& branch = activation.function.terminator(Guards::block(at.guard));
  if (activation.function[branch.inputs[0]].type != Type::i32) return std::nullopt;
  Condition holds = Guards::is_true_side(at.guard) ? branch.condition : negated(branch.condition);
  if (is_equality(holds) || is_unsigned(holds)) return std::nullopt;
  bool is_reversed = holds == Condition::gt || holds == Condition::ge;
  return Inequality{evaluate(activation, branch.inputs[is_reversed]),
                    evaluate(activation, branch.inputs[!is_reversed]),
                    holds == Condition::lt || holds == Condition::gt,
                    {&activation, survey_.guards(activation.id).above(at.guard)}};
}

// A guard helps if adding it to the term leaves none of the term's variables.
void Iteration::bound_by_guards(Bounds& found, Term term, Side side, Point at, uint32_t count) {
  Terms::List own = terms_.variables(term);
  for (at = climb(at); at.guard != Guard::none && count-- > 0;
       at = climb({at.activation, survey_.guards(at.activation->id).above(at.guard)})) {
    std::optional<Inequality> known = inequality(at);
    if (!known ||
        (!own.empty() && !terms_.has(known->left, Node::has_variable) && !terms_.has(known->right, Node::has_variable)))
      continue;
    Term room = terms_.add(terms_.subtract(known->right, known->left), -known->gap);
    Term limit = terms_.add(term, terms_.scale(room, sign_of(side)));
    Terms::List left = terms_.variables(limit);
    if (std::ranges::any_of(left, [&](Term atom) { return own.contains(atom); })) continue;
    Bounds limits = bounds(limit, side, known->above);
    if (!limits.empty())
      add(found, limits, terms_.both(fits(known->left, known->above), fits(known->right, known->above)));
  }
}

void Iteration::bound_by_parts(Bounds& found, Term term, Side side, Point at) {
  Term atom = terms_.variables(term)[0];
  auto [coefficient, rest] = terms_.split(term, atom);
  if (!terms_.is_invariant(coefficient)) return;
  int sign = terms_.leaning(coefficient);
  Term given = terms_.non_negative(terms_.scale(coefficient, sign));
  Bounds others = bounds(rest, side, at);
  for (const Bound& own : bounds(atom, sign > 0 ? side : opposite(side), at))
    for (const Bound& other : others)
      add(found, {{terms_.add(terms_.multiply(coefficient, own.value), other.value), own.given}},
          terms_.both(given, other.given));
}

// ---- Variables

void Iteration::bound_variable(Bounds& found, Term atom, Side side, Point at) {
  const Variable& variable = variables_[terms_[atom].number];
  Activation& activation = *variable.activation;
  Op op = variable.instruction().op;
  if (variable.instruction().type != Type::i32) return;
  if (!variable.arms.empty()) return bound_arms(found, variable.arms, side);
  if (op == Op::phi) return bound_course(found, atom, side, at);
  if (op != Op::parameter) return bound_operation(found, variable, side, at);

  Activation& caller = *activation.caller;
  if (caller.function[activation.call].op != Op::parallel_for || contexts_[activation.context].has_reentries) return;
  Term end = evaluate(
      caller, caller.function.operands(activation.call)[side == Side::low ? loop_operand::low : loop_operand::high]);
  Point start = point_at(caller, activation.call);
  add(found, bounds(terms_.add(end, side == Side::low ? 0 : -1), side, start), fits(end, start));
}

void Iteration::bound_operation(Bounds& found, Event event, Side side, Point at) {
  const Instruction& instruction = event.instruction();
  Op op = instruction.op;
  if (op == Op::compare) return found.push_back({terms_.constant(side == Side::high), Term::always});
  if (op != Op::bit_and && op != Op::rem && op != Op::div && op != Op::shift_right) return;
  Term a = evaluate(*event.activation, instruction.inputs[0]);
  Term b = evaluate(*event.activation, instruction.inputs[1]);
  if (op == Op::bit_and && terms_.is_invariant(a)) std::swap(a, b);
  if (!terms_.is_invariant(b)) return;
  Term given = terms_.both(fits(b, at), terms_.non_negative(b));
  if (op == Op::bit_and) return add(found, {{side == Side::high ? b : Term::zero, given}}, given);
  if (op == Op::rem && side == Side::high) return add(found, {{terms_.add(b, -1), given}}, given);

  Range first = terms_.hull(range(a, at));
  Term exact = terms_.both(given, terms_.fits(first));
  if (op != Op::rem) {
    if (first.is_known())
      add(found, {{terms_.operation(op, side == Side::low ? first.low : first.high, b), exact}}, given);
    return;
  }
  if (first.is_known() && terms_.leaning(first.low) > 0)
    add(found, {{Term::zero, exact}}, terms_.non_negative(first.low));
  if (found.empty()) add(found, {{terms_.subtract(terms_.constant(1), b), given}}, given);
}

// A bound of one arm serves all if each of the others has one that is no further out.
void Iteration::bound_arms(Bounds& found, const Arms& arms, Side side) {
  std::vector<Bounds> each;
  for (const Arm& arm : arms) {
    Bounds own = bounds(arm.term, side, arm.point);
    if (!terms_.has(arm.term, Node::has_variable)) bound_by_guards(own, arm.term, side, arm.point, most_guards_of_arm);
    if (own.empty()) return;
    add(each.emplace_back(), own, fits(arm.term, arm.point));
  }
  auto extend = [&](Bound& joint, const Bounds& others) {
    std::optional<Bound> likely;
    for (const Bound& other : others) {
      Term room = terms_.scale(terms_.subtract(joint.value, other.value), sign_of(side));
      Term given = terms_.both(joint.given, other.given);
      if (std::optional<int64_t> known = terms_.as_constant(room)) {
        joint = {*known < 0 ? other.value : joint.value, given};
        return true;
      }
      Terms::Parts parts = terms_.parts(room);
      auto is_size = [](const Terms::Part& part) { return part.monomial == Term::none || part.coefficient > 0; };
      if (terms_.is_invariant(room) && std::ranges::all_of(parts, is_size))
        likely = {joint.value, terms_.both(given, terms_.non_negative(room))};
    }
    joint = likely.value_or(joint);
    return likely.has_value();
  };
  for (const Bounds& candidates : each)
    for (Bound joint : candidates)
      if (std::ranges::all_of(each, [&](const Bounds& others) { return extend(joint, others); }))
        add(found, {joint}, Term::always);
}

// ---- Variables that step through a loop

void Iteration::bound_course(Bounds& found, Term atom, Side side, Point at) {
  const std::optional<Course>& steps = course(atom);
  if (!steps) return;
  if (!steps->end) {
    Range all = follower_range(atom, at);
    return add(found, bounds(side == Side::low ? all.low : all.high, side, at), all.given);
  }
  Bounds own;
  if (terms_.leaning(steps->least_step) != sign_of(side))
    own = bounds(steps->start.term, side, steps->start.point);
  else if (found.empty())
    bound_arms(own, {steps->start, *steps->end}, side);
  add(found, own, steps->given);
}

const std::optional<Iteration::Course>& Iteration::course(Term atom) {
  auto [entry, is_new] = courses_.try_emplace(atom);
  const Variable& variable = variables_[terms_[atom].number];
  const Instruction& phi = variable.instruction();
  if (!is_new || phi.op != Op::phi || phi.type != Type::i32) return entry->second;
  Activation& activation = *variable.activation;
  const auto& predecessors = activation.function[phi.block].predecessors;
  if (!survey_.guards(activation.id).flow().is_header(phi.block) || predecessors.size() != 2) return entry->second;
  Course found{arm_of(activation, variable.value, predecessors[0]), Term::none, Term::none};
  Arm next = arm_of(activation, variable.value, predecessors[1]);
  if (!find_steps(next.term, atom, found, 0)) return entry->second;
  find_end(atom, found, next.point);
  return entry->second = found;
}

// The step is one invariant, or one of several constants.
bool Iteration::find_steps(Term next, Term atom, Course& course, uint32_t depth) {
  Term step = terms_.subtract(next, atom);
  if (terms_.is_invariant(step)) {
    if (course.least_step == Term::none) course.least_step = course.most_step = step;
    if (step == course.least_step) return true;
    if (!terms_.as_constant(step) || !terms_.as_constant(course.least_step)) return false;
    if (*terms_.as_constant(step) < *terms_.as_constant(course.least_step)) course.least_step = step;
    if (*terms_.as_constant(step) > *terms_.as_constant(course.most_step)) course.most_step = step;
    return true;
  }
  int64_t added = next == Term::none ? 0 : terms_.constant_part(next);
  Term merged = terms_.add(next, -added);
  if (merged == Term::none || !terms_.is(merged, Kind::variable) || depth == deepest_step) return false;
  const Arms& arms = variables_[terms_[merged].number].arms;
  return !arms.empty() && std::ranges::all_of(arms, [&](const Arm& arm) {
    return find_steps(terms_.add(arm.term, added), atom, course, depth + 1);
  });
}

// Looks for a guard `atom + constant < limit` that every trip passes, or its mirror image. By induction neither the
// variable nor that sum wraps, provided that they fit at the start and one step past the limit.
void Iteration::find_end(Term atom, Course& course, Point latch) {
  int direction = terms_.leaning(course.most_step);
  if (course.most_step == Term::zero || (direction > 0 && terms_.leaning(course.least_step) < 0)) return;
  Term step = direction > 0 ? course.most_step : course.least_step;
  const Guards& guards = survey_.guards(latch.activation->id);
  std::vector<Guard> inside;
  for (Guard guard = latch.guard; guard != course.start.point.guard && guard != Guard::none;
       guard = guards.above(guard))
    inside.push_back(guard);
  for (size_t at = inside.size(); at-- > 0;) {
    std::optional<Inequality> known = inequality({latch.activation, inside[at]});
    if (!known) continue;
    Term limit = direction > 0 ? known->right : known->left;
    std::optional<int64_t> ahead =
        terms_.as_constant(terms_.subtract(direction > 0 ? known->left : known->right, atom));
    if (!ahead || terms_.variables(limit).contains(atom)) continue;
    Term past = terms_.add(terms_.add(limit, -direction * known->gap), step);
    Term end = terms_.add(past, -*ahead);
    Term given = terms_.non_negative(terms_.scale(step, direction));
    for (Term term : {course.start.term, terms_.add(course.start.term, *ahead)})
      given = terms_.both(given, fits(term, course.start.point));
    for (Term term : {limit, past, end}) given = terms_.both(given, fits(term, known->above));
    if (given == Term::never) continue;
    course.end = {end, known->above};
    course.given = given;
    return;
  }
}

// A variable that no guard limits is bounded by the number of trips, which another that counts by ones can tell. The
// ends that this gives still hold that other variable.
Range Iteration::follower_range(Term atom, Point at) {
  const Course& own = *course(atom);
  const Variable& variable = variables_[terms_[atom].number];
  Activation& activation = *variable.activation;
  for (Value phi : activation.function.phis(variable.instruction().block)) {
    if (activation.function[phi].type != Type::i32) continue;
    Term leader = evaluate(activation, phi);
    if (!terms_.is(leader, Kind::variable) || variables_[terms_[leader].number].value != phi) continue;
    const std::optional<Course>& steps = course(leader);
    if (!steps || !steps->end || steps->least_step != steps->most_step || !terms_.is_unit(steps->least_step)) continue;
    Term trips = terms_.multiply(terms_.subtract(leader, steps->start.term), steps->least_step);
    Term low = terms_.add(own.start.term, terms_.multiply(own.least_step, trips));
    Term high = terms_.add(own.start.term, terms_.multiply(own.most_step, trips));
    return {low, high, terms_.both(steps->given, terms_.both(fits(low, at), fits(high, at)))};
  }
  return {.given = Term::never};
}

}  // namespace c0n::ir::proof
