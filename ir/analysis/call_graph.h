// Which functions a program reaches and how they refer to each other. Taking a function as a value counts as a
// reference, so a function comes after all that it might come to call directly.
#pragma once

#include <span>
#include <vector>

#include "ir/module.h"

namespace c0n::ir {

class CallGraph {
public:
  struct Node {
    uint32_t call_sites = 0;
    bool has_static_record = false;  // a function_value names it
    bool has_closures = false;
    bool code_escapes = false;
    uint32_t component = 0;
    bool recursive = false;

    bool is_value() const { return has_static_record || has_closures; }
  };

  // A call through a value is worth turning into tests for this many functions.
  static constexpr size_t few_targets = 4;

  // Covers what the roots reach. Given an earlier graph, a call_value with few targets there refers to all of them.
  CallGraph(const Module& module, std::span<const FunctionId> roots, const CallGraph* earlier = nullptr);
  bool has_function_values() const { return !values_by_signature_.empty(); }

  const Node& operator[](FunctionId function) const { return nodes_[function]; }
  bool reaches(FunctionId function) const { return visits_[function].number != 0; }
  // Of all the functions reached, in instructions.
  uint64_t size() const { return size_; }
  // The functions that have a body, callees first.
  const std::vector<FunctionId>& bottom_up() const { return order_; }
  // The same, cut into sets that are mutually recursive.
  uint32_t component_count() const { return uint32_t(component_starts_.size() - 1); }
  std::span<const FunctionId> component(uint32_t number) const {
    return {order_.data() + component_starts_[number], order_.data() + component_starts_[number + 1]};
  }
  // With repeats.
  std::span<const FunctionId> references(FunctionId function) const {
    return {references_.data() + visits_[function].first_reference,
            references_.data() + visits_[function].end_reference};
  }
  // The functions that a call_value of that signature may reach.
  std::span<const FunctionId> targets(uint32_t signature) const;

private:
  struct Visit {
    uint32_t number = 0;  // 0 until visited
    uint32_t lowest = 0;
    uint32_t first_reference = 0;
    uint32_t next_reference = 0;
    uint32_t end_reference = 0;
    bool open = false;
  };

  void search_from(FunctionId root);
  void collect_references(const Function& function);
  void note_reference(const Instruction& instruction);
  void close_component(FunctionId head);
  void sort_by_height();

  const Module& module_;
  const CallGraph* earlier_;
  Table<FunctionId, Node> nodes_;
  Table<FunctionId, Visit> visits_;
  uint32_t visit_count_ = 0;
  uint64_t size_ = 0;
  std::vector<FunctionId> references_;
  std::vector<FunctionId> open_;
  std::vector<FunctionId> order_;
  std::vector<uint32_t> component_starts_{0};
  std::vector<FunctionId> values_by_signature_;
};

}  // namespace c0n::ir
