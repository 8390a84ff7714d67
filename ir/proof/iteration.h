// Runs one iteration of a loop on terms, through all its calls, and lists what it does to memory outside itself.
//
// Each call gets an activation of its own, so a function's accesses come out in the loop's terms. Values are worked out
// on demand. What flows in a circle (through memory, a back edge or a recursion) is gathered in cells, and the walk is
// repeated until no cell grows after it has been read.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "ir/proof/terms.h"
#include "ir/proof/tracer.h"

namespace c0n::ir::proof {

struct Activation {
  FunctionId id;
  const Function& function;
  uint32_t context;  // names it from one walk to the next
  Activation* caller = nullptr;
  Value call = Value::none;
  Term record = Term::nothing;
  uint32_t depth = 0;
  bool is_shared = false;    // stands for many calls
  bool is_by_value = false;  // entered through a function value
  bool is_supplied = false;  // lies below a function value that came from outside the loop
  bool is_guessed = false;   // entered through a value that may be any function of its type
  Table<Value, Term> terms{};
};

struct Event {
  Activation* activation = nullptr;
  Value value = Value::none;

  const Instruction& instruction() const { return activation->function[value]; }
};

struct Access : Event {
  enum class Extent : uint8_t {
    one,        // a field or an element
    array,      // all elements of the class
    object,     // all of the object, whatever its class
    reachable,  // all cells that it leads to
  };

  Term object;  // a path, `deep` or `anywhere`
  MemoryClass memory;
  bool is_element;
  bool writes;
  Extent extent = Extent::one;
  IndexId index = IndexId::any;
};

// The verdict holds if the function value at this path is one of these.
struct Assumption {
  Term path;
  Tracer::Targets targets;

  bool operator==(const Assumption&) const = default;
};

// How to find all that a `deep` stands for: start at the entries, and go on by these turns.
struct Labyrinth {
  std::set<Term> entries;
  std::set<std::pair<StepId, StepId>> turns;
};

struct Findings {
  std::vector<Access> accesses;  // to the classes that matter
  Event forbidden;               // the first thing that no iteration may do
  bool prints = false;
  bool is_too_intricate = false;
  std::vector<Assumption> assumptions;
  Labyrinth labyrinth;
};

class Iteration {
public:
  Iteration(Survey& survey, const Construct& construct, Terms& terms, Tracer& tracer);

  // One of these may be called. The findings point into this object.
  const Findings& run_body();
  const Findings& run_repeated_bound();

  // Whether the access is in the body itself, and can touch no other object.
  bool is_direct(const Access& access);

private:
  struct Point {
    Activation* activation;
    Guard guard;
  };
  // One of the values that meet at a phi or leave a call.
  struct Arm {
    Term term;
    Point point;
  };
  using Arms = std::vector<Arm>;
  struct Variable : Event {
    Arms arms;
  };
  struct Callee {
    Activation* activation;
    bool is_reentry;  // the call only adds to that activation's inputs
  };
  enum class Holder : uint8_t { memory, phi, input, result };
  struct Cell {
    Term content = Term::nothing;
    uint32_t read_in = 0;
  };
  struct Context {
    Callee callee{};
    uint32_t entered_in = 0;
    uint32_t result_wanted_in = 0;
    bool has_reentries = false;
  };

  // ---- The walk, and calls (iteration.cpp)
  template <class Start>
  const Findings& settle(Start start);
  void finish_walk();
  void visit(Activation& activation, Value value);
  void visit_access(Activation& activation, Value value);
  void visit_external(Activation& activation, Value call);
  void visit_nested_loop(Activation& activation, Value construct);
  void note(Access access, Term objects);
  void forbid(Activation& activation, Value value);
  bool matters(FunctionId function);
  std::vector<Callee> callees(Activation& caller, Value call, bool only_what_matters);
  const Tracer::Targets& traced_targets(Term path);
  void trace_root(Term root, const std::vector<Capture>& captures, Tracer::Targets& targets);
  Callee enter(Activation& caller, Value call, FunctionId id, Term record);
  Activation* recursion_of(Activation& caller, FunctionId id, bool is_by_value, bool is_guessed);
  Activation& activate(Activation activation);
  uint32_t context_for(uint32_t caller, Value call, FunctionId id);
  void reenter(Activation& target, Activation& caller, Value call, Term record);
  Term argument(Activation& caller, Value call, uint32_t number);
  Term input(Activation& activation, uint32_t slot, Type type);
  Term result(Activation& caller, Value call);
  void add_returns(Activation& activation, Arms& arms);

