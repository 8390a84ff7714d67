// What the language's types and operators are in the IR. Constants are computed with the IR's arithmetic too.
#pragma once

#include "frontend/tree/ids.h"
#include "frontend/tree/token.h"
#include "ir/instruction.h"

namespace c0n::frontend {

constexpr ir::Type ir_type(Type type) {
  switch (type) {
    case Type::void_: return ir::Type::none;
    case Type::bool_:
    case Type::char_:
    case Type::int_: return ir::Type::i32;
    case Type::long_: return ir::Type::i64;
    case Type::double_: return ir::Type::f64;
    default: return ir::Type::ptr;
  }
}

constexpr ir::Op ir_op(Token op) {
  switch (op) {
    case Token::plus: return ir::Op::add;
    case Token::minus: return ir::Op::sub;
    case Token::star: return ir::Op::mul;
    case Token::slash: return ir::Op::div;
    case Token::percent: return ir::Op::rem;
    case Token::ampersand: return ir::Op::bit_and;
    case Token::caret: return ir::Op::bit_xor;
    case Token::bar: return ir::Op::bit_or;
    case Token::less: return ir::Op::min;
    case Token::greater: return ir::Op::max;
    case Token::shift_left: return ir::Op::shift_left;
    default: return ir::Op::shift_right;
  }
}

constexpr ir::Condition ir_condition(Token op) {
  switch (op) {
    case Token::equal: return ir::Condition::eq;
    case Token::not_equal: return ir::Condition::ne;
    case Token::less: return ir::Condition::lt;
    case Token::less_equal: return ir::Condition::le;
    case Token::greater: return ir::Condition::gt;
    default: return ir::Condition::ge;
  }
}

// Between two different kinds of number.
constexpr ir::Op ir_conversion(ir::Type from, ir::Type to) {
  if (from == ir::Type::f64) return ir::Op::to_integer;
  if (to == ir::Type::f64) return ir::Op::to_double;
  return to == ir::Type::i64 ? ir::Op::sign_extend : ir::Op::truncate;
}

}  // namespace c0n::frontend
