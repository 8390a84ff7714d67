// Interning, and the terms that stand for pointers.
#include "ir/proof/terms.h"

#include <algorithm>

namespace c0n::ir::proof {

Terms::Terms() : slots_(256, Term::none) {
  nodes_.reserve(128);
  constant(0);
  constant(-1);
  make({.traits = Node::has_counter});
  for (Term term : {Term::nothing, Term::anywhere, Term::failing, Term::totals})
    make({.traits = Node::is_vague, .number = index_of(term)});
}

size_t Terms::slot_of(const Node& node) const {
  uint64_t hash = uint64_t(node.kind);
  for (uint64_t word : {uint64_t(node.number), uint64_t(Node::pack(index_of(node.a), index_of(node.b)))})
    hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15;
  size_t slot = hash >> 32 & (slots_.size() - 1);
  while (slots_[slot] != Term::none && nodes_[slots_[slot]] != node) slot = (slot + 1) & (slots_.size() - 1);
  return slot;
}

Term Terms::make(Node node) {
  ++effort_;
  for (Term operand : {node.a, node.b})
    if (operand != Term::none) node.traits |= nodes_[operand].traits;
  if (node.kind == Kind::variable) node.traits = Node::has_variable;
  if (node.kind >= Kind::fresh && node.kind <= Kind::set) node.traits |= Node::is_vague;
  Term& found = slots_[slot_of(node)];
  if (found != Term::none) return found;
  Term made = found = nodes_.add(node);
  if (2 * nodes_.size() > slots_.size()) {
    slots_.assign(4 * slots_.size(), Term::none);
    for (Term term : nodes_.ids()) slots_[slot_of(nodes_[term])] = term;
  }
  return made;
}

StepId Terms::intern(const Step& step) {
  for (StepId id : steps_.ids())
    if (steps_[id].subject == step.subject && steps_[id].offset == step.offset && steps_[id].kind == step.kind)
      return id;
  return steps_.add(step);
}

IndexId Terms::intern(const Index& index) {
  if (!index.range.is_known()) return IndexId::any;
  for (auto [entry, end] = indices_by_low_.equal_range(index.range.low); entry != end; ++entry)
    if ((*this)[entry->second] == index) return entry->second;
  indices_.push_back(index);
  return indices_by_low_.emplace(index.range.low, IndexId(indices_.size() - 1))->second;
}

Terms::List Terms::items(Term list, Kind kind) const {
  List found;
  for (; nodes_[list].kind == kind; list = nodes_[list].b) found.push_back(nodes_[list].a);
  if (list != Term::nothing) found.push_back(list);
  return found;
}

Term Terms::list_of(List items, Kind kind) {
  std::sort(items.begin(), items.end());
  Term list = items[0];
  for (uint32_t at = 1; at < items.size(); ++at)
    if (items[at] != items[at - 1] || kind == Kind::product) list = make({.kind = kind, .a = items[at], .b = list});
  return list;
}

Term Terms::unite(Term a, Term b) {
  if (a == b || b == Term::nothing) return a;
  if (a == Term::nothing) return b;
  List all = members(a);
  all.append(members(b));
  return list_of(all, Kind::set);
}

Term Terms::step(Term path, StepId step, IndexId index) {
  uint8_t traits = 0;
  if (steps_[step].kind == Step::Kind::element)
    traits = (*this)[index].is_exact ? nodes_[(*this)[index].range.low].traits : uint8_t(Node::is_vague);
  return make({.kind = Kind::step, .traits = traits, .a = path, .number = Node::pack(index_of(step), index_of(index))});
}

bool Terms::is_path(Term origin) const {
  return nodes_[origin].kind >= Kind::outer && nodes_[origin].kind <= Kind::step;
}

Terms::List Terms::prefixes(Term path) const {
  List found{path};
  while (is(found.back(), Kind::step)) found.push_back(nodes_[found.back()].a);
  std::ranges::reverse(found);
  return found;
}

Term Terms::shape(Term path) {
  Node node = nodes_[path];
  return node.kind == Kind::step ? step(shape(node.a), node.step(), IndexId::any) : path;
}

}  // namespace c0n::ir::proof
