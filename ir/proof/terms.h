// What the proof knows of a value, as an interned expression: equal expressions are the same Term.
//
// An integer is a polynomial over atoms. The atoms are exact, and the program's value is the polynomial's modulo 2^32.
// A pointer is a set of origins. Those in outside memory are paths: steps from a value of the code around the loop,
// taken through memory as it was when the loop was entered. A condition is a polynomial, meaning `it >= 0`, or a
// combination of those. Arithmetic gives `none` if a polynomial grows too large, and passes `none` on.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/instruction.h"
#include "support/small_vector.h"
#include "support/table.h"

namespace c0n::ir::proof {

enum class Term : uint32_t {
  zero,  // also NULL
  minus_one,
  counter,
  nothing,   // the empty set
  anywhere,  // a pointer of which nothing is known
  failing,   // a condition that is known to fail, but is left for the entry test to find
  totals,    // the thread's own record of reduction variables
  always = zero,
  never = minus_one,
  none = UINT32_MAX,
};
enum class StepId : uint32_t {};
enum class IndexId : uint32_t { any };

enum class Kind : uint8_t {
  special,    // one of the named Terms that is no constant
  sum,        // number * a + b, or just `number` if there is no a
  product,    // of the atom a and the rest b
  variable,   // a row of Iteration's variables: an integer that may change within the loop
  operation,  // op(a, b) on invariants; Op::truncate is a's wrapped value
  outer,      // a value of the code around the loop
  total,      // likewise, the array of a reduction
  choice,     // a ? b : c, on invariants
  step,       // what is loaded from the path a
  fresh,      // an object that the iteration allocated
  closure,    // one whose making is still in view
  kept,       // one that has been through memory, a loop or a recursion
  function,   // a function value with no captures
  code,       // a function pointer for C
  tagged,     // a, as a void*
  deep,       // outside memory at any depth, last reached by one step
  set,        // a, and the members of b
  all,        // the conditions a and b
  either,     // the condition a or b
};

struct Node {
  enum Trait : uint8_t { has_counter = 1, has_variable = 2, is_vague = 4 };

  Kind kind = Kind::special;
  uint8_t traits = 0;
  Op op = Op::constant;
  Condition condition = Condition::eq;
  Term a = Term::none;
  Term b = Term::none;
  Term c = Term::none;
  int64_t number = 0;

  static int64_t pack(uint32_t first, uint32_t second) { return int64_t(uint64_t(second) << 32 | first); }
  Value value() const { return Value(number); }              // outer, total, fresh, closure, kept
  uint32_t label() const { return uint64_t(number) >> 32; }  // their variable, or the context that made them
  FunctionId function() const { return FunctionId(c); }      // closure, kept, function, code
  StepId step() const { return StepId(number); }             // step, deep
  IndexId index() const { return IndexId(label()); }         // step
  bool operator==(const Node&) const = default;
};

// One way to get from an object to what it holds.
struct Step {
  enum class Kind : uint8_t { field, element, capture, cast };

  Kind kind = Kind::field;
  Type type = Type::ptr;
  bool byte = false;
  uint32_t subject = 0;  // the memory class, the closure's function, or the tag (0 if it was not checked)
  int32_t offset = 0;
  uint32_t scale = 0;
};

enum class Side : uint8_t { low, high };
constexpr Side opposite(Side side) { return side == Side::low ? Side::high : Side::low; }

// Both ends belong to it. They are linear in the counter, have no variables, and hold if `given` does.
struct Range {
  Term low = Term::none;
  Term high = Term::none;
  Term given = Term::always;

  bool is_known() const { return low != Term::none && high != Term::none; }
  bool operator==(const Range&) const = default;
};

// An index is a multiple of the stride plus something in the range.
struct Column {
  Term stride;
  Range rest;

  bool operator==(const Column&) const = default;
};

// The elements that one access may touch in one iteration.
struct Index {
  Range range;
  bool is_exact = false;  // it is range.low, wrapped, whatever `given` says
  std::vector<Column> columns{};

