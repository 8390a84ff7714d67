// Regroups the sums, extremes and bit operations of inner loops so that what is ready first is combined first:
// invariants, where they can be hoisted, then early values, and last what the previous iteration is still computing.
// Needs:  form_loops.
// Leaves: the old groupings unused.
// Cost:   linear.

#include <algorithm>

#include "ir/evaluate.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr uint32_t most_regrouped_terms = 10;
constexpr int longest_climb = 32;

// Times are in about cycles from the start of an iteration.
constexpr uint32_t carried_time = 12;
constexpr uint32_t load_time = 4;

Op family_of(const Instruction& instruction) {
  if (!is_integer(instruction.type)) return Op::phi;
  Op op = instruction.op == Op::sub ? Op::add : instruction.op;
  return op != Op::mul && identity_of(op, instruction.type) ? op : Op::phi;
}

class Reassociator {
public:
  explicit Reassociator(Function& function) : function_(function), build_(function), rows_(function.value_count()) {
    for (Block block : function.blocks()) {
      for (Value user : function.instructions(block)) {
        for (Value operand : function.operands(user)) {
          bool continues =
              function[operand].block == block && family_of(function[operand]) == family_of(function[user]);
          rows_[operand].is_inner = rows_[operand].uses++ == 0 && continues && family_of(function[user]) != Op::phi;
        }
      }
    }
  }

  bool regroup(const LoopView& view) {
    view_ = &view;
    bool changed = false;
    for (Block block : view.blocks()) {
      for (Value value : function_.instructions(block)) {
        rows_[value].position = ++position_;
        rows_[value].ready = ready_time(value);
        if (family_of(function_[value]) != Op::phi && !rows_[value].is_inner) changed |= regroup_tree(value);
      }
    }
    return changed;
  }

private:
  struct Row {
    uint32_t uses = 0;
    uint32_t ready = 0;  // 0 for an invariant
    uint32_t position = 0;
    bool is_inner = false;  // its only use is by an op of its own family and block
  };
  struct Term {
    Value value;
    bool negated;
    uint32_t ready;
    uint32_t position;  // of the last old instruction that it needs
  };

  uint32_t ready(Value value) const { return view_->is_invariant(function_.resolve(value)) ? 0 : rows_[value].ready; }

  uint32_t ready_time(Value value) const {
    const Instruction& instruction = function_[value];
    if (instruction.op == Op::phi && instruction.block == view_->loop.header) {
      bool is_early =
          function_[view_->next_of(value)].op == Op::phi && function_[view_->next_of(value)].block == instruction.block;
      return is_early || as_induction(function_, view_->flow, view_->loop, value) ? 1 : carried_time;
    }
    uint32_t latest = 0;
    for (Value operand : function_.operands(value)) latest = std::max(latest, ready(operand));
    // What is still to be hoisted counts as invariant.
    if (latest == 0 && (has(instruction.op, OpInfo::pure) || instruction.op == Op::load)) return 0;
    return latest + (instruction.op == Op::load ? load_time : instruction.op == Op::mul ? 3 : 1);
  }

  bool collect(Value value, bool negated, bool is_root) {
    const Instruction& instruction = function_[value];
    if (terms_.size() > most_regrouped_terms || ++visited_ > 2 * most_regrouped_terms) return false;
    if (is_root || rows_[value].is_inner)
      return collect(instruction.inputs[0], negated, false) &&
             collect(instruction.inputs[1], negated != (instruction.op == Op::sub), false);
    terms_.push_back({function_.resolve(value), negated, ready(value), rows_[value].position});
    return true;
  }

  bool regroup_tree(Value root) {
    terms_.clear();
    visited_ = 0;

    if (!collect(root, false, true) || terms_.size() < 3) return false;
    // A constant goes last, where other passes look for it, unless that would delay the next iteration.
    uint32_t latest = std::max_element(terms_.begin(), terms_.end(), is_sooner)->ready;
    for (Term& term : terms_)
      if (function_.is_constant(term.value)) term.ready = latest < carried_time ? 2 * carried_time : 0;
    if (latest == 0) return false;

    while (terms_.size() > 1) {
      Term first = take_soonest();
      terms_.push_back(combine(root, first, take_soonest()));
    }
    Value result = terms_[0].value;
    if (terms_[0].negated) return false;

    rows_[root].ready = std::min(rows_[root].ready, terms_[0].ready);
    function_.replace(root, result);
    return true;
  }

  static bool is_sooner(const Term& a, const Term& b) { return a.ready < b.ready; }

  Term take_soonest() {
    auto soonest = std::min_element(terms_.begin(), terms_.end(), is_sooner);
    Term term = *soonest;
    terms_.erase(soonest);
    return term;
  }

  // Each step stands as early as it can, so that its operands do not all wait in registers.
  Term combine(Value root, Term a, Term b) {
    if (a.negated) std::swap(a, b);
    uint32_t position = std::max(a.position, b.position);
    Value before = root;
    for (int steps = 0; steps < longest_climb; ++steps) {
      Value previous = function_[before].previous;
      if (previous == Value::none || has(function_[previous].op, OpInfo::opener) ||
          rows_[previous].position <= position)
        break;
      before = previous;
    }
    build_.move_before(before);
    build_.speak_for(root);
    Value value = build_.binary(a.negated == b.negated ? family_of(function_[root]) : Op::sub, a.value, b.value);
    // New instructions count as standing with what they need. Folding may have made several, or none.
    rows_.resize(function_.value_count(), {.position = position});
    uint32_t ready = std::max(a.ready, b.ready);
    return {value, a.negated, ready == 0 ? 0 : ready + 1, position};
  }

  Function& function_;
  Builder build_;
  Table<Value, Row> rows_;
  const LoopView* view_ = nullptr;

  std::vector<Term> terms_;
  uint32_t visited_ = 0;
  uint32_t position_ = 0;
};

}  // namespace

bool reassociate(Context& context) {
  std::optional<Reassociator> reassociator;
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) {
    if (!context.is_hot(view.loop)) continue;
    if (!reassociator) reassociator.emplace(context.function);
    changed |= reassociator->regroup(view);
  }
  return changed;
}

}  // namespace c0n::ir
