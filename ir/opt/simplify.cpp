// Simplifies a function in one walk over the dominator tree: it folds, numbers values, forwards memory, and drops the
// checks and branches that ranges decide. The jobs share the walk because each feeds the others.
// Needs:  valid SSA, in which replacements may still be waiting.
// Leaves: no unreachable block. Unused values and chains of jumps are left for their own passes.
// Cost:   linear, and a little more for each round of jump threading.

#include "ir/analysis/induction.h"
#include "ir/analysis/ranges.h"
#include "ir/edit.h"
#include "ir/fold.h"
#include "ir/opt/known_memory.h"
#include "ir/opt/passes.h"
#include "ir/opt/thread_jumps.h"

namespace c0n::ir {
namespace {

constexpr int most_threading_rounds = 2;

class Simplifier {
public:
  explicit Simplifier(Context& context)
      : context_(context),
        function_(context.function),
        parts_(context.program.parts),
        flow_(context.flow()),
        build_(function_),
        ranges_(function_, flow_),
        memory_(context.module, function_, flow_) {
    numbers_.reset(function_.value_count() / 3);
  }

  std::vector<DecidedEdge> run() {
    clear_unreachable_blocks(function_, flow_.order());
    for (Block block : flow_.dominator_order()) {
      if (is_dead(block)) {
        clear_block(function_, block);
      } else if (function_[block].cold && flow_.loop_depth(block) > 0 &&
                 function_[flow_[flow_.loop_of(block)].header].cold) {
        pass_through(block);
      } else {
        simplify_block(block);
      }
    }
    memory_.finish();
    settle_phis();
    return std::move(decided_);
  }

private:
  bool is_dead(Block block) const {
    for (Block from : function_[block].predecessors)
      if (!flow_.dominates(block, from)) return false;
    return block != Block::entry;
  }

  // A cold loop is the fallback of a versioned one. It was simplified before it was copied.
  void pass_through(Block block) {
    ranges_.enter(block);
    for (Value value : function_.instructions(block)) function_.resolve_operands(value);
    for (Block successor : function_[block].successors) ranges_.feed_phis(block, successor);
  }

  void simplify_block(Block block) {
    remove_trivial_phis(function_, block);
    ranges_.enter(block);
    memory_.enter(block);
    for (Value value = function_[block].first; value != Value::none;) {
      Value previous = function_[value].previous;
      Value next = function_[value].next;
      if (function_[value].op == Op::phi) {
        if (is_integer(function_[value].type) && ranges_[value].is_non_negative())
          function_[value].flags |= Instruction::non_negative;
      } else if (!rewrite(value)) {
        // Rewriting made new instructions, which are visited first.
        next = previous == Value::none ? function_[block].first : function_[previous].next;
      }
      value = next;
    }
    memory_.leave(block);
    for (Block successor : function_[block].successors) look_ahead(block, successor);
  }

  // False if the instruction was not dealt with because others were put in front of it.
  bool rewrite(Value value) {
    function_.resolve_operands(value);
    Op op = function_[value].op;
    if (op == Op::jump) return true;
    if (op == Op::parameter) {
      ranges_.define(value);
      return true;
    }
    if (!may_fold(function_, function_[value])) {
      function_[value].is_variadic() ? visit_variadic(value) : visit(value);
      return true;
    }
    Instruction instruction = function_[value];
    build_.move_before(value);
    Value same = fold(build_, instruction);
    if (same == Value::none && parts_.ranges) same = fold_by_range(instruction);
    bool grew = function_[value].previous != instruction.previous;
    function_[value].inputs = instruction.inputs;
    function_[value].condition = instruction.condition;
    function_[value].flags = instruction.flags;
    if (same != Value::none) {
      function_.replace(value, same);
    } else if (!grew) {
      visit(value);
    }
    return !grew;
  }

  Value fold_by_range(Instruction& instruction) {
    if (!is_integer(instruction.type) || !has(instruction.op, OpInfo::pure | OpInfo::guarded)) return Value::none;
    Value a = instruction.inputs[0];
    Value b = instruction.inputs[1];
    switch (instruction.op) {
      case Op::compare:
        if (auto outcome = ranges_.decide(instruction.condition, a, b)) return build_.i32(*outcome);
        return instruction.condition == Condition::ne && function_.is_constant(b, 0) &&
                       function_[a].type == Type::i32 && ranges_[a].within({0, 1})
                   ? a
                   : Value::none;
      case Op::select:
        if (!ranges_[a].is_single()) return Value::none;
        return instruction.inputs[ranges_[a].low != 0 ? 1 : 2];
      case Op::min:
      case Op::max:
        if (auto less = ranges_.decide(Condition::le, a, b)) return *less == (instruction.op == Op::min) ? a : b;
        return Value::none;
      case Op::bit_and: {
        int64_t mask = function_.constant_bits(b).value_or(0);
        return mask > 0 && (mask & (uint64_t(mask) + 1)) == 0 && ranges_[a].within({0, mask}) ? a : Value::none;
      }
      case Op::length:
        return function_[a].op == Op::string ? build_.i32(int64_t(context_.module.strings[function_[a].text()].size()))
                                             : Value::none;
      case Op::sign_extend_byte: return ranges_[a].within({INT8_MIN, INT8_MAX}) ? a : Value::none;
      case Op::div:
      case Op::rem: return fold_division(instruction);
      default: return Value::none;
    }
  }

