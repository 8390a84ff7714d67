// Guesses that `(a + b) % m` only wraps around, where a and b look like remainders by m themselves. One subtraction
// then does, and a cold block divides if the guess is wrong.
// Needs:  valid SSA. A loop is best vectorized first.
// Leaves: a phi in the place of each such remainder.
// Cost:   linear.

#include <bit>

#include "ir/analysis/induction.h"
#include "ir/edit.h"
#include "ir/effects.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr int deepest_trace = 3;  // through sums, and through phis
constexpr int64_t largest_step = 2;
constexpr size_t most_guesses = 64;  // in one function, since each adds blocks

class Guess {
public:
  // `stored_in` are the classes that the remainder is stored in.
  Guess(const Function& function, const ControlFlow& flow, Value remainder, ClassSet stored_in)
      : function_(function), flow_(flow), modulus_(function[remainder].inputs[1]), stored_in_(stored_in) {
    add_term(function[remainder].inputs[0], true, deepest_trace);
  }

  // Adding the modulus is how a program keeps something near a remainder from being negative.
  bool holds() const { return added_ <= 2 && (adds_modulus_ || (all_are_remainders_ && !subtracts_)); }

private:
  void add_term(Value term, bool is_added, int steps) {
    const Instruction& sum = function_[term];
    auto modulus = function_.constant_bits(modulus_);
    bool is_near_modulus = modulus && sum.op == Op::constant && *modulus > 2 * largest_step &&
                           *modulus - largest_step <= sum.bits() && sum.bits() - largest_step <= *modulus;
    if (is_added && (term == modulus_ || is_near_modulus)) {
      adds_modulus_ = true;
      ++added_;
    } else if (sum.op == Op::constant) {
      subtracts_ |= !is_added || sum.bits() < 0;
      added_ += sum.bits() < -largest_step || sum.bits() > largest_step;
      all_are_remainders_ &= sum.bits() < modulus.value_or(largest_step + 1);
    } else if (steps > 0 && (sum.op == Op::add || sum.op == Op::sub)) {
      add_term(sum.inputs[0], is_added, steps - 1);
      add_term(sum.inputs[1], is_added == (sum.op == Op::add), steps - 1);
    } else {
      added_ += sum.op == Op::mul || sum.op == Op::shift_left ? 2 : is_added;
      subtracts_ |= !is_added;
      all_are_remainders_ &= is_remainder(term, deepest_trace);
    }
  }

  bool is_remainder(Value value, int steps) const {
    const Instruction& made = function_[value];
    if (made.op == Op::rem) return made.inputs[1] == modulus_;
    if (made.op == Op::load) return (class_set(made.memory_class()) & stored_in_) != 0;
    if (made.op == Op::phi && flow_.is_header(made.block)) {
      auto counted = as_counted(function_, flow_, flow_[flow_.loop_of(made.block)]);
      if (counted && counted->counter.phi == value) return counted->limit == modulus_;
    }
    auto operands = function_.operands(value);
    return steps > 0 && (made.op == Op::phi || made.op == Op::select) && operands.size() <= 3 &&
           std::ranges::any_of(operands, [&](Value operand) { return is_remainder(operand, steps - 1); });
  }

  const Function& function_;
  const ControlFlow& flow_;
  Value modulus_;
  ClassSet stored_in_;
  int added_ = 0;  // how many times the modulus the sum may reach
  bool adds_modulus_ = false;
  bool subtracts_ = false;
  bool all_are_remainders_ = true;
};

bool is_remainder_of_sum(const Function& function, const Instruction& instruction) {
  if (instruction.op != Op::rem || instruction.block == Block::none || function[instruction.block].cold) return false;
  Op sum = function[instruction.inputs[0]].op;
  int64_t modulus = function.constant_bits(instruction.inputs[1]).value_or(3);
  return (sum == Op::add || sum == Op::sub) && modulus > 0 && !std::has_single_bit(uint64_t(modulus));
}

void subtract_first(Function& function, Value remainder) {
  function.resolve_operands(remainder);
  Instruction division = function[remainder];
  auto [sum, modulus, unused] = division.inputs;
  Block after = split_before(function, remainder);
  Block dividing = function.add_block();
  function[dividing].cold = true;
  Builder build(function);
  build.speak_for(remainder);
  // Only the division can fail, so its check goes with it.
  if (Value check = division.previous; check != Value::none && function[check].op == Op::check_divide &&
                                       function.resolve(function[check].inputs[1]) == modulus) {
    function.remove(check);
    function.insert(check, dividing, Value::none);
  }

  build.move_to_end(division.block);
  Value reduced = build.binary(Op::sub, sum, modulus);
  Value results[] = {build.select(build.compare(Condition::lt, sum, modulus), sum, reduced), Value::none};
  continue_if(build, Condition::gt, modulus, build.constant(division.type, 0), dividing);
  continue_if(build, Condition::ult, results[0], modulus, dividing);
  build.jump(after);
  build.move_to_end(dividing);
  results[1] = build.emit({.op = Op::rem, .type = division.type, .flags = division.flags, .inputs = division.inputs});
  build.jump(after);
  function.replace(remainder, build.phi(after, division.type, results));
}

}  // namespace

bool guess_wrap_arounds(Context& context) {
  Function& function = context.function;
  auto qualifies = [&](const Instruction& instruction) { return is_remainder_of_sum(function, instruction); };
  if (std::ranges::none_of(function.instruction_table(), qualifies)) return false;

  Table<Value, ClassSet> stored_in(function.value_count());
  for (const Instruction& store : function.instruction_table())
    if (store.op == Op::store && store.block != Block::none)
      stored_in[store.inputs[2]] |= class_set(store.memory_class());
  const ControlFlow& flow = context.flow();
  std::vector<Value> chosen;
  for (Block block : flow.nested_order()) {
    if (!context.is_hot(block)) continue;
    for (Value value : function.instructions(block))
      if (chosen.size() < most_guesses && qualifies(function[value]) &&
          Guess(function, flow, value, stored_in[value]).holds())
        chosen.push_back(value);
  }
  // Last to first, so that splitting a block moves each instruction once.
  for (size_t number = chosen.size(); number-- > 0;) {
    context.remark(chosen[number], "the remainder is first tried as a subtraction");
    subtract_first(function, chosen[number]);
  }
  return !chosen.empty();
}

}  // namespace c0n::ir