  // ---- Values (evaluation.cpp)
  bool is_outside(const Activation& activation, Value value) const;
  Term evaluate(Activation& activation, Value value);
  Term compute(Activation& activation, Value value);
  Term compute_outside(Value value);
  Term arithmetic(Activation& activation, Value value);
  Term variable(Activation& activation, Value value, Arms arms = {});
  Term phi(Activation& activation, Value value);
  Term merge(Activation& activation, Value value, Arms arms);
  Term decide(const Arms& arms);
  Point point_at(Activation& activation, Value value);
  Arm arm_of(Activation& activation, Value phi, Block from);

  // ---- Memory (memory.cpp)
  Term load(Activation& activation, Value value);
  Term load_capture(Activation& activation, const Instruction& load);
  Term captured_by(Term closure, uint32_t number);
  Term reduced_array(uint32_t number);
  bool is_overwritten(Activation& activation, Value load, Term object);
  void store_pointer(Activation& activation, const Instruction& store, Term objects);
  Term untag(Activation& activation, Value value);
  Term follow(Term origin, StepId step, IndexId index);
  Term deepen(Term path);
  Term thinned(Term origins);
  Term lasting(Term origin, const Terms::List& earlier);
  Cell& cell(Holder holder, uint32_t owner, uint32_t slot);
  Term read(Cell& cell);
  void join(Cell& cell, Term added, Type type);

  // ---- The ranges of integers (bounds.cpp)
  struct Bound {
    Term value;
    Term given;
  };
  using Bounds = SmallVector<Bound, 4>;
  // A guard, as `left + gap <= right` on wrapped values.
  struct Inequality {
    Term left;
    Term right;
    int64_t gap;
    Point above;
  };
  // A header's phi, and what each trip adds to it.
  struct Course {
    Arm start;
    Term least_step;
    Term most_step;
    std::optional<Arm> end{};  // if a guard on the way round keeps it from wrapping: how far it can get
    Term given = Term::always;
  };

  IndexId index_at(Activation& activation, Value access);
  Range range(Term term, Point at);
  std::optional<Column> column(Term index, Term stride, Point at);
  Term fits(Term term, Point at);
  Bounds bounds(Term term, Side side, Point at);
  void add(Bounds& found, const Bounds& more, Term given);
  std::optional<Inequality> inequality(Point at);
  Point climb(Point at);
  void bound_by_guards(Bounds& found, Term term, Side side, Point at, uint32_t count);
  void bound_by_parts(Bounds& found, Term term, Side side, Point at);
  void bound_variable(Bounds& found, Term atom, Side side, Point at);
  void bound_operation(Bounds& found, Event event, Side side, Point at);
  void bound_arms(Bounds& found, const Arms& arms, Side side);
  void bound_course(Bounds& found, Term atom, Side side, Point at);
  const std::optional<Course>& course(Term atom);
  bool find_steps(Term next, Term atom, Course& course, uint32_t depth);
  void find_end(Term atom, Course& course, Point latch);
  Range follower_range(Term atom, Point at);

  Survey& survey_;
  const Module& module_;
  const Construct& construct_;
  Terms& terms_;
  Tracer& tracer_;
  Findings findings_;
  CodeRange inside_;  // the part of the loop's own function that is run
  Effects of_interest_;

  // These last from one walk to the next.
  uint32_t walk_ = 0;
  bool must_repeat_ = false;
  std::unordered_map<uint64_t, Cell> cells_;
  std::map<std::tuple<uint32_t, Value, FunctionId>, uint32_t> context_numbers_;
  std::deque<Context> contexts_;

  std::deque<Activation> activations_;  // the first is the code around the loop
  std::unordered_map<Value, Term> outer_terms_;
  std::unordered_map<FunctionId, uint32_t> activation_counts_;
  std::vector<Event> open_phis_;
  std::vector<Activation*> open_results_;
  std::set<Term> kept_closures_;
  std::deque<Variable> variables_;
  std::map<Term, std::optional<Course>> courses_;
  std::map<std::tuple<Term, Side, uint32_t, Guard>, Bounds> bounds_;
  uint32_t depth_ = 0;  // of this class's own recursion
};

}  // namespace c0n::ir::proof
