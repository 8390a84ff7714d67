#include "ir/proof/entry_test.h"

#include <algorithm>

#include "ir/parallel/reductions.h"
#include "ir/proof/computation.h"
#include "ir/proof/wording.h"
#include "runtime/proof/abi.h"
#include "runtime/scheduler/abi.h"

namespace c0n::ir::proof {

namespace {

class TestBuilder {
public:
  TestBuilder(Module& module, const ProofOptions& options, RuntimeCalls& call, Function& test,
              const Construct& construct, Terms& terms)
      : module_(module),
        options_(options),
        call_(call),
        construct_(construct),
        terms_(terms),
        build_(test),
        code_(build_, construct, terms) {
    build_.set_location(test.location);
  }

  const std::vector<Value>& run(const Plan& plan) {
    skip_needless_search(plan);
    bool is_only_case = plan.cases.size() == 1 && !plan.may_have_other_cases;
    for (const Case& one : plan.cases) {
      Block next = is_only_case ? Block::none : build_.function().add_block();
      code_.in_scope([&] {
        for (const Assumption& assumption : one.assumptions)
          if (!is_only_case && assumption.targets) leave_unless(holds(assumption), next);
        for (const Requirement& requirement : one.requirements) require(requirement, one.labyrinth);
        build_.ret(build_.binary(Op::add, are_separate(plan), int64_t(Outcome::at_once)));
      });
      if (!is_only_case) build_.move_to_end(next);
    }
    if (!is_only_case)
      give_up("the proof does not cover the function that it was given, with that function's contracts");
    return code_.arguments();
  }

private:
  using Visit = Computation::Visit;

  Value call(const char* name, Type result, std::initializer_list<Value> arguments) {
    return call_(build_, name, result, arguments);
  }
  Value compare(Condition condition, Value a, int64_t b) {
    return build_.compare(condition, a, build_.constant(build_.type_of(a), b));
  }
  Value is_short() {
    Value low = build_.unary(Op::sign_extend, Type::i64, code_.outer(construct_.operands[loop_operand::low]));
    Value high = build_.unary(Op::sign_extend, Type::i64, code_.outer(construct_.operands[loop_operand::high]));
    return compare(Condition::le, build_.binary(Op::sub, high, low), 1);
  }

  void leave_unless(Value condition, Block otherwise) {
    Block next = build_.function().add_block();
    build_.branch(condition, next, otherwise);
    build_.move_to_end(next);
  }

  template <class Leave>
  void leave_if(Value condition, Leave leave) {
    Block leaving = build_.function().add_block();
    Block next = build_.function().add_block();
    build_.branch(condition, leaving, next);
    build_.move_to_end(leaving);
    leave();
    build_.move_to_end(next);
  }

  void give_up(const std::string& reason) {
    if (options_.says_why)
      code_.when(compare(Condition::eq, is_short(), 0),
                 [&] { call(abi::symbol::note_in_order, Type::none, {build_.string(module_.add_string(reason))}); });
    build_.ret(build_.i32(int64_t(Outcome::in_order)));
  }

  bool is_single(const Requirement& requirement) const {
    auto is_one = [&](const Claim& claim) { return terms_.is_invariant(claim.object); };
    return requirement.kind == Requirement::Kind::indices ||
           (is_one(requirement.changed[0]) && requirement.others.size() == 1 && is_one(requirement.others[0]));
  }

  void skip_needless_search(const Plan& plan) {
    bool searches = false;
    for (const Case& one : plan.cases)
      for (const Requirement& requirement : one.requirements) searches |= !is_single(requirement);
    bool has_pool = !construct_.owner.is_constant(construct_.operands[loop_operand::helpers]);
    if (!searches || has_pool || shows_outcome(construct_, options_) || !plan.separated.empty()) return;
    Value is_alone = compare(Condition::eq, call(abi::symbol::workers, Type::i32, {}), 1);
    leave_if(build_.binary(Op::bit_or, is_alone, is_short()),
             [&] { build_.ret(build_.i32(int64_t(Outcome::in_order))); });
  }

  Value holds(const Assumption& assumption) {
    Value record = code_.value(assumption.path);
    Value is_known = compare(Condition::eq, record, 0);
    for (FunctionId target : *assumption.targets)
      is_known = build_.binary(Op::bit_or, is_known, code_.is_made_by(record, target));
    return is_known;
  }

  Value are_separate(const Plan& plan) {
    Value all = build_.i32(!plan.separated.empty());
    for (const Separable& separable : plan.separated) {
      Value array = code_.value(separable.array);
      for (Term other : separable.others)
        all = build_.binary(Op::bit_and, all, build_.compare(Condition::ne, array, code_.value(other)));
    }
    return all;
  }

