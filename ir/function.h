// A function in SSA form. Instructions and blocks lie in flat tables, in which only `compact` moves them; a block links
// its instructions into a list. There are no use lists: a replaced value forwards to its successor until one sweep
// rewrites all uses.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/effects.h"
#include "ir/instruction.h"
#include "ir/value_table.h"
#include "support/debug_info.h"
#include "support/small_vector.h"
#include "support/table.h"

namespace c0n::ir {

struct BlockData {
  Value first = Value::none;
  Value last = Value::none;
  // No block appears twice in either list.
  SmallVector<Block, 2> predecessors;
  SmallVector<Block, 2> successors;
  // Where this block probably stands among the predecessors of its first successor, and of another.
  std::array<uint32_t, 2> arrivals{};
  bool cold = false;            // rarely runs, and neither does what only it leads to
  bool few_iterations = false;  // heads a loop that only finishes what a wider one left
  // Set with Function::layout. The entry block has frequency 1.
  uint8_t loop_depth = 0;
  bool starts_inner_loop = false;  // the first block of an innermost loop in the layout, so worth aligning
  float frequency = 1;
};

struct InlinedCall {
  FunctionId callee = FunctionId::none;
  Location location = Location::none;  // of the call, in `caller`
  Frame caller = Frame::own;
};

enum class Linkage : uint8_t {
  internal,
  entry,     // C or the runtime calls it, so it keeps the C convention and finds the thread state itself
  external,  // has no body, and `name` is its symbol
};

// What callers know of a function.
struct Declaration {
  std::string name;  // as a stack trace shows it; need not be unique
  Location location = Location::none;
  Type result = Type::none;
  SmallVector<Type, 6> parameters;
  Linkage linkage = Linkage::internal;
  bool variadic = false;  // a C function that takes more than `parameters`
  bool no_return = false;
  bool in_library = false;  // failures are reported at the caller's line
  // Equal numbers for functions that one call_value could reach.
  uint32_t signature = 0;
  // The front end states them for an external function; for the rest they are inferred.
  Effects effects = Effects::anything();
};

class Function : public Declaration {
public:
  class InstructionRange;

  Instruction& operator[](Value value) { return instructions_[value]; }
  const Instruction& operator[](Value value) const { return instructions_[value]; }
  BlockData& operator[](Block block) { return blocks_[block]; }
  const BlockData& operator[](Block block) const { return blocks_[block]; }

  bool has_body() const { return !blocks_.empty(); }
  // Both counts include what has been removed.
  uint32_t value_count() const { return instructions_.size(); }
  uint32_t block_count() const { return blocks_.size(); }
  IdRange<Block> blocks() const { return blocks_.ids(); }
  // Where order does not matter, going down the table is several times quicker than following the blocks' lists. An
  // instruction that has been removed is in no block.
  IdRange<Value> values() const { return instructions_.ids(); }
  // Those of them that call or name a function, which spares the whole program's analyses a sweep on one thread.
  std::span<const Value> mentions() const { return mentions_; }
  const ValueTable::Instructions& instruction_table() const { return instructions_; }
  // The current instruction may be removed, and others inserted before it.
  InstructionRange instructions(Block block) const;
  InstructionRange phis(Block block) const;
  // The first instruction that is no phi or parameter.
  Value first_statement(Block block) const {
    Value value = blocks_[block].first;
    while (has((*this)[value].op, OpInfo::opener)) value = (*this)[value].next;
    return value;
  }
  const Instruction& terminator(Block block) const { return (*this)[blocks_[block].last]; }

  // Making a value invalidates references to instructions and spans of operands.
  Value create(const Instruction& instruction) {
    if (mentions_function(instruction.op)) mentions_.push_back(Value(value_count()));
    return instructions_.add(instruction);
  }
  Value create(Instruction instruction, std::span<const Value> variadic_operands);
  void reserve_values(uint32_t count) { instructions_.reserve(count); }

  std::span<Value> operands(Value value) {
    Instruction& instruction = instructions_[value];
    uint8_t count = info(instruction.op).operand_count;
    if (count != OpInfo::variadic) return {instruction.inputs.data(), count};
    return {operand_pool_.data() + index_of(instruction.inputs[pool_start]), index_of(instruction.inputs[pool_count])};
  }
  std::span<const Value> operands(Value value) const { return const_cast<Function*>(this)->operands(value); }
  // The test must be cheap, and may be put to the value itself as well.
  template <class Test>
  bool any_operand(Value value, Test test) const {
    const Instruction& user = instructions_[value];
    unsigned found = 0;
    if (!user.is_variadic())
      return (unsigned(test(user.input_or(0, value))) | unsigned(test(user.input_or(1, value))) |
              unsigned(test(user.input_or(2, value)))) != 0;
    for (Value operand : operands(value)) found |= unsigned(test(operand));
    return found != 0;
  }
  void add_operand(Value variadic, Value operand);
  void drop_first_operand(Value variadic);
  // The operand of a phi for one predecessor of its block.
  Value& incoming(Value phi, Block from) { return operands(phi)[predecessor_number(from, (*this)[phi].block)]; }
  Value incoming(Value phi, Block from) const { return const_cast<Function*>(this)->incoming(phi, from); }

