// Replaces each object that is only ever loaded from and stored to with one SSA variable per field.
// Needs:  `simplify`, so that no phi hides an object needlessly.
// Leaves: some phis that nothing uses.
// Cost:   linear, plus the dominance frontiers of the blocks that store.

#include <map>

#include "ir/builder.h"
#include "ir/opt/escape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

class Splitter {
public:
  Splitter(Context& context, const Table<Value, Reach>& reach)
      : context_(context), function_(context.function), flow_(context.flow()), reach_(reach) {}

  bool run() {
    if (!find_variables()) return false;
    find_frontiers();
    Table<Block, Variable*> visited(function_.block_count());
    for (auto& [key, variable] : variables_) place_phis(variable, function_[key.first].block, visited);
    for (Block block : flow_.dominator_order()) rename(block);
    for (Value object : objects_) function_.remove(object);
    return true;
  }

private:
  struct Variable {
    Type type = Type::none;
    std::vector<Block> stored_in;
    Value current = Value::none;
  };
  struct Assignment {
    Block block;
    Variable* variable;
    Value before;
  };
  using Key = std::pair<Value, int64_t>;  // an object and an offset

  bool is_split(Value object) const {
    return reach_.contains(object) && reach_[object] == Reach::fields && function_[object].op != Op::closure &&
           small_object_size(function_, object);
  }

  Variable* variable_of(const Instruction& access) {
    if ((access.op != Op::load && access.op != Op::store) || !is_split(access.inputs[0])) return nullptr;
    return &variables_[{access.inputs[0], function_[access.inputs[1]].bits() * access.scale + access.offset}];
  }

  bool find_variables() {
    for (Block block : flow_.dominator_order()) {
      for (Value value : function_.instructions(block)) {
        const Instruction& instruction = function_[value];
        if (is_split(value)) {
          context_.remark(value, "the object lives in registers");
          objects_.push_back(value);
        } else if (Variable* variable = variable_of(instruction)) {
          variable->type = instruction.op == Op::load ? instruction.type : function_[instruction.inputs[2]].type;
          if (instruction.op == Op::store) variable->stored_in.push_back(block);
        }
      }
    }
    return !objects_.empty();
  }

  void find_frontiers() {
    frontiers_.resize(function_.block_count());
    phis_.resize(function_.block_count());
    for (Block block : flow_.dominator_order()) {
      for (Block from : function_[block].predecessors) {
        for (; flow_.is_reachable(from) && from != flow_.immediate_dominator(block);
             from = flow_.immediate_dominator(from)) {
          if (!frontiers_[from].empty() && frontiers_[from].back() == block) break;
          frontiers_[from].push_back(block);
        }
      }
    }
  }

  // Outside the blocks that the allocation dominates, the variable does not exist.
  void place_phis(Variable& variable, Block home, Table<Block, Variable*>& visited) {
    Value zero = function_.constant(variable.type, 0);
    std::vector<Block>& pending = variable.stored_in;
    while (!pending.empty()) {
      Block block = pending.back();
      pending.pop_back();
      for (Block merge : frontiers_[block]) {
        if (merge == home || !flow_.dominates(home, merge) || std::exchange(visited[merge], &variable) == &variable)
          continue;
        Value phi = Builder(function_).phi(merge, variable.type);
        for (uint32_t count = function_[merge].predecessors.size(); count > 0; --count)
          function_.add_operand(phi, zero);
        phis_[merge].push_back({&variable, phi});
        pending.push_back(merge);
      }
    }
    variable.current = zero;
  }

  // A variable is back to zero wherever the walk meets its allocation, since no store to it dominates that.
  void rename(Block block) {
    for (; !trail_.empty() && !flow_.dominates(trail_.back().block, block); trail_.pop_back())
      trail_.back().variable->current = trail_.back().before;
    auto assign = [&](Variable* variable, Value value) {
      trail_.push_back({block, variable, std::exchange(variable->current, value)});
    };
    for (auto [variable, phi] : phis_[block]) assign(variable, phi);
    for (Value value : function_.instructions(block)) {
      Variable* variable = variable_of(function_[value]);
      if (variable && function_[value].op == Op::load) {
        function_.replace(value, variable->current);
      } else if (variable) {
        assign(variable, function_[value].inputs[2]);
        function_.remove(value);
      }
    }
    for (Block successor : function_[block].successors)
      for (auto [variable, phi] : phis_[successor]) function_.incoming(phi, block) = variable->current;
  }

  struct Phi {
    Variable* variable;
    Value value;
  };

  Context& context_;
  Function& function_;
  const ControlFlow& flow_;
  const Table<Value, Reach>& reach_;
  std::vector<Value> objects_;
  std::map<Key, Variable> variables_;
  Table<Block, SmallVector<Block, 2>> frontiers_;
  Table<Block, SmallVector<Phi, 1>> phis_;
  std::vector<Assignment> trail_;
};

}  // namespace

bool split_objects(Context& context) {
  return has_small_objects(context.function) && Splitter(context, find_reach(context)).run();
}

}  // namespace c0n::ir
