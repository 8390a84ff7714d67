#include "ir/proof/proof.h"

#include <algorithm>

#include "ir/parallel/cost.h"
#include "ir/parallel/scheduler.h"
#include "ir/proof/entry_test.h"
#include "ir/proof/separation.h"
#include "ir/proof/wording.h"

namespace c0n::ir::proof {
namespace {

struct Subject {
  Construct construct;
  Terms terms{};
  Plan plan{};
};

class Prover {
public:
  Prover(Module& module, const ProofOptions& options, Diagnostics& diagnostics)
      : module_(module), options_(options), diagnostics_(diagnostics) {}

  // Every loop is judged before any is changed, since one may lie inside another.
  std::vector<Remark> run() {
    for (FunctionId id : module_.parallel_functions)
      for (Value value : find_all(module_[id], Op::parallel_for))
        if (module_.parallel_loops[module_[id][value].subject].kind == ParallelLoop::Kind::proved)
          subjects_.push_back({Construct(module_, {id, value})});

    size_t earlier = diagnostics_.all().size();
    bool has_contracts = !module_.source_notes.contracts.empty();
    Survey without_contracts(module_, false);
    for (Subject& subject : subjects_)
      if (!has_contracts || without_contracts.reaches(subject.construct.function))
        make_plan(subject, without_contracts, true);
    diagnostics_.sort_since(earlier);
    if (diagnostics_.has_errors()) return {};
    // What only contracts do cannot refuse a loop, but it can add to the test, or keep the loop in order.
    Survey with_contracts(module_, true);
    if (has_contracts)
      for (Subject& subject : subjects_) make_plan(subject, with_contracts, false);

    EntryTests tests(module_, options_);
    for (Subject& subject : subjects_) {
      if (options_.explain) explain(subject);
      carry_out(subject, tests);
    }
    return std::move(remarks_);
  }

private:
  void make_plan(Subject& subject, Survey& survey, bool may_refuse) {
    const Construct& construct = subject.construct;
    Plan& plan = subject.plan = {};
    Tracer tracer(survey, construct.function, true);
    Tracer bound_tracer(survey, construct.function, false);
    Iteration bound(survey, construct, subject.terms, bound_tracer);
    const Findings* bound_findings = nullptr;
    do {
      Iteration body(survey, construct, subject.terms, tracer);
      const Findings& findings = body.run_body();
      if (construct.loop.repeated_bound.begin != construct.loop.repeated_bound.end && !bound_findings)
        bound_findings = &bound.run_repeated_bound();
      Verdict verdict = judge(survey, construct, subject.terms, body, findings, bound_findings);
      if (verdict.refusal) {
        if (may_refuse) report(Wording(module_, construct, subject.terms).error(*verdict.refusal, tracer.supplier()));
        plan.may_have_other_cases = true;
      } else if (std::ranges::none_of(plan.cases,
                                      [&](const Case& known) { return known.assumptions == findings.assumptions; })) {
        plan.cases.push_back(
            {findings.assumptions, std::move(verdict.requirements), findings.labyrinth, tracer.supplier()});
        plan.separated = std::move(verdict.separable);
      }
    } while (tracer.next_callers());
    plan.may_have_other_cases |= !tracer.is_complete();
    if (!options_.optimise || options_.checks_races) plan.separated.clear();
    keep_useful_separations(module_, survey, construct, plan);
  }

  void report(const Diagnostic& error) {
    if (reported_.insert(error.span.begin).second) diagnostics_.error(error.span, "") = error;
  }

  bool is_kept_in_order(const Subject& subject) const {
    const Construct& construct = subject.construct;
    return subject.plan.cases.empty() || construct.owner.is_constant(construct.operands[loop_operand::may_split], 0);
  }

  // The test would visit an object for each iteration, on one thread, which takes as long as such a body does.
  bool is_cheaper_than_test(const Subject& subject) const {
    constexpr uint32_t cost_of_claim = 48;
    if (shows_outcome(subject.construct, options_) || subject.plan.cases.size() != 1) return false;
    auto is_per_iteration = [&](const Claim& claim) { return subject.terms.has(claim.object, Node::has_counter); };
    auto visits_each = [&](const Requirement& one) {
      return one.kind != Requirement::Kind::indices && one.unless == Term::never &&
             (std::ranges::any_of(one.changed, is_per_iteration) || std::ranges::any_of(one.others, is_per_iteration));
    };
    return std::ranges::any_of(subject.plan.cases[0].requirements, visits_each) &&
           bounded_cost(module_, subject.construct.body, cost_of_claim);
  }

  void explain(const Subject& subject) {
    const Construct& construct = subject.construct;
    Location loop = construct.owner[construct.value].location;
    if (is_kept_in_order(subject))
      return remarks_.push_back({loop, "the parallel loop runs in order, so that its contracts can be checked"});
    if (is_cheaper_than_test(subject))
      return remarks_.push_back({loop, "the parallel loop runs in order, since its entry test would take longer"});
    Wording wording(module_, construct, subject.terms);
    for (const Case& one : subject.plan.cases) {
      bool is_supplied = one.supplier.value != Value::none;
      Location at = is_supplied ? module_[one.supplier.function][one.supplier.value].location : loop;
      std::string which = is_supplied ? "the parallel loop that gets this function" : "the parallel loop";
      if (one.requirements.empty()) remarks_.push_back({at, which + " is safe without a test"});
      for (const Requirement& requirement : one.requirements)
        remarks_.push_back({at, which + " tests on entry that " + wording.clause(requirement)});
    }
    for (const Separable& separable : subject.plan.separated)
      if (!separable.others.empty() || subject.plan.needs_test())
        remarks_.push_back({loop, "the parallel loop has a copy that knows '" + wording.name(separable.array) +
                                      "' to be apart from all else"});
  }

  void carry_out(Subject& subject, EntryTests& tests) {
    const Construct& construct = subject.construct;
    Function& owner = module_[construct.function];
    const Plan& plan = subject.plan;
    bool is_in_order = is_kept_in_order(subject) || is_cheaper_than_test(subject);
    Value outcome = is_in_order         ? owner.constant(Type::i32, int64_t(Outcome::in_order))
                    : plan.needs_test() ? tests.add(construct, subject.terms, plan)
                                        : construct.operands[loop_operand::may_split];
    owner.operands(construct.value)[loop_operand::may_split] = outcome;
    if (!is_in_order && !plan.separated.empty()) separate(module_, construct, plan, outcome);
  }

  Module& module_;
  const ProofOptions& options_;
  Diagnostics& diagnostics_;
  std::deque<Subject> subjects_;
  std::set<Location> reported_;
  std::vector<Remark> remarks_;
};

}  // namespace
}  // namespace c0n::ir::proof

std::vector<c0n::ir::Remark> c0n::ir::prove_parallel_loops(Module& module, const ProofOptions& options,
                                                           Diagnostics& diagnostics) {
  return proof::Prover(module, options, diagnostics).run();
}
