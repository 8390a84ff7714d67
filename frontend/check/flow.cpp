// Definite assignment, by cc0's rules.
#include "frontend/check/flow.h"

#include <algorithm>

namespace c0n::frontend {

void Flow::declare(VariableId variable) {
  program_[variable].position = scope_size();
  scope_.push_back(variable);
}

VariableId Flow::undeclare_last() {
  const VariableId last = scope_.back();
  scope_.pop_back();
  covered_ = std::min(covered_, scope_size());
  return last;
}

void Flow::set_assigned(VariableId variable) {
  if (program_[variable].is_assigned) return;
  program_[variable].is_assigned = true;
  trail_.push_back(variable);
}

void Flow::assign(VariableId variable) {
  set_assigned(variable);
  writes_.push_back(variable);
}

void Flow::add_path(const Mark& start, Meeting& meeting) const {
  if (covered_ >= start.scope) return;
  if (meeting.is_reached) {
    for (uint32_t at = meeting.assigned.size(); at-- > 0;)
      if (!is_assigned(meeting.assigned[at])) meeting.assigned.swap_remove(at);
    return;
  }
  meeting.is_reached = true;
  for (size_t at = start.trail; at < trail_.size(); ++at)
    if (program_[trail_[at]].position < start.scope) meeting.assigned.push_back(trail_[at]);
}

void Flow::rewind(const Mark& start) {
  for (; trail_.size() > start.trail; trail_.pop_back()) program_[trail_.back()].is_assigned = false;
  covered_ = start.covered;
}

void Flow::continue_from(const Meeting& meeting) {
  if (!meeting.is_reached) cover_scope();
  for (const VariableId variable : meeting.assigned) set_assigned(variable);
}

// Compacts the log too, so that each enclosing statement reads no more than it must.
VariableList Flow::written_since(const Mark& start) {
  ++stamp_;
  size_t kept = start.writes;
  for (size_t at = start.writes; at < writes_.size(); ++at) {
    Variable& variable = program_[writes_[at]];
    if (variable.position >= start.scope || variable.stamp == stamp_) continue;
    variable.stamp = stamp_;
    writes_[kept++] = writes_[at];
  }
  writes_.resize(kept);
  return program_.add_list(std::span(writes_).subspan(start.writes));
}

void Flow::end_function() {
  trail_.clear();
  writes_.clear();
}

}  // namespace c0n::frontend
