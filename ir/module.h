// A whole program in SSA form.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "ir/function.h"
#include "ir/parallel/constructs.h"

namespace c0n::ir {

class Module {
public:
  // References to functions stay valid as more are added.
  Function& operator[](FunctionId id) { return functions_[index_of(id)]; }
  const Function& operator[](FunctionId id) const { return functions_[index_of(id)]; }
  uint32_t function_count() const { return uint32_t(functions_.size()); }
  IdRange<FunctionId> functions() const { return IdRange<FunctionId>(function_count()); }

  FunctionId add_function(Declaration declaration) {
    static_cast<Declaration&>(functions_.emplace_back()) = std::move(declaration);
    return FunctionId(functions_.size() - 1);
  }

  StringId add_string(std::string_view text) { return text.empty() ? StringId::empty : strings.add(std::string(text)); }
  MemoryClass add_memory_class() { return MemoryClass(memory_class_count_++); }

  FunctionId main = FunctionId::none;
  Table<StringId, std::string> strings{1};
  // The type that each tag of a void* stands for. Tag 0 means no tag.
  std::vector<StringId> tag_names{StringId::empty};
  std::vector<ParallelLoop> parallel_loops;
  SourceNotes source_notes;
  // The functions that hold a parallel_for or a spawn_frame.
  std::vector<FunctionId> parallel_functions;
  DebugInfo debug_info;
  // Set by the optimiser: the functions to emit, callees before their callers except within a recursion.
  std::vector<FunctionId> emission_order;

private:
  std::deque<Function> functions_;
  uint32_t memory_class_count_ = index_of(MemoryClass::first_free);
};

}  // namespace c0n::ir
