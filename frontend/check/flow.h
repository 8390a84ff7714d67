// The variables in scope, which of them are surely assigned, and which ones each branch or loop may assign.
//
// There is one current state. A branch is checked by changing it and rewinding it along a trail, so the cost follows
// the assignments made rather than the number of variables.
#pragma once

#include <vector>

#include "frontend/tree/program.h"

namespace c0n::frontend {

class Flow {
public:
  struct Mark {
    uint32_t scope;
    uint32_t trail;
    uint32_t writes;
    uint32_t covered;
  };

  // What holds on all the paths that lead from one mark to one place.
  struct Meeting {
    bool is_reached = false;
    SmallVector<VariableId, 6> assigned;
  };

  explicit Flow(Program& program) : program_(program) {}

  uint32_t scope_size() const { return scope_.size(); }
  void declare(VariableId variable);
  VariableId undeclare_last();

  bool is_assigned(VariableId id) const { return program_[id].is_assigned || program_[id].position < covered_; }
  void assign(VariableId variable);
  // After a return, break or continue, every variable in scope counts as assigned.
  void cover_scope() { covered_ = scope_size(); }

  Mark mark() const { return {scope_size(), uint32_t(trail_.size()), uint32_t(writes_.size()), covered_}; }
  void add_path(const Mark& start, Meeting& meeting) const;
  void rewind(const Mark& start);
  // From the state at the meeting's mark.
  void continue_from(const Meeting& meeting);
  // The variables older than the mark that have been assigned since, each once.
  VariableList written_since(const Mark& start);
  void end_function();

private:
  void set_assigned(VariableId variable);

  Program& program_;
  std::vector<VariableId> scope_;
  std::vector<VariableId> trail_;
  std::vector<VariableId> writes_;
  uint32_t covered_ = 0;  // so many variables at the bottom of the scope count as assigned
  uint32_t stamp_ = 0;
};

}  // namespace c0n::frontend