  Value fold_division(Instruction& instruction) {
    Value a = instruction.inputs[0];
    Value b = instruction.inputs[1];
    if (!ranges_[a].is_non_negative() || !ranges_[b].is_non_negative()) return Value::none;
    instruction.flags |= Instruction::non_negative;
    uint64_t divisor = uint64_t(function_.constant_bits(b).value_or(0));
    if (!std::has_single_bit(divisor)) return Value::none;
    if (instruction.op == Op::rem) return build_.binary(Op::bit_and, a, int64_t(divisor - 1));
    return build_.binary(Op::shift_right, a, std::countr_zero(divisor));
  }

  std::optional<bool> outcome_of(const Instruction& test) const {
    Value a = test.inputs[0];
    Value b = test.inputs[1];
    return parts_.ranges ? ranges_.decide(test.condition, a, b) : decide(function_, test.condition, a, b);
  }

  // `n - 1 < 2` becomes `n < 3`, so that the base cases of an inlined recursion can decide each other.
  void compare_parameter_itself(Value branch) {
    auto [base, addend] = as_sum(function_, function_[branch].inputs[0]);
    auto limit = function_.constant_bits(function_[branch].inputs[1]);
    if (addend == 0 || !limit || base == Value::none || function_[base].op != Op::parameter ||
        function_[base].type != Type::i32 || is_unsigned(function_[branch].condition))
      return;
    Interval whole = Interval::whole(Type::i32);
    if (!Interval{ranges_[base].low + addend, ranges_[base].high + addend}.within(whole) ||
        !whole.contains(*limit - addend))
      return;
    Value moved = build_.i32(*limit - addend);
    function_[branch].inputs = Builder::inputs(base, moved);
  }

  void visit(Value value) {
    if (function_[value].op == Op::branch && parts_.ranges) compare_parameter_itself(value);
    const Instruction& instruction = function_[value];
    switch (instruction.op) {
      case Op::branch:
        if (auto outcome = outcome_of(instruction))
          keep_only_successor(function_, instruction.block, function_[instruction.block].successors[*outcome ? 0 : 1]);
        return;
      case Op::check:
        // The limit is a length, even where another value has come to stand for it.
        if (instruction.failure == abi::Failure::index) ranges_.assume_non_negative(instruction.inputs[1]);
        if (outcome_of(instruction) == true || counts_finite_recursion(instruction)) return function_.remove(value);
        return ranges_.assume(instruction.condition, instruction.inputs[0], instruction.inputs[1]);
      case Op::check_divide:
        if (divides_safely(instruction) || earlier_equal(value) != Value::none) return function_.remove(value);
        return ranges_.define(value);
      case Op::store: return parts_.memory ? memory_.store(value) : void();
      default: break;
    }

    bool immutable = instruction.op == Op::load && instruction.memory_class() == MemoryClass::immutable;
    Value same = Value::none;
    if (immutable || has(instruction.op, OpInfo::pure | OpInfo::guarded)) {
      same = earlier_equal(value);
    } else if (parts_.memory) {
      same = instruction.op == Op::load ? memory_.load(value) : memory_.other(value);
    }
    if (same != Value::none) return function_.replace(value, same);
    ranges_.define(value);
  }

  void visit_variadic(Value value) {
    if (function_[value].op == Op::call_value) call_directly_if_known(value);
    Value same = parts_.memory ? memory_.other(value) : Value::none;
    if (same != Value::none) function_.replace(value, same);
  }

  void call_directly_if_known(Value call) {
    if (!parts_.direct_calls) return;
    const Instruction& record = function_[function_.operands(call)[0]];
    if (!names_its_code(record.op) || context_.module[record.callee()].signature != function_[call].subject) return;
    context_.remark(call, "the call became direct: ", context_.module[record.callee()].name);
    function_[call].op = Op::call_closure;
    function_[call].subject = record.subject;
    if (record.op != Op::function_value) return;
    function_[call].op = Op::call;
    function_.drop_first_operand(call);
  }