  void require(const Requirement& requirement, const Labyrinth& labyrinth) {
    Value passes = code_.holds(requirement.unless);
    Term first = requirement.changed[0].object;
    if (!is_single(requirement)) {
      Value operands[] = {build_.i32(1), Value::none};
      Block before = build_.block();
      code_.when(compare(Condition::eq, passes, 0), [&] { operands[1] = search(requirement, labyrinth); });
      bool has_branched = !build_.function().is_constant(passes) && build_.block() != before;
      passes = has_branched ? build_.phi(build_.block(), Type::i32, operands) : operands[operands[1] != Value::none];
    } else if (terms_.is_invariant(first)) {
      Value array = code_.value(first);
      passes = build_.binary(Op::bit_or, passes, compare(Condition::eq, build_.length(array), 0));
      for (const Claim& other : requirement.others)
        passes = build_.binary(Op::bit_or, passes, build_.compare(Condition::ne, array, code_.value(other.object)));
    }
    leave_if(compare(Condition::eq, passes, 0), [&] {
      give_up(options_.says_why ? "it is not sure that " + Wording(module_, construct_, terms_).clause(requirement)
                                : "");
    });
  }

  // ---- Many objects, which the runtime keeps in a table

  Value search(const Requirement& requirement, const Labyrinth& labyrinth) {
    Value is_exact = build_.i32(1);
    for (const auto* claims : {&requirement.changed, &requirement.others})
      for (const Claim& claim : *claims) is_exact = build_.binary(Op::bit_and, is_exact, code_.holds(given(claim)));
    table_ = call(abi::symbol::open_claims, Type::i64, {});
    code_.when(is_exact, [&] {
      for (const Claim& claim : requirement.changed) visit_claim(claim, abi::symbol::claim, abi::whole_loop);
      std::set<StepId> deep;
      for (const Claim& claim : requirement.others) {
        if (terms_.is(claim.object, Kind::deep))
          deep.insert(terms_[claim.object].step());
        else
          visit_claim(claim, abi::symbol::check_claim, abi::any_iteration);
      }
      if (!deep.empty()) explore(labyrinth, deep);
    });
    return build_.binary(Op::bit_and, is_exact, call(abi::symbol::close_claims, Type::i32, {table_}));
  }

  // What must hold for an iteration's own objects to be the ones that the test looks at.
  Term given(const Claim& claim) {
    if (claim.own_step == 0) return Term::always;
    const Index& index = terms_[terms_[terms_.prefixes(claim.object)[claim.own_step]].index()];
    if (!claim.column) return index.is_exact ? Term::always : index.range.given;
    Term stride = claim.column->stride;
    return terms_.both(terms_.both(index.range.given, claim.column->rest.given),
                       terms_.both(terms_.fits({stride, stride}), terms_.non_negative(terms_.add(stride, -1))));
  }

  void visit_claim(const Claim& claim, const char* symbol, int64_t common_owner) {
    auto visit_as = [&](Value owner) {
      each_object(claim.object, claim, [&](Value object) {
        Value size = claim.is_array ? build_.length(object) : object;
        code_.when(compare(Condition::ne, size, 0), [&] { call(symbol, Type::none, {table_, object, owner}); });
      });
    };
    if (claim.own_step == 0) return visit_as(build_.i64(common_owner));
    code_.for_each_iteration([&](Value counter) {
      visit_as(build_.binary(Op::add, build_.unary(Op::zero_extend, Type::i64, counter), int64_t(claim.group) << 32));
    });
  }

  void each_object(Term path, const Claim& claim, const Visit& visit) {
    if (terms_.is_invariant(path)) return visit(code_.value(path));
    Node node = terms_[path];
    bool is_own = terms_.prefixes(path).size() == claim.own_step + 1;
    const Index& index = terms_[node.index()];
    each_object(node.a, claim, [&](Value object) {
      Step step = terms_[node.step()];
      if (step.kind != Step::Kind::element) return each_part(object, step, visit);
      auto visit_element = [&](Value at) { visit(code_.take(object, step, at)); };
      if (index.is_exact && (claim.own_step != 0 || terms_.is_fixed(node.index()))) {
        Value at = code_.value(index.range.low);
        code_.when(code_.can_take(object, step, at), [&] { visit_element(at); });
      } else if (is_own && claim.column) {
        each_in_column(object, *claim.column, visit_element);
      } else {
        each_in_range(object, is_own ? Range{index.range.low, index.range.high} : terms_.hull(index.range),
                      visit_element);
      }
    });
  }

  void each_part(Value object, const Step& step, const Visit& visit) {
    if (step.kind == Step::Kind::element)
      code_.count(build_.i32(0), build_.length(object), [&](Value at) { visit(code_.take(object, step, at)); });
    else
      code_.when(code_.can_take(object, step, Value::none), [&] { visit(code_.take(object, step, Value::none)); });
  }

