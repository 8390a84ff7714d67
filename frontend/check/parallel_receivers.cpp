// Follows which receivers may still be waiting for their spawn. A loop's head learns what its last walk brought back to
// it, and the function is walked until no head learns more.
#include "frontend/check/parallel_receivers.h"

#include <algorithm>
#include <map>

namespace c0n::frontend {
namespace {

// For each waiting receiver, a spawn that it may be waiting for.
using Waiting = std::map<VariableId, Span>;

class Walker {
public:
  Walker(Program& program, VariableList receivers) : program_(program), receivers_(program[receivers]) {}

  void run(Node& body) {
    do {
      has_learned_ = false;
      waiting_.clear();
      walk_scoped(body);
    } while (has_learned_ && !has_reported_);
  }

private:
  struct Loop {
    Waiting at_exit;
    Waiting at_step;
    uint32_t syncing_scopes;
  };

  static void join(Waiting& into, const Waiting& from) { into.insert(from.begin(), from.end()); }

  bool declares_receiver(const Node& statement) const {
    const Node& inner = statement.kind == NodeKind::spawn ? program_[statement.first] : statement;
    return inner.kind == NodeKind::declare && std::binary_search(receivers_.begin(), receivers_.end(), inner.variable);
  }

  void touch(const Node& node) {
    if (waiting_.empty()) return;
    if (const auto found = node.kind == NodeKind::variable ? waiting_.find(node.variable) : waiting_.end();
        found != waiting_.end()) {
      program_.error(node.span, "'{}' is used while its spawn may still be running", {program_[node.variable].name})
          .note(found->second, "the spawn is here")
          .hint("write 'sync;' before this, on every path");
      waiting_.erase(found);
      has_reported_ = true;
    }
    for (const NodeId child : {node.first, node.second, node.third})
      for (const Node& part : program_.list(child)) touch(part);
  }

  void sync_at(Node& statement) {
    statement.flags |= Node::syncs;
    waiting_.clear();
  }

  void walk_scoped(Node& statement) {
    walk(statement);
    if (declares_receiver(statement)) sync_at(statement);
  }

  void walk(Node& statement) {
    switch (statement.kind) {
      case NodeKind::block: return walk_block(statement);
      case NodeKind::if_: return walk_if(statement);
      case NodeKind::loop:
      case NodeKind::for_range:
      case NodeKind::for_each: return walk_loop(statement);
      case NodeKind::break_:
      case NodeKind::continue_: return walk_jump(statement);
      case NodeKind::spawn:
        touch(statement);
        if (const VariableId receiver = receiver_of(program_, statement); receiver != VariableId::none)
          waiting_[receiver] = statement.span;
        return;
      case NodeKind::return_:
      case NodeKind::error: touch(statement); [[fallthrough]];
      case NodeKind::sync: return waiting_.clear();
      default: return touch(statement);
    }
  }

  void walk_block(Node& block) {
    const uint32_t outer = syncing_scopes_;
    for (Node& statement : program_.list(block.first)) {
      if (declares_receiver(statement)) syncing_scopes_ = outer + 1;
      walk(statement);
    }
    if (std::exchange(syncing_scopes_, outer) != outer) sync_at(block);
  }

  void walk_if(const Node& statement) {
    touch(program_[statement.first]);
    Waiting other = waiting_;
    walk_scoped(program_[statement.second]);
    std::swap(waiting_, other);
    if (statement.third != NodeId::none) walk_scoped(program_[statement.third]);
    join(waiting_, other);
  }

  void walk_loop(const Node& statement) {
    const Node& head = program_[statement.first];
    touch(head);
    Waiting& brought_back = brought_back_[statement.span.begin];
    join(waiting_, brought_back);
    if (statement.kind == NodeKind::loop) touch(program_[head.first]);
    for (const Node& invariant : program_.list(head.second)) touch(invariant);

    Loop loop{waiting_, {}, syncing_scopes_};
    Loop* outer = std::exchange(loop_, &loop);
    walk_scoped(program_[statement.second]);
    loop_ = outer;
    join(waiting_, loop.at_step);
    if (statement.third != NodeId::none) walk(program_[statement.third]);
    const size_t known = brought_back.size();
    join(brought_back, waiting_);
    has_learned_ |= brought_back.size() != known;
    join(waiting_, loop.at_exit);
  }

  // With no loop, the jump ends an iteration of a parallel one, which syncs anyway.
  void walk_jump(Node& jump) {
    if (loop_ && syncing_scopes_ != loop_->syncing_scopes) sync_at(jump);
    if (loop_) join(jump.kind == NodeKind::break_ ? loop_->at_exit : loop_->at_step, waiting_);
    waiting_.clear();
  }

  Program& program_;
  std::span<const VariableId> receivers_;
  Waiting waiting_;
  std::map<Location, Waiting> brought_back_;
  Loop* loop_ = nullptr;
  uint32_t syncing_scopes_ = 0;  // of the open ones, how many have declared a receiver
  bool has_learned_ = false;
  bool has_reported_ = false;
};

}  // namespace

VariableId receiver_of(const Program& program, const Node& spawn) {
  const Node& statement = program[spawn.first];
  if (statement.kind == NodeKind::declare) return statement.variable;
  const bool assigns = statement.kind == NodeKind::assign && program[statement.first].kind == NodeKind::variable;
  return assigns ? program[statement.first].variable : VariableId::none;
}

void check_receivers(Program& program, VariableList receivers, Node& body) { Walker(program, receivers).run(body); }

}  // namespace c0n::frontend
