// Every value is 64 bits here: a number's own, or a string's index among the literals.
#include "frontend/check/constants.h"

#include "frontend/tree/operators.h"
#include "ir/evaluate.h"

namespace c0n::frontend {
namespace {

using Bits = std::optional<int64_t>;

class Folder {
public:
  explicit Folder(Program& program) : program_(program) {}

  Bits fold(const Node& node) {
    if (node.type == Type::error) return {};
    switch (node.kind) {
      case NodeKind::integer: return node.number;
      case NodeKind::wide: return program_.wide(node);
      case NodeKind::string: return node.literal;
      case NodeKind::unary:
      case NodeKind::binary:
      case NodeKind::logical:
      case NodeKind::conditional:
      case NodeKind::convert: break;
      default: program_.error(node.span, "this is not known at compile time, so a constant cannot use it"); return {};
    }
    const Bits first = fold(program_[node.first]);
    if (!first) return {};
    if (node.kind == NodeKind::conditional) return fold(program_[*first ? node.second : node.third]);
    if (node.kind == NodeKind::logical)
      return (*first != 0) == (node.op == Token::or_or) ? first : fold(program_[node.second]);
    if (node.kind != NodeKind::binary) return defined(node, unary(node, *first));
    const Bits second = fold(program_[node.second]);
    return second ? defined(node, binary(node, *first, *second)) : second;
  }

private:
  ir::Type operand_type(const Node& node) const { return ir_type(program_[node.first].type); }

  Bits defined(const Node& node, Bits result) {
    if (!result) program_.error(node.span, "this has no value: the division or shift would fail, or gives no number");
    return result;
  }

  Bits unary(const Node& node, int64_t operand) const {
    const ir::Type from = operand_type(node);
    const ir::Type to = ir_type(node.type);
    if (node.kind == NodeKind::convert)
      return from == to ? operand : ir::evaluate_unary(ir_conversion(from, to), from, to, operand);
    if (node.op == Token::bang) return operand ^ 1;
    if (node.op == Token::tilde) return ~operand;
    return to == ir::Type::f64 ? ir::evaluate_unary(ir::Op::negate, to, to, operand)
                               : ir::evaluate_binary(ir::Op::sub, to, 0, operand);
  }

  Bits binary(const Node& node, int64_t left, int64_t right) const {
    const ir::Type type = operand_type(node);
    if (is_comparison(node.op)) return ir::evaluate_comparison(ir_condition(node.op), type, left, right);
    if (is_shift(node.op) && (right < 0 || right >= ir::bits_of(type))) return {};
    return ir::evaluate_binary(ir_op(node.op), type, left, right);
  }

  Program& program_;
};

}  // namespace

bool fold_constant(Program& program, Node& expression) {
  const Bits bits = Folder(program).fold(expression);
  if (!bits) return false;
  expression.first = expression.second = expression.third = NodeId::none;
  if (ir_type(expression.type) == ir::Type::i32) {
    expression.kind = NodeKind::integer;
    expression.number = int32_t(*bits);
  } else {
    expression.kind = expression.type == Type::string ? NodeKind::string : NodeKind::wide;
    expression.literal = expression.type == Type::string ? uint32_t(*bits) : program.add_wide(*bits);
  }
  return true;
}

}  // namespace c0n::frontend
