// What the proof asks about the program's functions, worked out when first asked and shared by all loops.
//
// A survey that leaves out the code of contracts answers alike with and without -d.
#pragma once

#include <memory>
#include <unordered_map>

#include "ir/analysis/control_flow.h"
#include "ir/module.h"

namespace c0n::ir::proof {

struct Site {
  FunctionId function = FunctionId::none;
  Value value = Value::none;
};

// A parallel loop, and where it stands.
struct Construct : Site {
  Construct(const Module& module, Site site);

  const Function& owner;
  const ParallelLoop& loop;
  SmallVector<Value, loop_operand::count> operands;
  FunctionId body;
  SmallVector<Value, 8> captures;
};

// What a reduction's variable holds when the loop starts.
Value reduced_value(const Function& owner, Value construct, uint32_t number);

// One way out of a branch.
enum class Guard : uint32_t { none = UINT32_MAX };

// The guards of a function form a tree: each is taken on every way to those below it.
class Guards {
public:
  explicit Guards(const Function& function);

  const ControlFlow& flow() const { return flow_; }
  Guard of(Block block) const { return of_block_[block]; }
  Guard of_edge(Block from, Block to) const;
  Guard above(Guard guard) const { return of(block(guard)); }
  static Block block(Guard guard) { return Block(index_of(guard) / 2); }
  static bool is_true_side(Guard guard) { return index_of(guard) % 2 == 0; }

private:
  const Function& function_;
  ControlFlow flow_;
  Table<Block, Guard> of_block_;
};

struct Summary {
  Effects effects;      // with all that it calls
  uint32_t weight = 0;  // its own accesses and calls
  std::vector<Value> returns;
  std::vector<Value> pointer_stores;
};

class Survey {
public:
  Survey(const Module& module, bool with_contracts);

  const Module& module() const { return module_; }
  bool skips(FunctionId function, Value value) const { return !contracts_.empty() && is_in_contract(function, value); }
  const Summary& summary(FunctionId function);
  const Guards& guards(FunctionId function);

  // These speak of what `main` and the user's loops reach.
  bool reaches(FunctionId function) { return uses().is_reached[function]; }
  const std::vector<Site>& calls(FunctionId function) { return uses().calls[function]; }
  const std::vector<Site>& closures(FunctionId function) { return uses().closures[function]; }
  const std::vector<Site>& value_calls(uint32_t signature) { return uses().value_calls[signature]; }
  const std::vector<FunctionId>& values(uint32_t signature) { return uses().values[signature]; }
  bool is_value(FunctionId function) { return uses().is_value[function]; }

private:
  struct Uses {
    Table<FunctionId, bool> is_reached;
    Table<FunctionId, bool> is_value;
    std::unordered_map<FunctionId, std::vector<Site>> calls;
    std::unordered_map<FunctionId, std::vector<Site>> closures;
    std::unordered_map<uint32_t, std::vector<Site>> value_calls;
    std::unordered_map<uint32_t, std::vector<FunctionId>> values;
  };

  bool is_in_contract(FunctionId function, Value value) const;
  Effects effects_of(const Function& function, Value value);
  Uses& uses();
  void reach(FunctionId function, std::vector<FunctionId>& pending);
  void note_use(const Instruction& instruction, Site site, std::vector<FunctionId>& pending);

  const Module& module_;
  std::vector<CodeRange> contracts_;  // sorted
  std::unordered_map<FunctionId, Summary> summaries_;
  std::unordered_map<FunctionId, Guards> guards_;
  std::unique_ptr<Uses> uses_;
  uint32_t depth_ = 0;
};

}  // namespace c0n::ir::proof