  // A loop made from tail calls counts its depth only to stop one that would never end.
  bool counts_finite_recursion(const Instruction& check) const {
    Block header = function_[check.inputs[0]].block;
    if (check.failure != abi::Failure::stack_overflow || header == Block::none || !flow_.is_header(header))
      return false;
    const Loop& loop = flow_[flow_.loop_of(header)];
    auto counted = as_counted(function_, flow_, loop);
    if (!counted || counted->stay == Condition::ne || flow_.contains(loop, function_[counted->limit].block) ||
        function_[counted->limit].type != Type::i32)
      return false;
    int64_t overshoot = counted->counter.step - (counted->stops_short() ? (counted->rises() ? 1 : -1) : 0);
    Interval limit = ranges_[counted->limit];
    return Interval{limit.low + overshoot, limit.high + overshoot}.within(Interval::whole(Type::i32));
  }

  bool divides_safely(const Instruction& check) const {
    if (!parts_.ranges) return never_fails(function_, check);
    Interval divisor = ranges_[check.inputs[1]];
    bool may_overflow =
        divisor.contains(-1) && ranges_[check.inputs[0]].low == smallest(function_[check.inputs[0]].type);
    return !divisor.contains(0) && !may_overflow;
  }

  // An equal value that dominates this one, which otherwise takes its place in the table.
  Value earlier_equal(Value value) {
    if (!parts_.value_numbering) return Value::none;
    Value& slot = numbers_.slot(function_.instruction_table(), function_[value]);
    if (slot != Value::none && slot != value && flow_.dominates(function_[slot].block, function_[value].block))
      return slot;
    slot = value;
    return Value::none;
  }

  // Uses what holds along one edge, which is no longer known once the walk reaches a block of several predecessors.
  void look_ahead(Block from, Block to) {
    if (function_[to].predecessors.size() == 1) return;
    bool may_thread = parts_.thread_jumps && can_thread(function_, flow_, from, to);
    if (!may_thread && function_.phis(to).empty()) return;
    size_t mark = ranges_.mark();
    ranges_.assume_edge(from, to);
    if (flow_.is_header(to) && parts_.ranges) settle_selects(from, to);
    ranges_.feed_phis(from, to);
    if (may_thread) {
      const Instruction& test = function_.terminator(to);
      Value a = value_on_edge(from, to, test.inputs[0]);
      Value b = value_on_edge(from, to, test.inputs[1]);
      if (a != Value::none && b != Value::none)
        if (auto outcome = ranges_.decide(test.condition, a, b))
          decided_.push_back({from, to, function_[to].successors[*outcome ? 0 : 1]});
    }
    ranges_.forget_since(mark);
  }

  // What a search records when it finds something stays as it was on the way round.
  void settle_selects(Block from, Block to) {
    for (Value phi : function_.phis(to)) {
      const Instruction& choice = function_[function_.resolve(function_.incoming(phi, from))];
      if (choice.op != Op::select || is_vector(choice.type)) continue;
      const Instruction& test = function_[function_.resolve(choice.inputs[0])];
      if (auto outcome = test.op == Op::compare ? outcome_of(test) : std::nullopt)
        function_.incoming(phi, from) = function_.resolve(choice.inputs[*outcome ? 1 : 2]);
    }
  }

  Value value_on_edge(Block from, Block to, Value value) const {
    value = function_.resolve(value);
    if (function_[value].block != to) return value;
    if (function_[value].op != Op::phi) return Value::none;
    // A phi that KnownMemory has yet to complete is its own operand.
    Value incoming = function_.resolve(function_.incoming(value, from));
    return incoming == value ? Value::none : incoming;
  }

  // Operands on back edges were simplified after their phis were.
  void settle_phis() {
    bool removed = false;
    for (Block block : flow_.dominator_order()) removed |= remove_trivial_phis(function_, block);
    if (!removed) return function_.forget_replacements();
    for (const Loop& loop : flow_.loops()) remove_trivial_phis(function_, loop.header);
    function_.apply_replacements();
  }

  Context& context_;
  Function& function_;
  const EnabledParts& parts_;
  const ControlFlow& flow_;
  Builder build_;
  Ranges ranges_;
  KnownMemory memory_;
  ValueTable numbers_;
  std::vector<DecidedEdge> decided_;
};

}  // namespace

bool simplify(Context& context) {
  for (int round = 0;; ++round) {
    std::vector<DecidedEdge> decided = Simplifier(context).run();
    if (round == most_threading_rounds || !thread_jumps(context, decided)) return true;
  }
}

}  // namespace c0n::ir
