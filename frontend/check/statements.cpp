// Checks statements, and follows definite assignment and returns through them.
#include "frontend/check/checker.h"

namespace c0n::frontend {

Checker::Ending Checker::check_statement(Node& statement) {
  if (too_deep(statement)) return {};
  ++depth_;
  Ending ending;
  switch (statement.kind) {
    case NodeKind::invalid: break;
    case NodeKind::block: ending = check_block(statement); break;
    case NodeKind::declare: check_declaration(statement); break;
    case NodeKind::assign: check_assignment(statement); break;
    case NodeKind::if_: ending = check_if(statement); break;
    case NodeKind::loop:
    case NodeKind::for_range:
    case NodeKind::for_each: check_loop(statement); break;
    case NodeKind::return_:
      check_return(statement);
      ending = {.returns = true, .jumps = true};
      break;
    case NodeKind::break_:
    case NodeKind::continue_:
      check_jump(statement);
      ending.jumps = true;
      break;
    case NodeKind::error:
      expect(statement.first, Type::string, "the message");
      ending = {.returns = true, .jumps = true};
      break;
    case NodeKind::assertion: expect(statement.first, Type::bool_, "the condition"); break;
    case NodeKind::contract: check_contract(statement); break;
    case NodeKind::captured: check_captured(statement); break;
    case NodeKind::parallel_for:
    case NodeKind::region: check_parallel(statement); break;
    case NodeKind::spawn: check_spawn(statement); break;
    case NodeKind::sync: break;
    default: check_expression_statement(statement);
  }
  --depth_;
  return ending;
}

Checker::Ending Checker::check_scoped(NodeId statement) {
  const uint32_t scope = flow_.scope_size();
  const Ending ending = check_statement(node(statement));
  leave_scope(scope);
  return ending;
}

Checker::Ending Checker::check_block(Node& block) {
  const uint32_t scope = flow_.scope_size();
  Ending ending;
  bool may_warn = program_.options.warnings.unreachable_code;
  for (Node& statement : program_.list(block.first)) {
    if (ending.jumps && may_warn && statement.kind != NodeKind::contract) {
      warning(statement.span, "this statement can never run");
      may_warn = false;
    }
    const Ending last = check_statement(statement);
    ending.returns |= last.returns;
    ending.jumps |= last.jumps;
  }
  leave_scope(scope);
  return ending;
}

void Checker::check_declaration(Node& declaration) {
  const bool is_inferred = declaration.type == Type::none;
  if (!is_inferred && !require_small(declaration.type, declaration.span, "a variable")) declaration.type = Type::error;
  if (declaration.first != NodeId::none) {
    Node& value = node(declaration.first);
    if (is_inferred)
      declaration.type = check_value(value);
    else if (check(value); !coerce(value, declaration.type))
      mismatch(value, declaration.type, "the value of '{}'", {declaration.name});
  }
  if (declaration.type == Type::null || types_.is(declaration.type, TypeKind::function_address)) {
    error(declaration.span, "the value does not say what type '{}' has", {declaration.name})
        .hint("write the type: 'let {}: T = ...'", {declaration.name});
    declaration.type = Type::error;
  }
  declare_variable(declaration, VariableKind::local);
  program_[declaration.variable].is_assigned = declaration.first != NodeId::none || declaration.type == Type::error;
}

// Before c0n, a place must be rooted in a variable.
bool Checker::is_assignable_form(const Node& place) {
  const auto is_step = [](const Node& part) {
    return part.kind == NodeKind::dereference || part.kind == NodeKind::field || part.kind == NodeKind::index;
  };
  if (place.kind == NodeKind::name || place.kind == NodeKind::invalid) return true;
  if (!is_step(place)) {
    error(place.span, "this cannot be assigned")
        .hint("only a variable, a field, an element or '*p' can stand before '='");
    return false;
  }
  const Node* root = &place;
  while (is_step(*root)) {
    const bool is_dereference = root->kind == NodeKind::dereference;
    root = &node(root->first);
    if (is_dereference && root->kind == NodeKind::cast && root->written != Type::void_pointer)
      root = &node(root->first);
  }
  if (root->kind == NodeKind::name || is_c0n()) return true;
  error(root->span, "the left side of an assignment must start with a variable").hint("save this in a variable first");
  return false;
}

Type Checker::check_place(Node& place, bool is_read) {
  if (!is_assignable_form(place)) return Type::error;
  // Assigning `x.f` changes x itself.
  const Node* owner = &place;
  while (owner->kind == NodeKind::field) owner = &node(owner->first);
  if (owner->kind != NodeKind::name) return check(place);

  const VariableId id = program_.names.binding(owner->name).local;
  if (id == VariableId::none) {
    const Global& global = find_global(owner->name);
    if (global.kind == GlobalKind::none) return check(place);
    error(owner->span, "'{}' is not a variable, so it cannot be assigned", {owner->name})
        .note(global.span, "it is declared here");
    return Type::error;
  }
  const Variable& variable = program_[id];
  const bool is_whole = owner == &place;
  if ((is_whole || !types_.is_small(variable.type)) && !may_assign(id, place.span)) return Type::error;
  if (is_read || !is_whole || variable.is_element()) return check(place);
  place.kind = NodeKind::variable;
  place.variable = id;
  return place.type = variable.type;
}

void Checker::check_assignment(Node& assignment) {
  if (frame_->parallel && check_update_of_total(assignment)) return;
  Node& place = node(assignment.first);
  Node& value = node(assignment.second);
  const Type type = check_place(place, assignment.op != Token::assign);
  check(value);
  if (place.kind == NodeKind::variable) flow_.assign(place.variable);
  if (type == Type::error) return;
  if (!types_.is_small(type)) {
    const Report report = error(assignment.span, "a whole '{}' cannot be assigned", {type});
    if (types_.is(type, TypeKind::structure)) report.hint("assign each field, or work with pointers to structs");
  } else if (assignment.op == Token::assign) {
    if (coerce(value, type)) return;
    const Report report = mismatch(value, type, "the value of '{}'", {text(place)});
    if (place.kind == NodeKind::variable) report.note(program_[place.variable].span, "it is declared here");
  } else if (type == Type::int_ && value.type == Type::long_) {
    mismatch(value, type, "the operand of '{}'", {with_assignment(assignment.op)});
  } else {
    check_arithmetic(assignment.op, place, value, assignment);
  }
}

void Checker::check_expression_statement(Node& statement) {
  const bool is_call = statement.kind == NodeKind::call_value;
  const Type type = check(statement);
  if (type == Type::error || is_call || !require_small(type, statement.span, "a statement")) return;
  if (!program_.options.warnings.unused_expression) return;
  const Report report = warning(statement.span, "the value of this expression is not used");
  if (statement.kind == NodeKind::binary && statement.op == Token::equal) report.hint("to assign, write '='");
}

Checker::Ending Checker::check_if(Node& statement) {
  expect(statement.first, Type::bool_, "the condition");
  const Flow::Mark start = flow_.mark();
  Flow::Meeting after;
  const Ending then = check_scoped(statement.second);
  flow_.add_path(start, after);
  flow_.rewind(start);
  const Ending otherwise = statement.third == NodeId::none ? Ending() : check_scoped(statement.third);
  flow_.add_path(start, after);
  flow_.rewind(start);
  flow_.continue_from(after);
  statement.assigned = flow_.written_since(start);
  return {then.returns && otherwise.returns, then.jumps && otherwise.jumps};
}

void Checker::check_loop(Node& loop) {
  const uint32_t scope = flow_.scope_size();
  if (loop.kind == NodeKind::loop)
    expect(node(loop.first).first, Type::bool_, "the condition");
  else
    check_loop_source(loop);
  check_loop_body(loop);
  leave_scope(scope);
}

void Checker::check_loop_source(Node& loop) {
  Node& source = node(node(loop.first).first);
  Node& declaration = node(node(loop.first).third);
  if (loop.kind == NodeKind::for_range) {
    expect(source.first, Type::int_, "the start of a range");
    expect(source.second, Type::int_, "the end of a range");
    declaration.type = Type::int_;
    declare_variable(declaration, VariableKind::counter);
  } else {
    const Type array = check(source);
    const bool is_array = types_.is(array, TypeKind::array);
    if (!is_array) {
      const Report report = error(source.span, "a loop runs over an array or a range, but this is '{}'", {array});
      if (array == Type::int_) report.hint("to count, write '0..{}'", {text(source)});
    }
    declaration.type = is_array ? types_.element(array) : Type::error;
    for (const Type type : {array, Type::int_})
      program_[declare_variable(Name::none, type, declaration.span, VariableKind::counter)].is_assigned = true;
    declare_variable(declaration, loop.has(Node::is_mutable) ? VariableKind::mutable_element : VariableKind::element);
  }
  program_[declaration.variable].is_assigned = true;
}

void Checker::check_loop_body(Node& loop) {
  // Invariants also run after the last iteration, when there is no element.
  Binding& element = program_.names.binding(
      loop.kind == NodeKind::for_each ? program_[node(node(loop.first).third).variable].name : Name::none);
  const VariableId visible = element.local;
  element.local = program_[visible].hidden;
  for (Node& invariant : program_.list(node(loop.first).second)) check_contract(invariant);
  element.local = visible;

  Loop state{flow_.mark(), {}, frame_->loop != nullptr};
  Loop* outer = frame_->loop;
  frame_->loop = &state;
  check_scoped(loop.second);
  frame_->loop = outer;
  if (loop.third != NodeId::none) {
    flow_.add_path(state.start, state.step);
    flow_.rewind(state.start);
    flow_.continue_from(state.step);
    check_statement(node(loop.third));
  }
  flow_.rewind(state.start);
  loop.assigned = flow_.written_since(state.start);
}

void Checker::check_return(Node& statement) {
  if (leaves_outlined(statement)) return flow_.cover_scope();
  const Type result = frame_->result;
  const Function& function = program_[frame_->function];
  const Span header = function.kind == FunctionKind::closure ? Span{} : function.span;
  if (statement.first == NodeId::none) {
    if (result != Type::void_)
      error(statement.span, "this 'return' needs a value of type '{}'", {result})
          .note(header, "the function is declared here");
  } else if (Node& value = node(statement.first); check(value) != Type::error && result == Type::void_) {
    const Report report = error(value.span, "this function returns no value").note(header, "it is declared here");
    if (value.type == Type::void_)
      report.hint("make the call a statement, then write 'return;'");
    else if (is_c0n())
      report.hint("to return one, declare its type, as with '-> {}'", {value.type});
  } else if (!coerce(value, result)) {
    mismatch(value, result, "the result").note(header, "the function is declared here");
  }
  flow_.cover_scope();
}

void Checker::check_jump(const Node& statement) {
  if (leaves_outlined(statement)) return;
  Loop* loop = frame_->loop;
  if (!loop) {
    error(statement.span, "'{}' can stand only inside a loop{}",
          {statement.kind == NodeKind::break_ ? "break" : "continue", frame_->outer ? " of the same function" : ""});
    return;
  }
  if (statement.kind == NodeKind::continue_) flow_.add_path(loop->start, loop->step);
  flow_.cover_scope();
}

void Checker::check_contract(Node& contract) {
  frame_->clause = contract.op;
  expect(contract.first, Type::bool_, "a contract");
  frame_->clause = Token::none;
  if (unit().on_command_line && program_[frame_->function].kind != FunctionKind::layer)
    program_.defined_contracts.push_back(contract.first);
}

}  // namespace c0n::frontend
