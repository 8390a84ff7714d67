#include "ir/analysis/call_graph.h"

#include <algorithm>

namespace c0n::ir {

CallGraph::CallGraph(const Module& module, std::span<const FunctionId> roots, const CallGraph* earlier)
    : module_(module), earlier_(earlier), nodes_(module.function_count()), visits_(module.function_count()) {
  for (FunctionId root : roots)
    if (visits_[root].number == 0) search_from(root);
  sort_by_height();
  for (FunctionId function : module.functions())
    if (nodes_[function].is_value()) values_by_signature_.push_back(function);
  std::ranges::sort(values_by_signature_, [&](FunctionId a, FunctionId b) {
    return std::pair(module[a].signature, a) < std::pair(module[b].signature, b);
  });
}

std::span<const FunctionId> CallGraph::targets(uint32_t signature) const {
  auto first_above = [&](int64_t bound) {
    return std::partition_point(values_by_signature_.begin(), values_by_signature_.end(),
                                [&](FunctionId function) { return module_[function].signature <= bound; });
  };
  return {first_above(int64_t(signature) - 1), first_above(signature)};
}

// Tarjan's algorithm, with a stack of its own because call chains can be very long.
void CallGraph::search_from(FunctionId root) {
  std::vector<FunctionId> path{root};
  while (!path.empty()) {
    FunctionId function = path.back();
    Visit& visit = visits_[function];
    if (visit.number == 0) {
      visit.number = visit.lowest = ++visit_count_;
      visit.first_reference = visit.next_reference = uint32_t(references_.size());
      collect_references(module_[function]);
      visit.end_reference = uint32_t(references_.size());
      visit.open = true;
      size_ += module_[function].value_count();
      open_.push_back(function);
    }
    if (visit.next_reference == visit.end_reference) {
      if (visit.lowest == visit.number) close_component(function);
      path.pop_back();
    } else if (FunctionId callee = references_[visit.next_reference]; visits_[callee].number == 0) {
      path.push_back(callee);
    } else {
      if (visits_[callee].open) visit.lowest = std::min(visit.lowest, visits_[callee].lowest);
      nodes_[function].recursive |= visits_[callee].open;
      ++visit.next_reference;
    }
  }
}

// Neighbours in this order seldom need each other, so threads that take them in turn seldom wait.
void CallGraph::sort_by_height() {
  std::vector<uint32_t> heights(component_count());
  for (FunctionId function : order_) {
    uint32_t own = nodes_[function].component;
    for (FunctionId callee : references(function))
      if (uint32_t other = nodes_[callee].component; other != own)
        heights[own] = std::max(heights[own], heights[other] + 1);
  }
  std::ranges::stable_sort(
      order_, [&](FunctionId a, FunctionId b) { return heights[nodes_[a].component] < heights[nodes_[b].component]; });
  component_starts_.clear();
  uint32_t previous = UINT32_MAX;
  for (uint32_t position = 0; position < order_.size(); ++position) {
    uint32_t& component = nodes_[order_[position]].component;
    if (std::exchange(previous, component) != component) component_starts_.push_back(position);
    component = uint32_t(component_starts_.size() - 1);
  }
  component_starts_.push_back(uint32_t(order_.size()));
}

void CallGraph::collect_references(const Function& function) {
  bool has_function_constants = false;
  for (Value mention : function.mentions()) {
    const Instruction& instruction = function[mention];
    if (instruction.block != Block::none) note_reference(instruction);
    has_function_constants |= is_floating(instruction.op);
  }
  if (!has_function_constants) return;
  // Those count only if something still uses them.
  for (Block block : function.blocks())
    for (Value value : function.instructions(block))
      for (Value operand : function.operands(value))
        if (function[operand].block == Block::none) note_reference(function[operand]);
}

void CallGraph::note_reference(const Instruction& instruction) {
  if (instruction.op == Op::call_value && earlier_ && earlier_->targets(instruction.subject).size() <= few_targets)
    for (FunctionId target : earlier_->targets(instruction.subject))
      if (module_[target].has_body()) references_.push_back(target);
  if (!(info(instruction.op).fields & OpInfo::callee)) return;
  Node& node = nodes_[instruction.callee()];
  node.call_sites += has(instruction.op, OpInfo::calls);
  node.has_static_record |= instruction.op == Op::function_value;
  node.has_closures |= instruction.op == Op::closure;
  node.code_escapes |= instruction.op == Op::code_address;
  if (module_[instruction.callee()].has_body()) references_.push_back(instruction.callee());
}

void CallGraph::close_component(FunctionId head) {
  for (FunctionId member = FunctionId::none; member != head; open_.pop_back()) {
    member = open_.back();
    visits_[member].open = false;
    nodes_[member].component = component_count();
    order_.push_back(member);
  }
  component_starts_.push_back(uint32_t(order_.size()));
}

}  // namespace c0n::ir
