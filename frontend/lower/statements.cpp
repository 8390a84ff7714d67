// Lowers statements, and merges the variables' values where paths meet.
#include <algorithm>

#include "frontend/lower/lowerer.h"
#include "frontend/tree/operators.h"

namespace c0n::frontend {
namespace {

using ir::Block;
using ir::Value;

constexpr size_t longest_quotation = 400;

abi::Failure failure_of(Token clause) {
  switch (clause) {
    case Token::requires_: return abi::Failure::requires_clause;
    case Token::ensures: return abi::Failure::ensures_clause;
    case Token::loop_invariant: return abi::Failure::loop_invariant;
    default: return abi::Failure::assert_clause;
  }
}

// A condition's text on one line.
std::string quotation(std::string_view text) {
  std::string line;
  while (!text.empty() && line.size() <= longest_quotation) {
    const std::string_view first = text.substr(0, text.find('\n'));
    line += first.substr(0, first.find_last_not_of(" \t\r") + 1);
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n@", first.size()), text.size()));
    if (!text.empty()) line += ' ';
  }
  if (line.size() <= longest_quotation) return line;
  size_t end = longest_quotation;
  while (end > 0 && (line[end] & 0xC0) == 0x80) --end;
  return line.substr(0, end) + "...";
}

// In cc0 these assignments check `A[i]` or `p->f` before they evaluate their right side, and the rest after.
bool checks_place_first(Token op) {
  return op == Token::assign || op == Token::slash || op == Token::percent || is_shift(op);
}

}  // namespace

Block Lowerer::target(Join& join) {
  if (join.block == Block::none) join.block = add_block();
  return join.block;
}

void Lowerer::record_edges(Join& join) {
  const size_t wanted = build_.function()[join.block].predecessors.size() * join.variables.size();
  while (join.incoming.size() < wanted)
    for (const VariableId variable : join.variables) join.incoming.push_back(definitions_[variable]);
}

void Lowerer::jump(Join& join) {
  if (!is_reachable_) return;
  build_.jump(target(join));
  record_edges(join);
  is_reachable_ = false;
}

void Lowerer::enter(Block block) {
  build_.move_to_end(block);
  is_reachable_ = true;
}

// The current path, if there is one, leads there too.
void Lowerer::enter(Join& join) {
  if (join.block == Block::none) return;
  jump(join);
  enter(join.block);
  Values operands;
  for (uint32_t column = 0; column < join.variables.size(); ++column) {
    operands.clear();
    for (uint32_t at = column; at < join.incoming.size(); at += join.variables.size())
      operands.push_back(join.incoming[at]);
    Value& merged = definitions_[join.variables[column]];
    if (operands.contains(Value::none))
      merged = Value::none;  // not surely assigned, so never read
    else if (std::ranges::count(operands, operands[0]) == operands.size())
      merged = operands[0];
    else
      merged = build_.phi(join.block, build_.type_of(operands[0]), operands);
  }
}

void Lowerer::stop() {
  build_.unreachable();
  is_reachable_ = false;
}

void Lowerer::lower_statement(const Node& statement) {
  locate(statement);
  switch (statement.kind) {
    case NodeKind::block: return lower_block(statement);
    case NodeKind::declare:
      return write(statement.variable, statement.first == NodeId::none ? Value::none : value(statement.first));
    case NodeKind::assign: return lower_assignment(statement);
    case NodeKind::if_: return lower_if(statement);
    case NodeKind::loop: return lower_loop(statement);
    case NodeKind::for_range:
    case NodeKind::for_each: return lower_for_in(statement);
    case NodeKind::return_: return lower_return(statement.first == NodeId::none ? Value::none : value(statement.first));
    case NodeKind::break_:
    case NodeKind::continue_:
      if (statement.has(Node::syncs)) sync();
      return jump(statement.kind == NodeKind::break_ ? loop_->exit : loop_->next);
    case NodeKind::captured: return lower_captured(statement);
    case NodeKind::parallel_for:
    case NodeKind::region: return lower_parallel(statement);
    case NodeKind::spawn:
      lower_spawn(statement);
      if (statement.has(Node::syncs)) sync();
      return;
    case NodeKind::sync: return sync();
    case NodeKind::contract: return lower_contract(statement);
    case NodeKind::assertion: return lower_check(statement, abi::Failure::assertion);
    case NodeKind::error: {
      const Value message = value(statement.first);
      locate(statement);
      foreign_.call_runtime(build_, RuntimeFunction::error, message);
      return stop();
    }
    default:
      value(statement);
      if (statement.kind == NodeKind::call && program_[statement.function].effect == ExternEffect::no_return) stop();
  }
}

void Lowerer::lower_block(const Node& block) {
  const Span outer = scope_;
  if (&block != &node(function_.body)) scope_ = block.span;
  for (const Node& inner : program_.list(block.first))
    if (is_reachable_) lower_statement(inner);
  if (block.has(Node::syncs)) sync();
  scope_ = outer;
}

void Lowerer::lower_assignment(const Node& assignment) {
  const Node& place = node(assignment.first);
  const bool is_plain = assignment.op == Token::assign;
  if (place.kind == NodeKind::variable) {
    const Value right = value(assignment.second);
    build_.set_location(assignment.operator_at);
    return write(place.variable, is_plain ? right : arithmetic(assignment.op, read(place.variable), right));
  }
  Access target = access(place);
  if (place.kind != NodeKind::dereference && checks_place_first(assignment.op)) check(target);
  Value stored = value(assignment.second);
  const ir::Place address = checked_place(target, place.type);
  if (!is_plain) {
    locate(place);
    const Value old = build_.load(ir_type(place.type), address);
    build_.set_location(assignment.operator_at);
    stored = arithmetic(assignment.op, old, stored);
  }
  locate(place);
  build_.store(address, stored);
}

// All the arms of a chain of `else if` meet in one place.
void Lowerer::lower_if(const Node& first) {
  Join after(program_[first.assigned]);
  for (const Node* statement = &first;; locate(*statement)) {
    const bool has_else = statement->third != NodeId::none;
    const Block then = add_block();
    Join otherwise(after.variables);
    branch(node(statement->first), then, target(has_else ? otherwise : after));
    record_edges(has_else ? otherwise : after);
    enter(then);
    lower_statement(node(statement->second));
    if (!has_else) break;
    jump(after);
    enter(otherwise);
    statement = &node(statement->third);
    if (statement->kind == NodeKind::if_) continue;
    lower_statement(*statement);
    break;
  }
  enter(after);
}

void Lowerer::lower_for_in(const Node& loop) {
  const Node& source = node(node(loop.first).first);
  const VariableId variable = node(node(loop.first).third).variable;
  const Span outer = std::exchange(scope_, loop.span);
  if (loop.kind == NodeKind::for_range) {
    write(variable, value(source.first));
    lower_loop(loop, variable, value(source.second));
  } else {
    const Value array = definitions_[Variable::array(variable)] = value(source);
    definitions_[Variable::index(variable)] = build_.i32(0);
    lower_loop(loop, Variable::index(variable), build_.length(array));
  }
  scope_ = outer;
}

void Lowerer::lower_loop(const Node& loop, VariableId counter, Value high) {
  const Node& head = node(loop.first);
  const std::span<const VariableId> assigned = program_[loop.assigned];
  const Block header = add_block();
  locate(loop);
  build_.jump(header);
  enter(header);

  struct Carried {
    VariableId variable;
    Value phi;
  };
  SmallVector<Carried, 6> carried;
  const auto carry = [&](VariableId variable) {
    Value& current = definitions_[variable];
    if (current == Value::none) return;
    current = build_.phi(header, build_.type_of(current), {&current, 1});
    carried.push_back({variable, current});
  };
  for (const VariableId variable : assigned) carry(variable);
  if (counter != VariableId::none) carry(counter);

  for (const Node& invariant : program_.list(head.second)) lower_contract(invariant);
  Loop targets{Join(assigned), Join(assigned)};
  const Block body = add_block();
  locate(loop);
  if (counter == VariableId::none)
    branch(node(head.first), body, target(targets.exit));
  else
    build_.branch(ir::Condition::lt, definitions_[counter], high, body, target(targets.exit));
  record_edges(targets.exit);

  enter(body);
  if (shows_variables_ && loop.kind == NodeKind::for_each) show_element(node(head.third).variable);
  Loop* outer = std::exchange(loop_, &targets);
  lower_statement(node(loop.second));
  loop_ = outer;
  enter(targets.next);
  if (is_reachable_ && loop.third != NodeId::none) lower_statement(node(loop.third));
  if (is_reachable_) {
    locate(loop);
    if (counter != VariableId::none) write(counter, build_.binary(ir::Op::add, definitions_[counter], 1));
    build_.jump(header);
    for (const Carried& entry : carried) build_.function().add_operand(entry.phi, definitions_[entry.variable]);
    is_reachable_ = false;
  }
  enter(targets.exit);
}

void Lowerer::lower_return(Value result) {
  sync();
  if (has_exit_) {
    definitions_[function_.result] = result;
    return jump(exit_);
  }
  build_.ret(result);
  is_reachable_ = false;
}

void Lowerer::lower_contract(const Node& contract) {
  if (!program_.options.check_contracts) return;
  const Value first = next_value();
  lower_check(contract, failure_of(contract.op));
  symbols_.module().source_notes.contracts.push_back(code_since(first));
}

void Lowerer::lower_check(const Node& statement, abi::Failure failure) {
  const Node& condition = node(statement.first);
  check_condition(condition, statement, failure,
                  symbols_.module().add_string(quotation(program_.sources.text(condition.span))));
}

// Each side of an `&&` is a check of its own, which the optimiser can prove or learn from.
void Lowerer::check_condition(const Node& condition, const Node& statement, abi::Failure failure, ir::StringId text) {
  if (condition.kind == NodeKind::logical && condition.op == Token::and_and) {
    check_condition(node(condition.first), statement, failure, text);
    check_condition(node(condition.second), statement, failure, text);
  } else if (condition.kind == NodeKind::binary && node(condition.first).type != Type::double_) {
    const auto [left, right] = compared_values(condition);
    locate(statement);
    build_.check(ir_condition(condition.op), left, right, failure, text);
  } else {
    const Value holds = value(condition);
    locate(statement);
    build_.check_true(holds, failure, text);
  }
}

}  // namespace c0n::frontend
