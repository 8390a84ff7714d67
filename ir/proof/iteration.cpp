// The walk over an iteration's code, and the activations that its calls lead to.
#include "ir/proof/iteration.h"

#include <algorithm>

namespace c0n::ir::proof {
namespace {

constexpr uint32_t most_walks = 500;
// Further calls share one activation of their function, which keeps the cost linear.
constexpr uint32_t deepest_call = 100;
constexpr uint32_t least_activations = 16;
constexpr uint32_t weight_per_function = 4096;
constexpr uint32_t many_activations = 4096;  // past these, each function gets the least
// A function may be below itself this often, through function values, before that counts as a recursion.
constexpr uint32_t most_nestings = 3;

constexpr uint32_t record_slot = 0;
constexpr uint32_t no_context = UINT32_MAX;

}  // namespace

Iteration::Iteration(Survey& survey, const Construct& construct, Terms& terms, Tracer& tracer)
    : survey_(survey), module_(survey.module()), construct_(construct), terms_(terms), tracer_(tracer) {}

template <class Start>
const Findings& Iteration::settle(Start start) {
  do {
    ++walk_;
    must_repeat_ = false;
    findings_.accesses.clear();
    findings_.forbidden = {};
    activations_.clear();
    outer_terms_.clear();
    activation_counts_.clear();
    kept_closures_.clear();
    variables_.clear();
    courses_.clear();
    bounds_.clear();
    uint32_t context = context_for(no_context, construct_.value, construct_.function);
    Activation& outer = activations_.emplace_back(Activation{construct_.function, construct_.owner, context});
    contexts_[context].callee = {&outer, false};
    start(outer);
    finish_walk();
  } while (must_repeat_ && walk_ < most_walks);
  findings_.is_too_intricate = must_repeat_;
  return findings_;
}

const Findings& Iteration::run_body() {
  of_interest_ = {.reads = survey_.summary(construct_.body).effects.writes};
  for (const Reduction& reduction : construct_.loop.reductions) of_interest_.reads |= class_set(reduction.elements);
  return settle([&](Activation& outer) {
    using namespace loop_operand;
    terms_.set_counter_range(evaluate(outer, construct_.operands[low]), evaluate(outer, construct_.operands[high]));
    for (uint32_t number = 0; const Reduction& reduction : construct_.loop.reductions) {
      if (reduction.is_array)
        note({{&outer, construct_.value}, {}, reduction.elements, true, true, Access::Extent::array},
             reduced_array(number));
      ++number;
    }
    callees(outer, construct_.value, false);
  });
}

const Findings& Iteration::run_repeated_bound() {
  of_interest_ = {.reads = all_classes, .prints = true};
  inside_ = construct_.loop.repeated_bound;
  return settle([&](Activation& outer) {
    for (uint32_t number = index_of(inside_.begin); number < index_of(inside_.end); ++number)
      visit(outer, Value(number));
  });
}

// Each of these may bring up more of the others.
void Iteration::finish_walk() {
  size_t walked = 1;
  size_t indexed = 0;
  for (;;) {
    if (walked < activations_.size()) {
      Activation& activation = activations_[walked++];
      for (Value value : IdRange<Value>(activation.function.value_count())) visit(activation, value);
    } else if (indexed < findings_.accesses.size()) {
      Access& access = findings_.accesses[indexed++];
      if (access.is_element && access.extent == Access::Extent::one && terms_.is_path(access.object))
        access.index = index_at(*access.activation, access.value);
    } else if (!open_phis_.empty()) {
      auto [activation, phi] = open_phis_.back();
      open_phis_.pop_back();
      for (Value operand : activation->function.operands(phi))
        join(cell(Holder::phi, activation->context, index_of(phi)), evaluate(*activation, operand), Type::ptr);
    } else if (!open_results_.empty()) {
      Activation& activation = *open_results_.back();
      open_results_.pop_back();
      Arms arms;
      add_returns(activation, arms);
      for (const Arm& arm : arms) join(cell(Holder::result, activation.context, 0), arm.term, Type::ptr);
    } else {
      return;
    }
  }
}

void Iteration::visit(Activation& activation, Value value) {
  const Instruction& instruction = activation.function[value];
  bool accesses = instruction.op == Op::load || instruction.op == Op::store;
  if (!accesses && !has(instruction.op, OpInfo::calls | OpInfo::barrier)) return;
  if (instruction.block == Block::none || instruction.op == Op::sync || survey_.skips(activation.id, value)) return;
  if (accesses)
    visit_access(activation, value);
  else if (instruction.op == Op::parallel_for)
    visit_nested_loop(activation, value);
  else if (has(instruction.op, OpInfo::barrier))
    forbid(activation, value);
  else if (instruction.op == Op::call && !module_[instruction.callee()].has_body())
    visit_external(activation, value);
  else
    callees(activation, value, true);
}

void Iteration::visit_access(Activation& activation, Value value) {
  const Instruction& access = activation.function[value];
  bool writes = access.op == Op::store;
  if (!writes && (class_set(access.memory_class()) & of_interest_.reads) == 0) return;
  Term objects = evaluate(activation, access.inputs[0]);
  note({{&activation, value}, {}, access.memory_class(), access.scale != 0, writes}, objects);
  if (writes && activation.function[access.inputs[2]].type == Type::ptr) store_pointer(activation, access, objects);
}

void Iteration::visit_external(Activation& activation, Value call) {
  FunctionId id = activation.function[call].callee();
  const Effects& effects = module_[id].effects;
  if (effects.writes != 0 || effects.uses_system) return forbid(activation, call);
  findings_.prints |= effects.prints;
  if (effects.reads == 0) return;
  const auto& following = module_.source_notes.following_pointers;
  Access read{{&activation, call}, {}, MemoryClass::immutable, false, false, Access::Extent::object};
  for (Value operand : activation.function.operands(call)) {
    if (activation.function[operand].type != Type::ptr) continue;
    Term objects = evaluate(activation, operand);
    note(read, objects);
    for (Term origin : terms_.members(objects))
      if (terms_.is(origin, Kind::code)) enter(activation, call, terms_[origin].function(), Term::nothing);
  }
  read.extent = Access::Extent::reachable;
  if (std::ranges::contains(following, id)) note(read, Term::anywhere);
}

// To the loop around it, it is a plain loop that ends by adding to every element of the arrays that it reduces.
void Iteration::visit_nested_loop(Activation& activation, Value construct) {
  Construct nested(module_, {activation.id, construct});
  if (nested.loop.kind == ParallelLoop::Kind::region) return forbid(activation, construct);
  for (const Reduction& reduction : nested.loop.reductions) {
    if (!reduction.is_array) continue;
    Term record = evaluate(activation, nested.operands[loop_operand::totals]);
    note({{&activation, construct}, {}, reduction.elements, true, true, Access::Extent::array},
         read(cell(Holder::memory, index_of(record), index_of(reduction.total))));
  }
  callees(activation, construct, true);
}

void Iteration::note(Access access, Term objects) {
  for (Term object : terms_.members(objects)) {
    access.object = object;
    if (terms_.is_path(object) || terms_.is(object, Kind::deep) || object == Term::anywhere)
      findings_.accesses.push_back(access);
  }
}

void Iteration::forbid(Activation& activation, Value value) {
  if (!findings_.forbidden.activation) findings_.forbidden = {&activation, value};
}

bool Iteration::is_direct(const Access& access) {
  return access.activation == &activations_[1] && access.extent == Access::Extent::one &&
         evaluate(*access.activation, access.instruction().inputs[0]) == access.object;
}

// ---- Calls

bool Iteration::matters(FunctionId function) {
  const Effects& effects = survey_.summary(function).effects;
  return effects.writes != 0 || effects.uses_system || (effects.reads & of_interest_.reads) != 0 ||
         (effects.prints && of_interest_.prints);
}

std::vector<Iteration::Callee> Iteration::callees(Activation& caller, Value call, bool only_what_matters) {
  const Instruction& instruction = caller.function[call];
  std::map<FunctionId, Term> records;
  auto add_target = [&](FunctionId id, Term record) {
    if (only_what_matters && !matters(id)) return;
    Term& all = records.try_emplace(id, Term::nothing).first->second;
    all = terms_.unite(all, record);
  };
  if (instruction.op == Op::call) {
    add_target(instruction.callee(), Term::nothing);
  } else {
    for (Term origin : terms_.members(evaluate(caller, caller.function.operands(call)[0]))) {
      Node node = terms_[origin];
      if (node.kind == Kind::closure || node.kind == Kind::kept || node.kind == Kind::function) {
        add_target(node.function(), origin);
      } else if (origin != Term::zero) {
        Tracer::Targets traced = terms_.is_invariant(origin) ? traced_targets(origin) : std::nullopt;
        for (FunctionId id : traced ? *traced : survey_.values(instruction.subject)) add_target(id, origin);
      }
    }
  }
  std::vector<Callee> found;
  for (auto [id, record] : records) found.push_back(enter(caller, call, id, record));
  return found;
}

const Tracer::Targets& Iteration::traced_targets(Term path) {
  for (const Assumption& assumption : findings_.assumptions)
    if (assumption.path == path) return assumption.targets;
  Tracer::Targets targets{std::in_place};
  trace_root(path, {}, targets);
  return findings_.assumptions.emplace_back(Assumption{path, std::move(targets)}).targets;
}

void Iteration::trace_root(Term root, const std::vector<Capture>& captures, Tracer::Targets& targets) {
  Node node = terms_[root];
  if (node.kind == Kind::choice) {
    trace_root(node.b, captures, targets);
    trace_root(node.c, captures, targets);
  } else if (node.kind == Kind::step && terms_[node.step()].kind == Step::Kind::capture) {
    std::vector<Capture> longer = captures;
    longer.push_back({FunctionId(terms_[node.step()].subject), terms_[node.step()].offset});
    trace_root(node.a, longer, targets);
  } else if (Tracer::Targets more = node.kind == Kind::outer ? tracer_.trace(node.value(), captures) : std::nullopt;
             more && targets) {
    targets->insert(targets->end(), more->begin(), more->end());
  } else {
    targets.reset();
  }
}

uint32_t Iteration::context_for(uint32_t caller, Value call, FunctionId id) {
  auto [entry, is_new] = context_numbers_.try_emplace({caller, call, id}, uint32_t(contexts_.size()));
  if (is_new) contexts_.emplace_back();
  return entry->second;
}

Activation& Iteration::activate(Activation activation) {
  Activation& made = activations_.emplace_back(std::move(activation));
  made.terms.assign(made.function.value_count(), Term::none);
  contexts_[made.context].callee = {&made, false};
  contexts_[made.context].entered_in = walk_;
  return made;
}

Iteration::Callee Iteration::enter(Activation& caller, Value call, FunctionId id, Term record) {
  uint32_t context = context_for(caller.context, call, id);
  if (contexts_[context].entered_in == walk_) return contexts_[context].callee;
  Activation activation{id, module_[id], context, &caller, call, record, caller.depth + 1};
  activation.is_by_value = caller.function[call].op == Op::call_value;
  activation.is_supplied = caller.is_supplied;
  for (Term origin : terms_.members(record)) {
    bool is_traced = terms_.is_invariant(origin) && traced_targets(origin);
    activation.is_supplied |= is_traced;
    activation.is_guessed |=
        !is_traced && (terms_.is_path(origin) || terms_.is(origin, Kind::deep) || origin == Term::anywhere);
  }

  Activation* target = recursion_of(caller, id, activation.is_by_value, activation.is_guessed);
  if (!target) {
    uint32_t weight = activations_.size() < many_activations ? weight_per_function : 0;
    uint32_t allowed = std::max(least_activations, weight / (survey_.summary(id).weight + 1));
    if (activation.depth < deepest_call && ++activation_counts_[id] <= allowed)
      return {&activate(std::move(activation)), false};
    activation.context = context_for(no_context, Value::none, id);
    activation.is_shared = true;
    const Context& shared = contexts_[activation.context];
    target = shared.entered_in == walk_ ? shared.callee.activation : &activate(std::move(activation));
  }
  contexts_[context].callee = {target, true};
  contexts_[context].entered_in = walk_;
  reenter(*target, caller, call, record);
  return {target, true};
}

// The body itself is never one: entered again, it is that of a nested loop.
Activation* Iteration::recursion_of(Activation& caller, FunctionId id, bool is_by_value, bool is_guessed) {
  Activation* nearest = nullptr;
  uint32_t nestings = 0;
  for (Activation* above = &caller; above->depth > 1; above = above->caller) {
    if (above->id == id) {
      if (!nearest) nearest = above;
      if (!is_by_value || is_guessed || ++nestings == most_nestings) return nearest;
    }
    if (above->is_shared) break;
    is_by_value |= above->is_by_value;
  }
  return nullptr;
}

// An input that the recursion hands on unchanged stays as well known as it was.
void Iteration::reenter(Activation& target, Activation& caller, Value call, Term record) {
  must_repeat_ |= !std::exchange(contexts_[target.context].has_reentries, true);
  for (uint32_t slot = 0; slot <= target.function.parameters.size(); ++slot) {
    Type type = slot == record_slot ? Type::ptr : target.function.parameters[slot - 1];
    if (type == Type::f64) continue;
    Term given = slot == record_slot ? record : argument(caller, call, slot - 1);
    Cell& inputs = cell(Holder::input, target.context, slot);
    if (!target.is_shared) {
      Term first = slot == record_slot ? target.record : argument(*target.caller, target.call, slot - 1);
      if (first == given && first != Term::none) continue;
      join(inputs, type == Type::ptr ? first : Term::none, type);
    }
    join(inputs, given, type);
  }
}

// Gives `none` for the counter of a nested loop, and for an integer from C.
Term Iteration::argument(Activation& caller, Value call, uint32_t number) {
  const Instruction& instruction = caller.function[call];
  auto operands = caller.function.operands(call);
  if (instruction.op == Op::parallel_for) {
    if (!caller.caller) return number == 0 ? Term::counter : Term::totals;
    return number == 0 ? Term::none : evaluate(caller, operands[loop_operand::totals]);
  }
  if (instruction.op == Op::call && !module_[instruction.callee()].has_body()) return Term::none;
  return evaluate(caller, operands[number + (instruction.op != Op::call)]);
}

Term Iteration::input(Activation& activation, uint32_t slot, Type type) {
  Term again = Term::nothing;
  if (contexts_[activation.context].has_reentries) again = read(cell(Holder::input, activation.context, slot));
  if (type != Type::ptr && again != Term::nothing) return again == Term::anywhere ? Term::none : again;
  if (activation.is_shared) return type == Type::ptr ? again : Term::none;
  Term first = slot == record_slot ? activation.record : argument(*activation.caller, activation.call, slot - 1);
  return type != Type::ptr || first == Term::none ? first : terms_.unite(first, again);
}

void Iteration::add_returns(Activation& activation, Arms& arms) {
  for (Value ret : survey_.summary(activation.id).returns)
    arms.push_back({evaluate(activation, activation.function.operands(ret)[0]), point_at(activation, ret)});
}

Term Iteration::result(Activation& caller, Value call) {
  const Instruction& instruction = caller.function[call];
  bool is_pointer = instruction.type == Type::ptr;
  if (instruction.op == Op::call && !module_[instruction.callee()].has_body()) {
    // The runtime's functions give new strings and arrays; C's may give anything.
    if (!is_pointer || !module_[instruction.callee()].name.starts_with("c0n_")) return Term::none;
    return terms_.make({.kind = Kind::fresh, .number = Node::pack(index_of(call), caller.context)});
  }
  Arms arms;
  for (auto [activation, is_reentry] : callees(caller, call, false)) {
    if (!is_reentry) {
      add_returns(*activation, arms);
      continue;
    }
    if (!is_pointer) return Term::none;
    if (std::exchange(contexts_[activation->context].result_wanted_in, walk_) != walk_)
      open_results_.push_back(activation);
    arms.push_back({read(cell(Holder::result, activation->context, 0)), {&caller, Guard::none}});
  }
  return merge(caller, call, std::move(arms));
}

}  // namespace c0n::ir::proof
