// Joins a chain such as `!taken[i] && !blocked[j]` into one branch. Each of its tests goes either way as the data has
// it, and so is mispredicted more often than the whole is. Also joins the two bounds of an index.
// Needs:  simplify_branches. It comes after the passes that remove checks, since it turns those into branches.
// Leaves: blocks to be joined.
// Cost:   linear.

#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/diamond.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// In instructions that may now run for nothing.
constexpr int largest_test = 8;
constexpr int largest_chain = 20;

// Ranges learn nothing else from such a test, so no later load has lost its check to it.
bool tests_flag_element(const Function& function, const Instruction& test) {
  if (test.op != Op::branch) return false;
  const Instruction& load = function[test.inputs[0]];
  return is_equality(test.condition) && load.op == Op::load && load.scale != 0 && load.has_flag(Instruction::byte) &&
         uint64_t(function.constant_bits(test.inputs[1]).value_or(-1)) <= 1;
}

// Makes `i < 0 || i >= length` one unsigned test.
bool join_bounds(Function& function, Block first) {
  const Instruction& sign = function.terminator(first);
  if (sign.op != Op::branch || (sign.condition != Condition::lt && sign.condition != Condition::ge) ||
      !function.is_constant(sign.inputs[1], 0))
    return false;
  const Block outside = function[first].successors[sign.condition == Condition::ge];
  const Block second = second_test(function, first, outside);
  if (second == Block::none) return false;
  Instruction& bound = function[function[second].first];
  if (bound.op != Op::branch || bound.inputs[0] != sign.inputs[0] ||
      (bound.condition != Condition::lt && bound.condition != Condition::ge) ||
      function[second].successors[bound.condition == Condition::lt] != outside)
    return false;
  const Instruction& limit = function[bound.inputs[1]];
  const bool is_natural =
      limit.op == Op::length || (has(limit.op, OpInfo::opener) && limit.has_flag(Instruction::non_negative));
  if (!is_natural) return false;
  bound.condition = bound.condition == Condition::lt ? Condition::ult : Condition::uge;
  keep_only_successor(function, first, second);
  return true;
}

class Joiner {
public:
  explicit Joiner(Function& function) : function_(function), build_(function) {}

  bool join_chain(Block first) {
    if (!tests_flag_element(function_, function_.terminator(first))) return false;
    for (int side : {0, 1}) {
      shared_ = function_[first].successors[side];
      budget_ = largest_chain;
      flags_.clear();
      Block last = first;
      while (can_join(last)) {
        bool goes_on = tests_flag_element(function_, function_.terminator(onwards(last)));
        last = join(last, last == first);
        if (!goes_on) break;
      }
      if (last != first) return true;
    }
    return false;
  }

private:
  Block onwards(Block test) const { return function_[test].successors[function_[test].successors[0] == shared_]; }

  bool can_join(Block test) {
    Block next = second_test(function_, test, shared_);
    if (next == Block::none || function_[next].cold) return false;
    const BlockData& data = function_[next];
    flags_.push_back(function_.terminator(test).inputs[0]);
    int size = 0;
    for (Value value : function_.instructions(next)) {
      const Instruction& instruction = function_[value];
      bool is_plain_load = instruction.op == Op::load && instruction.memory_class() != MemoryClass::runtime;
      bool can_run_ahead = is_plain_load || instruction.op == Op::check || has(instruction.op, OpInfo::pure);
      if (++size > largest_test || --budget_ < 0 || (!can_run_ahead && value != data.last)) return false;
      for (Value operand : function_.operands(value))
        if (flags_.contains(operand)) return false;
    }
    return true;
  }

  // Whether the block's branch goes to the shared block, as 0 or 1.
  Value stops_at(Block test) {
    return build_.binary(Op::bit_xor, condition_of(build_, test), function_[test].successors[0] != shared_);
  }

  // Gives the block that ends in the joined test.
  Block join(Block test, bool is_first) {
    Block next = onwards(test);
    build_.move_before_terminator(test);
    if (is_first) stopped_ = stops_at(test);
    SmallVector<Value, 8> on_stopping;
    for (Value phi : function_.phis(shared_)) on_stopping.push_back(function_.incoming(phi, test));
    keep_only_successor(function_, test, next);

    for (Value value = function_[next].first; value != function_[next].last;) {
      Value following = function_[value].next;
      if (function_[value].op == Op::check) next = fail_unless_stopped(value, on_stopping);
      value = following;
    }
    build_.move_before_terminator(next);
    stopped_ = build_.binary(Op::bit_or, stopped_, stops_at(next));
    Value zero = build_.i32(0);
    Instruction& branch = function_[function_[next].last];
    branch.condition = function_[next].successors[0] == shared_ ? Condition::ne : Condition::eq;
    branch.inputs = Builder::inputs(stopped_, zero);
    return next;
  }

  // Gives the block with what followed the check.
  Block fail_unless_stopped(Value check, std::span<const Value> on_stopping) {
    Instruction instruction = function_[check];
    Block rest = split_before(function_, check);
    Block doubt = function_.add_block();
    Block failure = function_.add_block();
    function_[doubt].cold = true;
    build_.speak_for(check);
    build_.move_to_end(instruction.block);
    build_.branch(instruction.condition, instruction.inputs[0], instruction.inputs[1], rest, doubt);
    build_.move_to_end(doubt);
    build_.branch(stopped_, shared_, failure);
    for (size_t number = 0; Value phi : function_.phis(shared_)) function_.add_operand(phi, on_stopping[number++]);
    function_.remove(check);
    function_.insert(check, failure, Value::none);
    build_.move_to_end(failure);
    build_.unreachable();
    return rest;
  }

  Function& function_;
  Builder build_;
  Block shared_ = Block::none;   // where each test of the chain may go
  Value stopped_ = Value::none;  // whether one of those so far does
  SmallVector<Value, 8> flags_;
  int budget_ = 0;
};

}  // namespace

bool join_tests(Context& context) {
  Function& function = context.function;
  const ControlFlow& flow = context.flow();
  Joiner joiner(function);
  bool changed = false;
  for (Block block : flow.nested_order()) {
    if (!context.is_hot(block) || function[block].cold) continue;
    changed |= join_bounds(function, block);
    Value test = function[block].last;
    if (!joiner.join_chain(block)) continue;
    context.remark(test, "the chain of tests became one branch");
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
