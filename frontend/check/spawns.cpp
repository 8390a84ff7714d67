// Checks `spawn`, and collects the variables that receive its results.
#include <algorithm>

#include "frontend/check/checker.h"
#include "frontend/check/parallel_receivers.h"

namespace c0n::frontend {

void Checker::check_spawn(Node& spawn) {
  Node& statement = node(spawn.first);
  check_statement(statement);
  program_[frame_->function].spawns = true;
  if (const VariableId receiver = receiver_of(program_, spawn); receiver != VariableId::none)
    frame_->receivers.push_back(receiver);
}

Type Checker::report_misplaced_spawn(Node& spawn) {
  error(spawn.span, "'spawn' can only start a statement, or the whole right side of '='")
      .hint("write 'let x = spawn ...;', then 'sync;', and then use 'x'");
  return check(spawn.first);
}

void Checker::finish_spawns(NodeId body) {
  auto& receivers = frame_->receivers;
  if (receivers.empty() || is_too_deep_) return;
  std::sort(receivers.begin(), receivers.end());
  Function& function = program_[frame_->function];
  function.receivers = program_.add_list({receivers.begin(), std::unique(receivers.begin(), receivers.end())});
  check_receivers(program_, function.receivers, node(body));
}

}  // namespace c0n::frontend