  // A range that does not hold stands for the whole array.
  void each_in_range(Value array, const Range& range, const Visit& visit) {
    Value low = build_.i32(0);
    Value last = build_.binary(Op::add, build_.length(array), -1);
    if (range.is_known()) {
      Value holds = code_.holds(range.given);
      low = build_.select(holds, build_.binary(Op::max, code_.value(range.low), low), low);
      last = build_.select(holds, build_.binary(Op::min, code_.value(range.high), last), last);
    }
    code_.count(low, build_.binary(Op::add, last, 1), visit);
  }

  void each_in_column(Value array, const Column& column, const Visit& visit) {
    auto wide = [&](Value number) { return build_.unary(Op::sign_extend, Type::i64, number); };
    auto narrow = [&](Value number) { return build_.unary(Op::truncate, Type::i32, number); };
    Value stride = wide(code_.value(column.stride));
    Value low = wide(code_.value(column.rest.low));
    Value width = build_.binary(Op::add, build_.binary(Op::sub, wide(code_.value(column.rest.high)), low), 1);
    width = build_.binary(Op::max, build_.binary(Op::min, width, stride), 0);
    code_.count(build_.i32(0), narrow(width), [&](Value offset) {
      Value first = build_.binary(Op::rem, build_.binary(Op::add, low, wide(offset)), stride);
      first = build_.binary(Op::rem, build_.binary(Op::add, first, stride), stride);
      Value room = build_.binary(Op::sub, wide(build_.length(array)), first);
      Value rows = build_.binary(Op::div, build_.binary(Op::add, room, build_.binary(Op::add, stride, -1)), stride);
      code_.count(build_.i32(0), narrow(rows), [&](Value row) {
        visit(build_.binary(Op::add, narrow(first), build_.binary(Op::mul, row, narrow(stride))));
      });
    });
  }

  // Checks every object that can be reached by one of the wanted steps.
  void explore(const Labyrinth& labyrinth, const std::set<StepId>& wanted) {
    std::set<StepId> useful = wanted;
    for (size_t count = 0; std::exchange(count, useful.size()) != useful.size();)
      for (auto [from, to] : labyrinth.turns)
        if (useful.contains(to)) useful.insert(from);
    auto reach_by = [&](StepId step) -> Visit {
      return [this, step](Value object) {
        call(abi::symbol::reach, Type::none, {table_, object, build_.i32(index_of(step))});
      };
    };
    for (Term entry : labyrinth.entries)
      if (useful.contains(terms_[entry].step())) each_object(entry, {entry}, reach_by(terms_[entry].step()));

    Block next = build_.function().add_block();
    Block done = build_.function().add_block();
    build_.jump(next);
    build_.move_to_end(next);
    Value way = call(abi::symbol::next_way, Type::i32, {table_});
    leave_unless(compare(Condition::ge, way, 0), done);
    Value object = call(abi::symbol::reached, Type::ptr, {table_});
    for (StepId step : useful) {
      code_.when(compare(Condition::eq, way, index_of(step)), [&] {
        if (wanted.contains(step))
          call(abi::symbol::check_claim, Type::none, {table_, object, build_.i64(abi::any_iteration)});
        for (auto [from, to] : labyrinth.turns)
          if (from == step && useful.contains(to)) each_part(object, terms_[to], reach_by(to));
      });
    }
    build_.jump(next);
    build_.move_to_end(done);
  }

  Module& module_;
  const ProofOptions& options_;
  RuntimeCalls& call_;
  const Construct& construct_;
  Terms& terms_;
  Builder build_;
  Computation code_;
  Value table_ = Value::none;
};

}  // namespace

bool shows_outcome(const Construct& construct, const ProofOptions& options) {
  return rounds(construct.loop) || options.says_why || options.checks_races;
}

bool Plan::needs_test() const {
  return may_have_other_cases ||
         std::ranges::any_of(cases, [](const Case& one) { return !one.requirements.empty(); }) ||
         std::ranges::any_of(separated, [](const Separable& one) { return !one.others.empty(); });
}

Value EntryTests::add(const Construct& construct, Terms& terms, const Plan& plan) {
  FunctionId test = module_.add_function({.name = construct.owner.name,
                                          .location = construct.owner[construct.value].location,
                                          .result = Type::i32,
                                          .parameters = {},
                                          .in_library = construct.owner.in_library});
  std::vector<Value> arguments = TestBuilder(module_, options_, call_, module_[test], construct, terms).run(plan);
  Builder build(module_[construct.function]);
  build.move_before(construct.value);
  // A call with no location is left out of stack traces.
  build.set_location(Location::none);
  return build.call(test, Type::i32, arguments);
}

}  // namespace c0n::ir::proof
