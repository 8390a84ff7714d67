// Scopes, uses of names, and the variables that closures and outlined blocks capture.
//
// A nested function keeps using the outer function's VariableIds. A use is recorded only in the innermost one; when
// that ends, each capture becomes a use in the next one out.
#include "frontend/check/checker.h"
#include "frontend/tree/suggestions.h"

namespace c0n::frontend {

VariableId Checker::declare_variable(Name name, Type type, Span span, VariableKind kind) {
  const VariableId id = program_.variables.add({.name = name, .type = type, .span = span, .kind = kind});
  flow_.declare(id);
  if (name == Name::none) return id;
  VariableId& bound = program_.names.binding(name).local;
  const Global& global = find_global(name);
  if (global.kind == GlobalKind::type || global.kind == GlobalKind::generic_struct)
    error(span, "'{}' is the name of a type, so a variable cannot have it", {name})
        .note(global.span, "the type is declared here");
  else if (bound != VariableId::none && program_[bound].position >= frame_->closure_floor)
    error(span, "there is already a variable '{}'", {name})
        .note(program_[bound].span, "it is declared here, and is still in scope")
        .hint("choose another name, or assign to it without declaring it again");
  program_[id].hidden = bound;
  return bound = id;
}

void Checker::declare_variable(Node& declaration, VariableKind kind) {
  declaration.variable = declare_variable(declaration.name, declaration.type, declaration.span, kind);
}

void Checker::leave_scope(uint32_t size) {
  const bool warns = program_.options.warnings.unused_variable;
  while (flow_.scope_size() > size) {
    const Variable& variable = program_[flow_.undeclare_last()];
    if (variable.name == Name::none) continue;
    program_.names.binding(variable.name).local = variable.hidden;
    if (warns && !variable.is_read && variable.kind == VariableKind::local && !program_.diagnostics.has_errors())
      warning(variable.span, "the variable '{}' is never read", {variable.name});
  }
}

Type Checker::check_name(Node& name) {
  if (const VariableId local = program_.names.binding(name.name).local; local != VariableId::none) {
    if (program_[local].kind == VariableKind::total) check_read_of_total(name, local);
    return use_variable(name, local);
  }
  const Global& global = find_global(name.name);
  switch (global.kind) {
    case GlobalKind::none: return report_unknown(name, false);
    case GlobalKind::function: return check_function_value(name, global.function);
    case GlobalKind::constant:
      name.kind = node(global.value).kind;
      name.number = node(global.value).number;
      return global.type;
    case GlobalKind::builtin: error(name.span, "'{}' can only be called", {name.name}); return Type::error;
    default:
      error(name.span, "'{}' is a type, not a value", {name.name}).note(global.span, "it is declared here");
      return Type::error;
  }
}

Type Checker::report_unknown(const Node& name, bool is_called) {
  if (name.name == Name::none) return Type::error;  // the parser has missed it
  Name& reported = unknown_names_.slot(name.name, frame_->function);
  if (reported != Name::none || (program_.has_gaps && is_called)) return Type::error;
  reported = name.name;
  const Report report = error(name.span, "unknown {} '{}'", {is_called ? "function" : "variable", name.name});
  if (!report || program_.diagnostics.error_count() > Diagnostics::max_kept) return Type::error;
  for (uint32_t id = program_.variables.size(); !is_called && id-- > 1;) {
    const Variable& variable = program_[VariableId(id)];
    if (variable.span.begin < program_[frame_->function].span.begin || variable.span.begin > name.span.begin) break;
    if (variable.name != name.name) continue;
    report.note(variable.span, "this '{}' is no longer in scope", {name.name});
    return Type::error;
  }
  explain_unknown_name(program_, view_, name.name, is_called ? Wanted::function : Wanted::value, report);
  return Type::error;
}

Type Checker::use_variable(Node& use, VariableId id) {
  Variable& variable = program_[id];
  variable.is_read = true;
  if (frame_->clause == Token::ensures) variable.in_ensures = true;
  if (!flow_.is_assigned(id)) {
    error(use.span, "'{}' may be read before it is assigned", {variable.name})
        .note(variable.span, "it is declared here with no value")
        .hint("give it a value in its declaration, or on every path that leads here");
    variable.is_assigned = true;
  }
  // A closure copies a small element like any other variable.
  if (variable.is_element() && (variable.position >= frame_->closure_floor || !types_.is_small(variable.type))) {
    use.kind = NodeKind::index;
    use.flags |= Node::in_bounds;
    use.first = make_use(Variable::array(id), use.span);
    use.second = make_use(Variable::index(id), use.span);
    return variable.type;
  }
  if (variable.position < frame_->floor) capture(id, use.span);
  use.kind = NodeKind::variable;
  use.variable = id;
  return variable.type;
}

void Checker::capture(VariableId id, Span use) {
  Variable& variable = program_[id];
  if (variable.last_captor == frame_->function) return;
  frame_->captures.push_back({id, variable.last_captor, use});
  variable.last_captor = frame_->function;
}

NodeId Checker::make_use(VariableId id, Span span) {
  const NodeId use = program_.add_node(NodeKind::variable, span);
  node(use).type = use_variable(node(use), id);
  return use;
}

bool Checker::may_assign(VariableId id, Span span) {
  const Variable& variable = program_[id];
  if (variable.position < frame_->closure_floor && types_.is_small(variable.type)) {
    error(span, "a closure cannot assign '{}', because it holds only a copy", {variable.name})
        .note(variable.span, "the variable is declared here, outside the closure")
        .hint("to share it, keep it in a cell: 'let cell = alloc({});'", {variable.type});
  } else if (variable.kind == VariableKind::counter) {
    error(span, "the loop's variable '{}' cannot be assigned", {variable.name})
        .note(variable.span, "it is declared here");
  } else if (variable.kind == VariableKind::element) {
    error(span, "the element '{}' cannot be assigned", {variable.name})
        .note(variable.span, "it is declared here")
        .hint("write 'for {} in mut ...' to change the array's elements", {variable.name});
  } else if (variable.position < frame_->parallel_floor && types_.is_small(variable.type)) {
    report_outside_assignment(variable, span);
  } else if (variable.kind == VariableKind::parameter && variable.in_ensures) {
    error(span, "'{}' cannot be assigned, because the function's @ensures mentions it", {variable.name})
        .hint("copy it to a new variable, and change that");
  } else {
    return true;
  }
  return false;
}

void Checker::enter_nested(Frame& frame, FunctionId id) {
  // Each of them is judged, named and lowered with all those inside it.
  constexpr uint32_t deepest = 256;
  const Function& function = program_[id];
  uint32_t depth = 0;
  for (const Frame* outer = frame_; outer && !is_too_deep_; outer = outer->outer) ++depth;
  if (depth > deepest) {
    error(function.span, "closures and parallel blocks are nested too deeply here; the limit is {}", {deepest});
    is_too_deep_ = true;
  }
  frame.function = id;
  frame.outer = frame_;
  frame.floor = flow_.scope_size();
  frame.closure_floor = function.kind == FunctionKind::closure ? frame.floor : frame_->closure_floor;
  frame.parallel = frame_->parallel;
  frame.parallel_floor = frame_->parallel_floor;
  frame.result = function.type == Type::error ? Type::error : types_.element(function.type);
  frame_ = &frame;
}

NodeId Checker::leave_nested() {
  const Frame& inner = *frame_;
  leave_scope(inner.floor);
  frame_ = inner.outer;
  SmallVector<VariableId, 8> variables;
  NodeList values;
  for (const Capture& captured : inner.captures) {
    program_[captured.variable].last_captor = captured.previous_captor;
    variables.push_back(captured.variable);
    values.append(program_.nodes, make_use(captured.variable, captured.first_use));
  }
  program_[inner.function].captures = program_.add_list(variables);
  return values.first;
}

Type Checker::check_closure(Node& closure) {
  const Type type = signature_of(closure.first, closure.written, closure.span);
  const FunctionId id =
      program_.add_function(FunctionKind::closure, program_[frame_->function].name, closure.span, type, view_);
  Function& function = program_[id];
  function.is_defined = true;
  function.parameters = closure.first;
  function.body = closure.second;

  const Flow::Mark start = flow_.mark();
  Frame frame;
  enter_nested(frame, id);
  declare_parameters(function.parameters);
  check_body(function);
  flow_.rewind(start);
  closure.first = leave_nested();
  closure.second = NodeId::none;
  closure.function = id;
  return type;
}

}  // namespace c0n::frontend