  // Floating values are interned, so equal ones are the same Value.
  Value intern(const Instruction& floating);
  Value constant(Type type, int64_t bits);
  bool is_constant(Value value) const { return (*this)[value].op == Op::constant; }
  bool is_constant(Value value, int64_t bits) const { return is_constant(value) && (*this)[value].bits() == bits; }
  std::optional<int64_t> constant_bits(Value value) const {
    return is_constant(value) ? std::optional((*this)[value].bits()) : std::nullopt;
  }

  // Links a value that is in no block in front of `before`, or at the end if that is `none`.
  void insert(Value value, Block block, Value before);
  void remove(Value value);
  void move_before(Value value, Value before);
  void replace(Value old, Value successor);
  Value resolve(Value value) const {
    while ((*this)[value].op == Op::replaced) value = (*this)[value].inputs[0];
    return value;
  }
  void resolve_operands(Value value) {
    for (Value& operand : operands(value)) operand = resolve(operand);
  }
  void apply_replacements() {
    if (has_replacements_) resolve_all_operands();
  }
  // For a pass that has itself resolved every operand.
  void forget_replacements() { has_replacements_ = false; }

  // Where `from` stands among the predecessors of `to`, in constant time however many there are.
  uint32_t predecessor_number(Block from, Block to) const {
    const auto& predecessors = blocks_[to].predecessors;
    uint32_t guess = blocks_[from].arrivals[blocks_[from].successors.data()[0] != to];
    return guess < predecessors.size() && predecessors[guess] == from ? guess : predecessors.find(from);
  }

  Block add_block();
  // The caller gives each phi of `to` its new operand.
  void add_edge(Block from, Block to);
  // Drops the phis' operands too, and keeps the order of the other successors.
  void remove_edge(Block from, Block to);
  // Sends an edge elsewhere. The caller gives each phi of `new_to` its new operand.
  void redirect_edge(Block from, Block old_to, Block new_to);
  // Puts a new block, which only jumps, on an edge.
  Block split_edge(Block from, Block to);
  // Gives all outgoing edges to a block that has none.
  void move_successors(Block from, Block to);
  // Changes whenever an edge does, so that analyses know when they are stale.
  uint32_t edge_version() const { return edge_version_; }

  // Drops the rows of what has been removed, which changes every id. No block may be unreachable.
  void compact();
  // Other threads may go on reading the declaration.
  void discard_body();
  // Leaves the instructions to be looked up, but not their blocks or variadic operands.
  void discard_graph();

  Table<Frame, InlinedCall> frames{1};
  // For each index, a position among the successors of the table_jump.
  std::vector<std::vector<uint32_t>> jump_tables;
  // A stack_object with a slot for each variable that a debugger is shown.
  Value variable_area = Value::none;
  std::vector<DebugVariableId> variables;
  // Set by the last pass: the reachable blocks in reverse postorder, with each loop in one piece.
  // By then no edge runs from a block of several successors to one of several predecessors.
  std::vector<Block> layout;

private:
  // What the inputs of a variadic instruction hold.
  enum { pool_start, pool_count, pool_capacity };

  void resolve_all_operands();
  void set_predecessor(Block block, uint32_t number, Block predecessor);
  void add_predecessor(Block block, Block predecessor);
  void drop_predecessor(Block block, Block predecessor);

  Table<Value, Instruction> instructions_;
  Table<Block, BlockData> blocks_;
  std::vector<Value> operand_pool_;
  std::vector<Value> mentions_;
  ValueTable constants_;
  uint32_t edge_version_ = 0;
  bool has_replacements_ = false;
};

class Function::InstructionRange {
public:
  class Iterator {
  public:
    Iterator(const Function& function, Value first, bool only_phis)
        : function_(function), next_(first), only_phis_(only_phis) {
      ++*this;
    }
    Value operator*() const { return current_; }
    void operator++() {
      current_ = next_;
      if (current_ == Value::none) return;
      next_ = function_[current_].next;
      if (only_phis_ && function_[current_].op != Op::phi) current_ = Value::none;
    }
    bool operator==(Value end) const { return current_ == end; }

  private:
    const Function& function_;
    Value current_ = Value::none;
    Value next_;
    bool only_phis_;
  };

  explicit InstructionRange(Iterator first) : first_(first) {}
  Iterator begin() const { return first_; }
  static Value end() { return Value::none; }
  bool empty() const { return first_ == end(); }

private:
  Iterator first_;
};

inline Function::InstructionRange Function::instructions(Block block) const {
  return InstructionRange({*this, blocks_[block].first, false});
}

inline Function::InstructionRange Function::phis(Block block) const {
  return InstructionRange({*this, blocks_[block].first, true});
}

}  // namespace c0n::ir
