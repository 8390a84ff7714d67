#include "ir/proof/overlap.h"

#include <algorithm>
#include <numeric>

namespace c0n::ir::proof {
namespace {

const Column* find_column(const Index& index, Term stride) {
  for (const Column& column : index.columns)
    if (column.stride == stride) return &column;
  return nullptr;
}

}  // namespace

// Whether it is likely to be 0 or more: as `w - m` is, and `2 - w` is not.
bool Overlap::grows(Term room) const {
  if (auto known = terms_.as_constant(room)) return *known >= 0;
  Terms::Parts parts = terms_.parts(room);
  return std::ranges::any_of(
      parts, [](const Terms::Part& part) { return part.monomial != Term::none && part.coefficient > 0; });
}

bool Overlap::never_shrinks(Term room) const {
  Terms::Parts parts = terms_.parts(room);
  return room != Term::none && std::ranges::all_of(parts, [](const Terms::Part& part) { return part.coefficient > 0; });
}

Term Overlap::apart(IndexId written_id, IndexId other_id, bool is_read) {
  const Index& written = terms_[written_id];
  const Index& other = terms_[other_id];
  if (!written.range.is_known() || !other.range.is_known()) return Term::never;
  // Multiplying by an odd number loses nothing, even if it wraps.
  if (written_id == other_id && written.is_exact &&
      terms_.as_constant(terms_.slope(written.range.low)).value_or(0) % 2 != 0)
    return Term::always;

  bool is_fixed = terms_.is_fixed(other_id);
  Term ways = is_fixed ? Term::never : windows_apart(written.range, other.range, is_read);
  if (ways == Term::never || !written.columns.empty())
    for (Term stride : ways == Term::always ? Terms::List() : strides(written, other))
      ways = terms_.either(ways, columns_apart(written, other, stride, is_read));
  if (is_read && ways != Term::always && !is_fixed) ways = terms_.either(ways, hulls_apart(written.range, other.range));
  ways = terms_.both(ways, terms_.both(written.range.given, other.range.given));
  if (!is_read || !is_fixed) return ways;
  Term beyond = outside(written.range, terms_.operation(Op::truncate, other.range.low));
  return terms_.relying_on(Term::always, terms_.either(ways, beyond));
}

std::optional<Column> Overlap::own_column(IndexId id) {
  const Index& index = terms_[id];
  if (windows_apart(index.range, index.range, false) == Term::always) return std::nullopt;
  for (const Column& column : index.columns)
    if (columns_apart(index, index, column.stride, false) != Term::never) return column;
  return std::nullopt;
}

// ---- Windows

Term Overlap::windows_apart(const Range& written, const Range& other, bool is_read) {
  Terms::List tried{Term::zero, Term::none};
  for (Term end : {written.low, written.high, other.low, other.high}) {
    Term slope = terms_.slope(end);
    if (tried.contains(slope)) continue;
    tried.push_back(slope);
    if (Term way = windows_apart_by(slope, written, other, is_read); way != Term::never) return way;
  }
  return Term::never;
}

// Two iterations move their windows at least `slope` apart, so offsets that differ by less cannot meet.
Term Overlap::windows_apart_by(Term slope, const Range& written, const Range& other, bool is_read) {
  Term given = Term::always;
  bool is_triangular = false;
  auto offset = [&](Term end, Side side) {
    auto [own_slope, rest] = terms_.split(end, Term::counter);
    if (own_slope == slope) return rest;
    // As in `A[k * n + j]` for j up to k.
    Term drift = terms_.subtract(own_slope, slope);
    if (!terms_.is_unit(drift) || terms_.is_unit(slope)) return Term::none;
    is_triangular = true;
    return terms_.extreme(terms_.add(rest, terms_.multiply(drift, Term::counter)), side, given);
  };
  Term written_low = offset(written.low, Side::low);
  Term other_low = offset(other.low, Side::low);
  Term most = terms_.subtract(offset(other.high, Side::high), written_low);
  Term least = terms_.subtract(other_low, offset(written.high, Side::high));
  if (most == Term::none || least == Term::none) return Term::never;

  Term width = terms_.scale(slope, terms_.leaning(slope));
  Term shift = terms_.subtract(other_low, written_low);
  if (shift != Term::zero && terms_.nearest_multiple(shift, width) == shift) return Term::never;
  std::optional<int64_t> fixed_width = terms_.as_constant(width);
  // A read may fall between the windows, however far away.
  if (is_read && fixed_width && terms_.as_constant(least) && terms_.as_constant(most)) {
    int64_t first = (terms_.constant_part(least) % *fixed_width + *fixed_width) % *fixed_width;
    if (first > 0 && first + terms_.constant_part(most) - terms_.constant_part(least) < *fixed_width) return given;
  }
  // A constant is as good a size as any variable.
  bool may_fit = fixed_width > 1 && !is_triangular && std::abs(terms_.constant_part(shift)) < fixed_width;
  for (Term room : {terms_.subtract(terms_.add(width, -1), most), terms_.add(terms_.add(width, -1), least)}) {
    if (!terms_.as_constant(room) && (fixed_width ? !may_fit && (fixed_width == 1 || !grows(room)) : !grows(room)))
      return Term::never;
    given = terms_.both(given, terms_.non_negative(room));
  }
  return given;
}

// ---- Columns

// Those that inner loops step by, and failing that, guesses at the length of a flat table's rows.
Terms::List Overlap::strides(const Index& written, const Index& other) {
  Terms::List found;
  auto add = [&](Term stride) {
    if (stride != Term::none && stride != Term::zero && !terms_.is_unit(stride) && !found.contains(stride))
      found.push_back(stride);
  };
  for (const Index* index : {&written, &other})
    for (const Column& column : index->columns) add(column.stride);
  if (!found.empty()) return found;

  const Range& counter = terms_.counter_range();
  add(terms_.add(terms_.subtract(counter.high, counter.low), 1));
  int64_t common = 0;
  for (Term end : {written.range.low, other.range.low}) {
    for (const Terms::Part& part : terms_.parts(terms_.split(end, Term::counter).rest)) {
      if (part.monomial == Term::none) continue;
      common = std::gcd(common, part.coefficient);
      if (terms_.is(part.monomial, Kind::product))
        for (Term atom : terms_.factors(part.monomial)) add(atom);
    }
  }
  add(terms_.constant(common));
  return found;
}

// If all the remainders lie within one stride, equal indices have equal remainders.
Term Overlap::columns_apart(const Index& written, const Index& other, Term stride, bool is_read) {
  const Column* written_column = find_column(written, stride);
  const Column* other_column = find_column(other, stride);
  Range own = written_column ? written_column->rest : written.range;
  Range rest = other_column ? other_column->rest : other.range;
  Range all_own = terms_.hull(own);
  Term shift = terms_.nearest_multiple(terms_.subtract(terms_.hull(rest).low, all_own.low), stride);
  bool is_guess = !written_column && !other_column;
  if (is_guess && shift == Term::zero) return Term::never;
  rest.low = terms_.subtract(rest.low, shift);
  rest.high = terms_.subtract(rest.high, shift);
  if (!rest.is_known()) return Term::never;

  Term way = windows_apart(own, rest, is_read);
  if (is_read && way == Term::never)
    way = rest.low == rest.high && terms_.is_invariant(rest.low) ? outside(own, rest.low) : hulls_apart(own, rest);
  Range all_rest = terms_.hull(rest);
  for (Term span : {terms_.subtract(all_rest.high, all_own.low), terms_.subtract(all_own.high, all_rest.low)}) {
    Term room = terms_.subtract(terms_.add(stride, -1), span);
    if (is_guess && !grows(room)) return Term::never;
    way = terms_.both(way, terms_.non_negative(room));
  }
  return terms_.both(way, terms_.both(all_own.given, all_rest.given));
}

// ---- Reads of what nobody writes

Term Overlap::hulls_apart(const Range& written, const Range& other) {
  Range own = terms_.hull(written);
  Range rest = terms_.hull(other);
  // Where a flat table's rows are written one at a time, their length is likely to cover the loop's range.
  Terms::Parts parts = terms_.parts(terms_.split(written.low, Term::counter).rest);
  bool is_row = std::ranges::any_of(parts, [&](const Terms::Part& part) {
    return part.monomial != Term::none && terms_.is(part.monomial, Kind::product);
  });
  // So it is where each iteration has a row, and all read one other row.
  is_row |= !terms_.as_constant(terms_.slope(written.low)) && rest.low == other.low && rest.high == other.high;
  Term ways = Term::never;
  for (Term gap : {terms_.subtract(own.low, rest.high), terms_.subtract(rest.low, own.high)}) {
    Term room = terms_.add(gap, -1);
    if (never_shrinks(room) || (is_row && grows(room) && terms_.leaning(room) > 0))
      ways = terms_.either(ways, terms_.non_negative(room));
  }
  return terms_.both(ways, terms_.both(own.given, rest.given));
}

Term Overlap::outside(const Range& written, Term fixed) {
  Range own = terms_.hull(written);
  return terms_.both(own.given, terms_.either(terms_.non_negative(terms_.add(terms_.subtract(own.low, fixed), -1)),
                                              terms_.non_negative(terms_.add(terms_.subtract(fixed, own.high), -1))));
}

}  // namespace c0n::ir::proof
