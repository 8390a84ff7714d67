// Builds one function's SSA straight from its structured tree.
//
// Each variable has one current value. The checker has listed, for every `if` and loop, the outer variables that it may
// assign, so only those are saved, compared and given phis, and the work is in proportion to the code produced.
// Expressions assign nothing. Unreachable statements are not lowered.
#pragma once

#include <optional>
#include <span>

#include "frontend/lower/foreign.h"
#include "frontend/lower/symbols.h"
#include "ir/builder.h"

namespace c0n::frontend {

class Lowerer {
public:
  using Value = ir::Value;
  using Block = ir::Block;
  using Definitions = Table<VariableId, Value>;

  Lowerer(Program& program, Symbols& symbols, Foreign& foreign, Definitions& definitions, FunctionId id);
  void run();

private:
  using Values = SmallVector<Value, 8>;

  // A block where paths meet, and the values that some variables have on each edge into it.
  struct Join {
    explicit Join(std::span<const VariableId> variables) : variables(variables) {}

    std::span<const VariableId> variables;
    Block block = Block::none;  // made when first needed
    Values incoming;            // by edge, then by variable
  };

  struct Loop {
    Join exit;
    Join next;
  };

  // A cell, an element or a field of one, whose operands have been evaluated.
  struct Access {
    ir::Place place;
    Type root = Type::none;
    const Node* unchecked = nullptr;  // the dereference or index whose check is still due
  };

  const Node& node(NodeId id) const { return program_[id]; }
  Block add_block() { return build_.function().add_block(); }
  void locate(const Node& node) { build_.set_location(node.span.begin); }
  Value read(VariableId variable) {
    return spawn_frame_ == Value::none ? definitions_[variable] : read_in_frame(variable);
  }
  void write(VariableId variable, Value value) {
    if (shows_variables_) show(variable, value);
    if (spawn_frame_ != Value::none) return write_in_frame(variable, value);
    definitions_[variable] = value;
  }

  // lower.cpp
  void bind_inputs(Values& arguments);
  void lower_contracts(Token kind);
  void lower_exit();
  // These tell a debugger of a new value.
  void show(VariableId variable, Value value);
  void show_element(VariableId element);

  // statements.cpp
  Block target(Join& join);
  // Notes the current values for the edges that have been added since the last time.
  void record_edges(Join& join);
  void jump(Join& join);
  void enter(Join& join);
  void enter(Block block);
  void lower_statement(const Node& statement);
  void lower_block(const Node& block);
  void lower_assignment(const Node& assignment);
  void lower_if(const Node& statement);
  void lower_for_in(const Node& loop);
  // With `high`, counts `counter` up to it from the value that it has.
  void lower_loop(const Node& loop, VariableId counter = VariableId::none, Value high = Value::none);
  void lower_return(Value result);
  void lower_contract(const Node& contract);
  ir::Value next_value() const { return ir::Value(build_.function().value_count()); }
  ir::CodeRange code_since(ir::Value first) const { return {symbols_.function(id_), first, next_value()}; }
  void lower_check(const Node& statement, abi::Failure failure);
  void check_condition(const Node& condition, const Node& statement, abi::Failure failure, ir::StringId text);
  void stop();

  // expressions.cpp
  Value value(const Node& expression);
  Value value(NodeId expression) { return value(node(expression)); }
  Value lower_unary(const Node& expression);
  Value lower_binary(const Node& expression);
  Value arithmetic(Token op, Value left, Value right);
  std::pair<Value, Value> compared_values(const Node& comparison);
  void branch(const Node& condition, Block if_true, Block if_false);
  Value lower_logical(const Node& expression);
  Value lower_conditional(const Node& expression);
  Value lower_conversion(const Node& expression);
  Value effective_tag(Value pointer, const Node& test);
  bool is_boxed_in_void_pointer(Type type);
  Value lower_tag(const Node& cast);
  Value lower_untag(const Node& cast);
  Value lower_allocation(const Node& expression);
  Access access(const Node& expression);
  void check(Access& access);
  ir::Place checked_place(Access& access, Type type);
  Value lower_load(const Node& expression);

  // calls.cpp
  Values values(NodeId first);
  Value lower_call(const Node& call);
  Value call(FunctionId callee, std::span<const Value> arguments);
  Value call_external(FunctionId callee, std::span<const Value> arguments, std::span<const Type> extra_types = {});
  Value lower_value_call(const Node& call);
  Value lower_closure(const Node& closure);
  Value lower_builtin(const Node& call);
  Value lower_atomic(ir::Op op, const Node& call, const Values& arguments);

  // spawns.cpp
  std::optional<ir::Place> receiving_slot(VariableId variable);
  Value read_in_frame(VariableId variable);
  void write_in_frame(VariableId variable, Value value);
  void open_spawn_frame();
  void lower_spawn(const Node& spawn);
  void sync();

  // parallel.cpp
  ir::Place slot(Value record, uint32_t number);
  void write_back(const Node& place, Value value);
  void note_parallel_function();
  ir::FunctionId outlined_function(const Node& construct);
  Value allocate_record(uint32_t slots);
  void lower_captured(const Node& block);
  ir::ParallelLoop describe(const Node& construct);
  ir::CodeRange lower_loop_bounds(const Node& loop, Values& operands);
  void open_clause(const Node& clause, Values& operands, uint32_t& total_count);
  ir::Place shared_place(const Node& clause);
  void close_clause(const Node& clause, Value totals, uint32_t& total_count);
  void lower_parallel(const Node& construct);
  // With the loop's counter at `count`.
  void lower_invariants(const Node& loop, Value count);
  void lower_outlined(Value count, Value record);

  Program& program_;
  Types& types_;
  Symbols& symbols_;
  Foreign& foreign_;
  Definitions& definitions_;
  FunctionId id_;
  const Function& function_;
  ir::Builder build_;
  const bool checks_safety_;
  bool shows_variables_ = program_.options.show_variables;
  bool is_reachable_ = true;
  Loop* loop_ = nullptr;
  Span scope_;  // of a variable declared now; empty in the function's outermost block
  // Where returns go if there are @ensures clauses to run.
  bool has_exit_ = false;
  Join exit_;
  Value spawn_frame_ = Value::none;
  Block synced_in_ = Block::none;  // nothing has been spawned since a sync in this block
};

}  // namespace c0n::frontend
