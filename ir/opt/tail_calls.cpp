// Turns a function's last call of itself into a loop, also when an associative op stands between call and return. The
// loop counts its depth, so that runaway recursion still ends in the report of a stack overflow.
// Needs:  valid SSA.
// Leaves: the function's old entry block as the header of the loop.
// Cost:   linear.

#include "ir/edit.h"
#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

// More than any stack would have held.
constexpr int32_t deepest_recursion = 1 << 24;

struct TailCall {
  Value call;
  Value combination;  // of its result with something else, or `none`
};

// What the block's function returns once the block ends, if nothing else happens before.
std::optional<Value> result_after(const Function& function, Block block) {
  Value last = function[block].last;
  if (function[last].op == Op::ret) return function.operands(last).empty() ? Value::none : function.operands(last)[0];
  if (function[last].op != Op::jump) return std::nullopt;
  Block next = function[block].successors[0];
  const Instruction& leaving = function.terminator(next);
  if (leaving.op != Op::ret || (leaving.previous != Value::none && function[leaving.previous].op != Op::phi))
    return std::nullopt;
  Value result = *result_after(function, next);
  return result != Value::none && function[result].block == next ? function.incoming(result, block) : result;
}

std::optional<TailCall> tail_call_in(const Context& context, Block block) {
  const Function& function = context.function;
  auto result = result_after(function, block);
  Value call = function.terminator(block).previous;
  while (result && call != Value::none && has(function[call].op, OpInfo::pure)) call = function[call].previous;
  if (!result || call == Value::none || function[call].op != Op::call || function[call].callee() != context.id)
    return std::nullopt;

  int uses = 0;
  for (Value later = function[call].next; later != function[block].last; later = function[later].next)
    for (Value operand : function.operands(later)) uses += operand == call;
  if (uses == 0 && (*result == call || *result == Value::none)) return TailCall{call, Value::none};
  if (uses != 1 || *result == Value::none) return std::nullopt;
  const Instruction& combination = function[*result];
  bool combines = is_integer(combination.type) && identity_of(combination.op, combination.type) &&
                  (combination.inputs[0] == call || combination.inputs[1] == call);
  return combines ? std::optional(TailCall{call, *result}) : std::nullopt;
}

class LoopMaker {
public:
  LoopMaker(Function& function, std::optional<Op> combine) : function_(function), build_(function), combine_(combine) {
    Value first = function[Block::entry].first;
    while (function[first].op == Op::parameter) first = function[first].next;
    header_ = split_before(function, first);
    build_.speak_for(first);
    build_.jump(header_);
    SmallVector<Value, 8> old_parameters;
    for (Value value : function.instructions(Block::entry))
      if (function[value].op == Op::parameter) old_parameters.push_back(value);
    for (Value old : old_parameters) {
      uint32_t number = function[old].subject;
      Value first_argument = build_.parameter(number);
      Value phi = carried(first_argument);
      function[phi].flags = function[first_argument].flags = function[old].flags;  // what is known holds for every call
      parameters_.push_back({number, phi});
      function.replace(old, phi);
    }
    depth_ = carried(build_.i32(0));
    if (combine) so_far_ = carried(build_.constant(function.result, *identity_of(*combine, function.result)));
  }

  void loop_back(const TailCall& tail) {
    Block block = function_[tail.call].block;
    build_.speak_for(tail.call);
    build_.move_to_end(block);
    if (!function_[block].successors.empty()) function_.remove_edge(block, function_[block].successors[0]);
    function_.remove(function_[block].last);
    for (auto [number, phi] : parameters_) function_.add_operand(phi, function_.operands(tail.call)[number]);
    build_.check(Condition::ult, depth_, build_.i32(deepest_recursion), abi::Failure::stack_overflow);
    function_.add_operand(depth_, build_.binary(Op::add, depth_, 1));
    if (combine_) function_.add_operand(so_far_, tail.combination == Value::none ? so_far_ : tail.combination);
    build_.jump(header_);
    // The combination now takes in the total so far where it took the call's result.
    combine_ ? function_.replace(tail.call, so_far_) : function_.remove(tail.call);
  }

  void combine_results() {
    for (Block block : function_.blocks()) {
      if (!combine_ || function_[block].last == Value::none || function_.terminator(block).op != Op::ret) continue;
      Value ret = function_[block].last;
      build_.move_before(ret);
      Value total = build_.binary(*combine_, so_far_, function_.resolve(function_.operands(ret)[0]));
      function_.operands(ret)[0] = total;
    }
  }

private:
  struct Parameter {
    uint32_t number;
    Value phi;
  };

  Value carried(Value first) { return build_.phi(header_, function_[first].type, {&first, 1}); }

  Function& function_;
  Builder build_;
  std::optional<Op> combine_;
  Block header_;
  SmallVector<Parameter, 8> parameters_;
  Value depth_;
  Value so_far_ = Value::none;
};

}  // namespace

bool loop_tail_calls(Context& context) {
  const CallGraph::Node& node = (*context.program.calls)[context.id];
  if (!node.recursive || node.has_closures) return false;
  Function& function = context.function;
  std::vector<TailCall> tails;
  std::optional<Op> combine;
  for (Block block : context.flow().nested_order()) {
    auto tail = tail_call_in(context, block);
    if (tail && tail->combination != Value::none && !combine) combine = function[tail->combination].op;
    if (tail && (tail->combination == Value::none || function[tail->combination].op == combine)) tails.push_back(*tail);
  }
  if (tails.empty()) return false;
  LoopMaker maker(function, combine);
  for (const TailCall& tail : tails) {
    context.remark(tail.call, "the recursive call became a loop");
    maker.loop_back(tail);
  }
  maker.combine_results();
  return true;
}

}  // namespace c0n::ir
