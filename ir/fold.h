// Local rewriting: constant folding, identities and canonical forms, looking only at an instruction and its operands.
//
// In canonical form a constant is the second operand, and subtracting a constant is adding its negation.
#pragma once

#include <optional>

#include "ir/builder.h"

namespace c0n::ir {

// Gives a value that equals the instruction, or else `none` after rewriting the instruction to canonical form.
// It may emit helper instructions where the builder stands. Ask `may_fold` first.
Value fold(Builder& builder, Instruction& instruction);

// The outcome of a comparison, if its operands alone settle it.
std::optional<bool> decide(const Function& function, Condition condition, Value a, Value b);

// Whether the instruction is a check that its operands alone show to pass.
bool never_fails(const Function& function, const Instruction& instruction);

// Whether the instruction may run where it would not have: it is pure, or divides by a harmless constant.
bool can_speculate(const Function& function, const Instruction& instruction);

// Whether the value is 0 or 1 by the way it is made.
bool is_boolean(const Function& function, Value value);

// Whether the value is a pointer that is not NULL by the way it is made.
bool is_object(const Function& function, Value value);

// A value as `base + addend` in wrapping arithmetic. A constant has no base.
struct Sum {
  Value base;
  int64_t addend;
};
inline Sum as_sum(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  if (instruction.op == Op::constant) return {Value::none, instruction.bits()};
  if (instruction.op != Op::add || !is_integer(instruction.type)) return {value, 0};
  auto addend = function.constant_bits(function.resolve(instruction.inputs[1]));
  return addend ? Sum{function.resolve(instruction.inputs[0]), *addend} : Sum{value, 0};
}

// Whether the op gives a function value whose callee is the function that runs when it is called.
constexpr bool names_its_code(Op op) { return op == Op::closure || op == Op::function_value || op == Op::pin; }

// Where this is false, `fold` has no rule to try. A check that reports its operands keeps them.
inline bool may_fold(const Function& function, const Instruction& instruction) {
  Op op = instruction.op;
  if (op == Op::load) return names_its_code(function[instruction.inputs[0]].op);
  if (op == Op::check) return instruction.failure >= abi::Failure::assertion;
  return (has(op, OpInfo::pure | OpInfo::guarded) && !instruction.is_variadic()) || op == Op::branch;
}

constexpr bool is_shift(Op op) { return op >= Op::shift_left && op <= Op::rotate_left; }

}  // namespace c0n::ir
