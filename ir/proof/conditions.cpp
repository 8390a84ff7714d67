// Conditions on invariants, simplified as they are made so that the entry test holds only what run time must decide.
#include <algorithm>

#include "ir/proof/terms.h"

namespace c0n::ir::proof {

Term Terms::non_negative(Term term) {
  if (term == Term::none) return Term::never;
  if (auto number = as_constant(term)) return *number >= 0 ? Term::always : Term::never;
  // Every atom is an int.
  __int128 least = 0;
  for (const Part& part : parts(term)) {
    if (part.monomial != Term::none && is(part.monomial, Kind::product)) return term;
    bool is_length = part.monomial != Term::none && nodes_[part.monomial].op == Op::length;
    int64_t worst = part.monomial == Term::none ? 1 : part.coefficient < 0 ? INT32_MAX : is_length ? 0 : INT32_MIN;
    least += __int128(part.coefficient) * worst;
  }
  return least >= 0 ? Term::always : term;
}

Term Terms::both(Term a, Term b) {
  if (a == b || a == Term::never || b == Term::always) return a;
  if (a == Term::always || b == Term::never) return b;
  if (a == Term::failing || b == Term::failing) return Term::failing;
  auto without_constant = [&](Term condition) {
    return is(condition, Kind::either) ? condition : add(condition, -constant_part(condition));
  };
  List kept = items(a, Kind::all);
  for (Term added : items(b, Kind::all)) {
    if (kept.contains(added)) continue;
    Term core = without_constant(added);
    Term* alike = std::ranges::find_if(kept, [&](Term old) { return without_constant(old) == core; });
    if (alike == kept.end())
      kept.push_back(added);
    else if (constant_part(added) < constant_part(*alike))
      *alike = added;
  }
  return list_of(std::move(kept), Kind::all);
}

Term Terms::either(Term a, Term b) {
  if (a == b || a == Term::always || b == Term::never) return a;
  if (a == Term::never || b == Term::always) return b;
  if (a == Term::failing || b == Term::failing) return a == Term::failing ? b : a;
  return make({.kind = Kind::either, .a = a, .b = b});
}

void Terms::set_counter_range(Term first, Term end) {
  // The wrapped value is an atom, and is exact where the polynomial is too large to be.
  auto exact = [&](Term term) { return fits({term, term}) == Term::failing ? operation(Op::truncate, term) : term; };
  first = exact(first);
  end = exact(end);
  counter_range_ = {first, add(end, -1), both(fits({first, first}), fits({end, end}))};
}

Term Terms::extreme(Term linear, Side side, Term& given) {
  auto [coefficient, rest] = split(linear, Term::counter);
  if (coefficient == Term::zero || coefficient == Term::none) return rest;
  int sign = leaning(coefficient);
  given = both(both(given, counter_range_.given), non_negative(scale(coefficient, sign)));
  return add(rest,
             multiply(coefficient, (sign > 0) == (side == Side::high) ? counter_range_.high : counter_range_.low));
}

Range Terms::hull(const Range& range) {
  Range all = range;
  all.low = extreme(range.low, Side::low, all.given);
  all.high = extreme(range.high, Side::high, all.given);
  return all;
}

Term Terms::fits(const Range& range) {
  if (range.low == Term::counter && range.high == Term::counter) return range.given;
  Range all = hull(range);
  if (!all.is_known()) return Term::never;
  return relying_on(all.given, both(non_negative(subtract(all.low, constant(INT32_MIN))),
                                    non_negative(subtract(constant(INT32_MAX), all.high))));
}

}  // namespace c0n::ir::proof
