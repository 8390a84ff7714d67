// What an iteration can find in memory: what was there on entry, and what it has stored itself.
//
// Nothing that another iteration stores need be thought of, since reading that is what the proof rules out. Stores are
// remembered by the shape of their path; the entry test makes sure that paths of different shapes do not meet.
#include <algorithm>

#include "ir/proof/iteration.h"

namespace c0n::ir::proof {
namespace {

// Past these, paths count as unbounded.
constexpr uint32_t longest_path = 24;
constexpr uint32_t most_paths = 128;

constexpr size_t most_stores_searched = 32;

}  // namespace

Term Iteration::load(Activation& activation, Value value) {
  const Instruction& load = activation.function[value];
  if (activation.function[load.inputs[0]].op == Op::own_record) return load_capture(activation, load);
  if (load.memory_class() == MemoryClass::immutable) return Term::none;
  bool is_element = load.scale != 0;
  Term objects = evaluate(activation, load.inputs[0]);
  StepId step = terms_.intern(Step{is_element ? Step::Kind::element : Step::Kind::field, load.type,
                                   load.has_flag(Instruction::byte), load.subject, load.offset, load.scale});
  // No iteration changes a place that all of them may read.
  if (load.type != Type::ptr) {
    if (Node set = terms_[objects]; set.kind == Kind::set && set.b == Term::zero) objects = set.a;
    bool is_fixed = terms_.is_invariant(objects) && terms_.is_path(objects) && !terms_.is(objects, Kind::total) &&
                    terms_.is_invariant(evaluate(activation, load.inputs[1]));
    return is_fixed ? terms_.step(objects, step, is_element ? index_at(activation, value) : IndexId::any) : Term::none;
  }

  Term all = Term::nothing;
  for (Term object : terms_.members(objects)) {
    Term found = Term::nothing;
    if (object == Term::totals) {
      found = reduced_array(capture_number(load.offset));
    } else if (terms_.is(object, Kind::fresh)) {
      found = terms_.unite(Term::zero, read(cell(Holder::memory, index_of(object), load.subject)));
    } else if (terms_.is_path(object)) {
      found = follow(object, step, is_element ? index_at(activation, value) : IndexId::any);
      if (!terms_.is_invariant(found) && (class_set(load.memory_class()) & of_interest_.reads) != 0) {
        Term stored = read(cell(Holder::memory, index_of(terms_.shape(object)), load.subject));
        found = is_overwritten(activation, value, object) ? stored : terms_.unite(found, stored);
      }
    } else if (object != Term::zero) {
      found = follow(object, step, IndexId::any);
    }
    all = terms_.unite(all, found);
  }
  return all;
}

Term Iteration::load_capture(Activation& activation, const Instruction& load) {
  Term all = Term::nothing;
  uint32_t number = capture_number(load.offset);
  for (Term record : terms_.members(evaluate(activation, load.inputs[0]))) {
    Term found;
    if (terms_.is(record, Kind::closure))
      found = captured_by(record, number);
    else if (terms_.is(record, Kind::kept))
      found = read(cell(Holder::memory, index_of(record), number));
    else
      found = follow(record,
                     terms_.intern(Step{Step::Kind::capture, load.type, false, index_of(activation.id), load.offset}),
                     IndexId::any);
    if (load.type != Type::ptr && (terms_.has(found, Node::is_vague) || (all != Term::nothing && all != found)))
      return Term::none;
    if (load.type != Type::ptr && terms_.is_path(record) && !terms_.is_invariant(record)) return Term::none;
    all = terms_.unite(all, found);
  }
  return load.type != Type::ptr && all == Term::nothing ? Term::none : all;
}

// Each variable that the body captures is a name of its own, even if two hold the same value.
Term Iteration::captured_by(Term closure, uint32_t number) {
  Activation& maker = *contexts_[terms_[closure].label()].callee.activation;
  Value value = maker.function.operands(terms_[closure].value())[number];
  Term term = evaluate(maker, value);
  bool is_body = !maker.caller && terms_[closure].value() == construct_.operands[loop_operand::body];
  if (!is_body || maker.function[value].type != Type::ptr || !terms_.is(term, Kind::outer)) return term;
  return terms_.make({.kind = Kind::outer, .number = Node::pack(index_of(value), number)});
}

Term Iteration::reduced_array(uint32_t number) {
  Value array = reduced_value(construct_.owner, construct_.value, number);
  return terms_.make({.kind = Kind::total, .number = Node::pack(index_of(array), number)});
}

// Whether the function has surely stored to the same place before.
bool Iteration::is_overwritten(Activation& activation, Value value, Term object) {
  const Function& function = activation.function;
  const Instruction& load = function[value];
  const std::vector<Value>& stores = survey_.summary(activation.id).pointer_stores;
  size_t end = std::lower_bound(stores.begin(), stores.end(), value) - stores.begin();
  for (size_t at = end - std::min(end, most_stores_searched); at < end && activation.caller; ++at) {
    const Instruction& store = function[stores[at]];
    if (store.subject != load.subject || !survey_.guards(activation.id).flow().dominates(store.block, load.block))
      continue;
    bool is_same_object = store.inputs[0] == load.inputs[0] ||
                          (!terms_.has(object, Node::is_vague) && evaluate(activation, store.inputs[0]) == object);
    if (is_same_object && evaluate(activation, store.inputs[1]) == evaluate(activation, load.inputs[1])) return true;
  }
  return false;
}

void Iteration::store_pointer(Activation& activation, const Instruction& store, Term objects) {
  Term stored = evaluate(activation, store.inputs[2]);
  for (Term object : terms_.members(objects))
    if (terms_.is(object, Kind::fresh) || terms_.is_path(object))
      join(cell(Holder::memory, index_of(terms_.shape(object)), store.subject), stored, Type::ptr);
}

Term Iteration::untag(Activation& activation, Value value) {
  const Function& function = activation.function;
  // A cast follows the check of its tag.
  uint32_t tag = 0;
  if (Value check = function[value].previous; check != Value::none && function[check].failure == abi::Failure::tag)
    tag = function[function[check].inputs[1]].bits();
  Term all = Term::nothing;
  for (Term origin : terms_.members(evaluate(activation, function[value].inputs[0]))) {
    Node node = terms_[origin];
    if (node.kind == Kind::tagged) {
      if (tag == 0 || tag == node.number || node.a == Term::zero) all = terms_.unite(all, node.a);
    } else {
      StepId cast = terms_.intern(Step{.kind = Step::Kind::cast, .subject = tag});
      all = terms_.unite(all, origin == Term::zero ? origin : follow(origin, cast, IndexId::any));
    }
  }
  return all;
}

Term Iteration::follow(Term origin, StepId step, IndexId index) {
  Node node = terms_[origin];
  if (!terms_.is_path(origin) && node.kind != Kind::deep) return Term::anywhere;
  // The entry test could not safely go on from an object whose type it cannot check.
  if (node.kind == Kind::step || node.kind == Kind::deep)
    if (terms_[node.step()].kind == Step::Kind::cast && terms_[node.step()].subject == 0) return Term::anywhere;
  if (terms_[step].type != Type::ptr)
    return node.kind == Kind::deep ? Term::anywhere : terms_.step(origin, step, index);
  if (node.kind == Kind::deep) {
    findings_.labyrinth.turns.emplace(node.step(), step);
    return terms_.make({.kind = Kind::deep, .number = index_of(step)});
  }
  Term path = terms_.step(origin, step, index);
  return terms_.prefixes(path).size() > longest_path ? deepen(path) : path;
}

Term Iteration::deepen(Term path) {
  findings_.labyrinth.entries.insert(path);
  return terms_.make({.kind = Kind::deep, .number = index_of(terms_[path].step())});
}

Term Iteration::thinned(Term origins) {
  if (!terms_.is(origins, Kind::set)) return origins;
  Terms::List members = terms_.members(origins);
  auto is_long = [&](Term origin) { return terms_.is(origin, Kind::step); };
  if (std::ranges::count_if(members, is_long) <= most_paths) return origins;
  Term all = Term::nothing;
  for (Term origin : members) all = terms_.unite(all, is_long(origin) ? deepen(origin) : origin);
  return all;
}

// An origin as a cell holds it. A path that extends an earlier one has been round a circle, and could go on for ever.
// A closure may be called when its integers have long been left behind, so it keeps none that are variable.
Term Iteration::lasting(Term origin, const Terms::List& earlier) {
  Node node = terms_[origin];
  if (node.kind == Kind::tagged) {
    node.a = lasting(node.a, earlier);
    node.traits = 0;
    return terms_.make(node);
  }
  for (Node prefix = node; prefix.kind == Kind::step; prefix = terms_[prefix.a])
    if (earlier.contains(prefix.a) && !earlier.contains(origin)) return deepen(origin);
  if (node.kind != Kind::closure) return origin;
  node.kind = Kind::kept;
  Term kept = terms_.make(node);
  if (!kept_closures_.insert(kept).second) return kept;
  const Function& maker = contexts_[node.label()].callee.activation->function;
  for (uint32_t number = 0; Value capture : maker.operands(node.value())) {
    join(cell(Holder::memory, index_of(kept), number), captured_by(origin, number), maker[capture].type);
    ++number;
  }
  return kept;
}

Iteration::Cell& Iteration::cell(Holder holder, uint32_t owner, uint32_t slot) {
  return cells_[uint64_t(holder) << 62 | uint64_t(owner) << 31 | slot];
}

Term Iteration::read(Cell& cell) {
  cell.read_in = walk_;
  return cell.content;
}

// A cell of integers holds `anywhere` unless they are all one term without variables.
void Iteration::join(Cell& cell, Term added, Type type) {
  Term joined = Term::anywhere;
  if (type == Type::ptr) {
    Terms::List earlier = terms_.members(cell.content);
    for (Term& origin : earlier)
      if (terms_.is(origin, Kind::tagged)) origin = terms_[origin].a;
    joined = Term::nothing;
    for (Term origin : terms_.members(added == Term::none ? Term::anywhere : added))
      joined = terms_.unite(joined, lasting(origin, earlier));
    joined = terms_.unite(joined, cell.content);
  } else if (added != Term::none && !terms_.has(added, Node::has_variable)) {
    if (cell.content == Term::nothing || cell.content == added) joined = added;
  }
  must_repeat_ |= joined != cell.content && cell.read_in == walk_;
  cell.content = joined;
}

}  // namespace c0n::ir::proof
