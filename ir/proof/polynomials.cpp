// Exact arithmetic on polynomials. A sum lists its parts by monomial, with the constant last.
#include <algorithm>

#include "ir/evaluate.h"
#include "ir/proof/terms.h"

namespace c0n::ir::proof {
namespace {

// Within these the entry test can add a polynomial up in 64 bits.
constexpr uint32_t most_parts = 16;
constexpr uint32_t highest_degree = 6;
constexpr int64_t largest_coefficient = int64_t{1} << 56;

bool multiply_coefficients(int64_t a, int64_t b, int64_t& product) {
  return !__builtin_mul_overflow(a, b, &product) && -largest_coefficient <= product && product <= largest_coefficient;
}

// Halves go towards zero.
int64_t rounded_quotient(int64_t dividend, int64_t divisor) {
  int64_t size = (std::abs(dividend) + (std::abs(divisor) - 1) / 2) / std::abs(divisor);
  return (dividend < 0) == (divisor < 0) ? size : -size;
}

}  // namespace

std::optional<int64_t> Terms::as_constant(Term term) const {
  if (term == Term::none || !is(term, Kind::sum) || nodes_[term].a != Term::none) return std::nullopt;
  return nodes_[term].number;
}

int64_t Terms::constant_part(Term term) const {
  while (is(term, Kind::sum) && nodes_[term].a != Term::none) term = nodes_[term].b;
  return as_constant(term).value_or(0);
}

Terms::Parts Terms::parts(Term term) const {
  Parts found;
  while (term != Term::zero && term != Term::none) {
    const Node& node = nodes_[term];
    bool is_sum = node.kind == Kind::sum;
    found.push_back(is_sum ? Part{node.a, node.number} : Part{term, 1});
    term = is_sum ? node.b : Term::none;
  }
  return found;
}

Terms::List Terms::factors(Term monomial) const {
  return monomial == Term::none ? List() : items(monomial, Kind::product);
}

Terms::List Terms::variables(Term term) const {
  List found;
  for (const Part& part : parts(term))
    for (Term atom : factors(part.monomial))
      if (is(atom, Kind::variable) && !found.contains(atom)) found.push_back(atom);
  return found;
}

Term Terms::product_of(List atoms) { return atoms.empty() ? Term::none : list_of(std::move(atoms), Kind::product); }

Term Terms::sum_of(Parts parts) {
  std::ranges::sort(parts, [](const Part& a, const Part& b) { return a.monomial > b.monomial; });
  Term sum = Term::zero;
  for (uint32_t at = 0, count = 0; at < parts.size();) {
    Part part = parts[at++];
    for (; at < parts.size() && parts[at].monomial == part.monomial; ++at) part.coefficient += parts[at].coefficient;
    if (part.coefficient == 0) continue;
    if (++count > most_parts || std::abs(part.coefficient) > largest_coefficient) return Term::none;
    if (part.monomial == Term::none)
      sum = constant(part.coefficient);
    else if (part.coefficient == 1 && sum == Term::zero)
      sum = part.monomial;
    else
      sum = make({.kind = Kind::sum, .a = part.monomial, .b = sum, .number = part.coefficient});
  }
  return sum;
}

Term Terms::combine(Term a, Term b, int64_t factor) {
  if (a == Term::none || b == Term::none) return Term::none;
  if (b == Term::zero) return a;
  if (a == Term::zero && factor == 1) return b;
  Parts all = parts(a);
  for (Part part : parts(b)) {
    if (!multiply_coefficients(part.coefficient, factor, part.coefficient)) return Term::none;
    all.push_back(part);
  }
  return sum_of(std::move(all));
}

Term Terms::multiply(Term a, Term b) {
  if (auto factor = as_constant(b)) return scale(a, *factor);
  if (auto factor = as_constant(a)) return scale(b, *factor);
  if (a == Term::none || b == Term::none) return Term::none;
  Parts all;
  for (const Part& left : parts(a)) {
    for (Part right : parts(b)) {
      List atoms = factors(left.monomial);
      atoms.append(factors(right.monomial));
      if (atoms.size() > highest_degree ||
          !multiply_coefficients(left.coefficient, right.coefficient, right.coefficient))
        return Term::none;
      all.push_back({product_of(atoms), right.coefficient});
    }
  }
  return sum_of(std::move(all));
}

Term Terms::operation(Op op, Term a, Term b, Condition condition) {
  auto left = as_constant(a);
  auto right = as_constant(b);
  if (op == Op::truncate && left) return constant(wrap(Type::i32, *left));
  if (op == Op::truncate && !is(a, Kind::sum) && !is(a, Kind::product)) return a;
  if (left && right) {
    int64_t x = wrap(Type::i32, *left);
    int64_t y = wrap(Type::i32, *right);
    if (op == Op::compare) return constant(evaluate_comparison(condition, Type::i32, x, y));
    if (auto result = evaluate_binary(op, Type::i32, x, y)) return constant(*result);
  }
  return make({.kind = Kind::operation, .op = op, .condition = condition, .a = a, .b = b});
}

Terms::Split Terms::split(Term term, Term atom) {
  if (term == Term::none) return {Term::none, Term::none};
  if ((nodes_[term].traits & nodes_[atom].traits) != nodes_[atom].traits) return {Term::zero, term};
  Parts with;
  Parts without;
  for (const Part& part : parts(term)) {
    List atoms = factors(part.monomial);
    uint32_t at = atoms.find(atom);
    if (at == atoms.size()) {
      without.push_back(part);
      continue;
    }
    atoms.swap_remove(at);
    if (atoms.contains(atom)) return {Term::none, Term::none};
    with.push_back({product_of(atoms), part.coefficient});
  }
  return {sum_of(std::move(with)), sum_of(std::move(without))};
}

// Of the highest degree, and positive if any of those is.
Terms::Part Terms::leading_part(Term term) const {
  Part best{Term::none, 0};
  auto rank = [&](const Part& part) { return std::pair(factors(part.monomial).size(), part.coefficient > 0); };
  for (const Part& part : parts(term))
    if (best.coefficient == 0 || rank(part) > rank(best)) best = part;
  return best;
}

int Terms::leaning(Term term) const { return leading_part(term).coefficient < 0 ? -1 : 1; }

std::optional<Term> Terms::divide_monomial(Term monomial, Term divisor) {
  List atoms = factors(monomial);
  for (Term atom : factors(divisor)) {
    if (!atoms.contains(atom)) return std::nullopt;
    atoms.swap_remove(atoms.find(atom));
  }
  return product_of(atoms);
}

Term Terms::nearest_multiple(Term term, Term divisor) {
  Part lead = leading_part(divisor);
  Term multiple = Term::zero;
  for (uint32_t round = 0; round < highest_degree && lead.coefficient != 0; ++round) {
    Parts quotient;
    for (const Part& part : parts(subtract(term, multiple)))
      if (auto monomial = divide_monomial(part.monomial, lead.monomial))
        quotient.push_back({*monomial, rounded_quotient(part.coefficient, lead.coefficient)});
    Term more = multiply(sum_of(std::move(quotient)), divisor);
    if (more == Term::zero) break;
    multiple = add(multiple, more);
  }
  return multiple;
}

}  // namespace c0n::ir::proof