  bool operator==(const Index&) const = default;
};

class Terms {
public:
  // A coefficient and its monomial, which is `none` for the constant.
  struct Part {
    Term monomial;
    int64_t coefficient;
  };
  using Parts = SmallVector<Part, 8>;
  using List = SmallVector<Term, 8>;
  struct Split {
    Term coefficient;
    Term rest;
  };

  Terms();

  Node operator[](Term term) const { return nodes_[term]; }
  const Step& operator[](StepId step) const { return steps_[step]; }
  const Index& operator[](IndexId index) const { return indices_[index_of(index)]; }
  Term make(Node node);
  // How often `make` has been called, which measures the work done alike on every machine.
  uint64_t effort() const { return effort_; }
  StepId intern(const Step& step);
  IndexId intern(const Index& index);

  bool is(Term term, Kind kind) const { return nodes_[term].kind == kind; }
  bool has(Term term, Node::Trait trait) const { return (nodes_[term].traits & trait) != 0; }
  // The same in all iterations, so the entry test can compute it.
  bool is_invariant(Term term) const { return term != Term::none && nodes_[term].traits == 0; }
  bool is_fixed(IndexId index) const { return (*this)[index].is_exact && is_invariant((*this)[index].range.low); }

  // ---- Polynomials (polynomials.cpp)
  Term constant(int64_t number) { return make({.kind = Kind::sum, .number = number}); }
  std::optional<int64_t> as_constant(Term term) const;
  bool is_unit(Term term) const { return as_constant(term) == 1 || term == Term::minus_one; }
  int64_t constant_part(Term term) const;
  Parts parts(Term term) const;
  List factors(Term monomial) const;
  List variables(Term term) const;
  Term add(Term a, Term b) { return combine(a, b, 1); }
  Term add(Term a, int64_t b) { return add(a, constant(b)); }
  Term subtract(Term a, Term b) { return combine(a, b, -1); }
  Term scale(Term a, int64_t factor) { return combine(Term::zero, a, factor); }
  Term multiply(Term a, Term b);
  Term operation(Op op, Term a, Term b = Term::none, Condition condition = Condition::eq);
  // As `coefficient * atom + rest`. Both are `none` if it is not linear in the atom.
  Split split(Term term, Term atom);
  Term slope(Term term) { return split(term, Term::counter).coefficient; }
  // The multiple of the divisor that leaves least of the term.
  Term nearest_multiple(Term term, Term divisor);
  // 1 or -1: its sign if every atom is large, as sizes are. Whoever relies on that must add it as a condition.
  int leaning(Term term) const;

  // ---- Conditions (conditions.cpp)
  Term non_negative(Term term);
  Term both(Term a, Term b);
  Term either(Term a, Term b);
  // Like `both`, for what the language leaves to run time even where the compiler happens to know it.
  Term relying_on(Term condition, Term fact) { return both(condition, fact == Term::never ? Term::failing : fact); }
  void set_counter_range(Term first, Term end);
  const Range& counter_range() const { return counter_range_; }
  // Over all iterations. It adds what it relies on to `given`.
  Term extreme(Term linear, Side side, Term& given);
  Range hull(const Range& range);
  // That the range holds, and nothing in it wraps.
  Term fits(const Range& range);

  // ---- Pointers
  List members(Term origins) const { return items(origins, Kind::set); }
  Term unite(Term a, Term b);
  Term step(Term path, StepId step, IndexId index);
  bool is_path(Term origin) const;
  // The root, then each longer prefix.
  List prefixes(Term path) const;
  // The path with its indices forgotten.
  Term shape(Term path);

private:
  Term combine(Term a, Term b, int64_t factor);
  Term sum_of(Parts parts);
  Term product_of(List atoms);
  std::optional<Term> divide_monomial(Term monomial, Term divisor);
  Part leading_part(Term term) const;
  List items(Term list, Kind kind) const;
  Term list_of(List items, Kind kind);
  size_t slot_of(const Node& node) const;

  Table<Term, Node> nodes_;
  std::vector<Term> slots_;
  Table<StepId, Step> steps_;
  std::deque<Index> indices_{1};
  std::unordered_multimap<Term, IndexId> indices_by_low_;
  Range counter_range_;
  uint64_t effort_ = 0;
};

}  // namespace c0n::ir::proof
