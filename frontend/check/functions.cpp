// Declarations and definitions of functions. A prototype with contracts becomes a layer: a function of its own that
// checks them around a call of whatever was outermost before.
#include "frontend/check/checker.h"
#include "frontend/syntax/parser.h"

namespace c0n::frontend {

Type Checker::signature_of(NodeId parameters, Type result, Span span) {
  TypeList list;
  for (Node& parameter : program_.list(parameters)) {
    if (!require_small(parameter.type, parameter.span, "a parameter")) parameter.type = Type::error;
    list.push_back(parameter.type);
  }
  const bool is_sound = result == Type::void_ || require_small(result, span, "a function's result");
  return types_.function(list, is_sound ? result : Type::error);
}

void Checker::add_function(Declaration& declaration, Parser& parser) {
  const Type signature = signature_of(declaration.members, declaration.type, declaration.span);
  if (unit().is_native) declaration.is_extern = true;
  if (declaration.is_extern && declaration.link_name == Name::none) check_c_signature(declaration);
  const FunctionId id = declare_function(declaration, signature);
  Function& function = program_[id];
  const bool in_library = unit().realm == library_realm;
  if (in_library)
    parser.skip_rest(declaration);
  else
    parser.parse_rest(declaration);

  if (declaration.has_body || (declaration.is_extern && !function.is_defined)) define_function(id, declaration);
  if (declaration.has_body || in_library) return;
  if (declaration.type_parameters != Type::none) {
    if (declaration.contracts != NodeId::none)
      error(node(declaration.contracts).span, "a generic function's contracts belong on its definition");
    return;
  }
  if (declaration.is_variadic && declaration.contracts != NodeId::none)
    error(node(declaration.contracts).span, "a function that takes '...' cannot have contracts");
  const FunctionId layer = check_prototype(declaration, signature);
  if (declaration.contracts == NodeId::none || !program_.options.check_contracts) return;
  program_[layer].inner = function.outermost;
  function.outermost = layer;
}

// If the declaration conflicts with an earlier one, this gives a function that no name leads to.
FunctionId Checker::declare_function(const Declaration& declaration, Type signature) {
  const Global& earlier = find_global(declaration.name);
  const bool is_redeclared = earlier.kind == GlobalKind::function;
  if (is_redeclared && agrees(program_[earlier.function], declaration, signature)) return earlier.function;

  const bool is_generic = declaration.type_parameters != Type::none;
  const FunctionId id = program_.add_function(is_generic ? FunctionKind::generic : FunctionKind::ordinary,
                                              declaration.name, declaration.span, signature, view_);
  program_[id].type_arguments = declaration.type_parameters;
  program_[id].parameters = declaration.members;
  if (!is_redeclared) {
    add_global({.kind = GlobalKind::function, .name = declaration.name, .span = declaration.span, .function = id});
    return id;
  }
  Function& first = program_[earlier.function];
  first.has_errors |= program_[first.view.unit].realm == program_realm;
  if (earlier.function == program_.main)
    error(declaration.span, "'main' must take no parameters and return 'int'")
        .hint("write 'int main()'; the library <args> reads the command line");
  else
    error(declaration.span, "'{}' was declared before with another type", {declaration.name})
        .note(earlier.span, "there it is '{}', and here '{}'", {first.type, signature});
  // Calls could mean either declaration, so nothing more is said about them.
  if (first.has_errors) first.type = Type::error;
  return id;
}

bool Checker::agrees(const Function& function, const Declaration& declaration, Type signature) {
  if (signature == Type::error || function.type == Type::error) return true;
  if (types_.count(function.type_arguments) != types_.count(declaration.type_parameters)) return false;
  if (declaration.is_extern && function.is_defined && declaration.is_variadic != function.is_variadic) return false;
  return types_.substitute(function.type, declaration.type_parameters) == signature;
}

void Checker::define_function(FunctionId id, const Declaration& declaration) {
  if (const Function& earlier = program_[id]; earlier.is_defined) {
    if (program_[earlier.view.unit].realm == library_realm || earlier.kind == FunctionKind::layer)
      error(declaration.span, "'{}' is already defined by a library", {declaration.name})
          .note(earlier.span, "it is declared here")
          .hint("use the library's function, or choose another name");
    else
      error(declaration.span, "'{}' is already defined", {declaration.name})
          .note(earlier.span, "the first definition is here");
    return;
  }
  Function& function = program_[id];
  function.is_defined = true;
  function.has_errors |= declaration.has_errors;
  function.span = declaration.span;
  function.start = declaration.start;
  function.view = view_;
  function.parameters = declaration.members;
  const bool in_library = unit().realm == library_realm;
  if (declaration.is_extern) {
    if (function.kind != FunctionKind::generic) function.kind = FunctionKind::external;
    function.effect = declaration.effect;
    function.is_variadic = declaration.is_variadic;
    function.link_name = declaration.link_name;
  }
  if (function.kind == FunctionKind::generic) {
    if (!in_library) function.view.horizon = GlobalId(program_.globals.size() - 1);
  } else if (in_library) {
    function.is_pending = declaration.has_body || program_.options.check_contracts;
  } else if (declaration.has_body && (!function.has_errors || program_.options.checks_past_errors)) {
    function.contracts = declaration.contracts;
    function.body = declaration.body;
    check_function(id);
  }
}

FunctionId Checker::check_prototype(const Declaration& declaration, Type signature) {
  const FunctionId id =
      program_.add_function(FunctionKind::layer, declaration.name, declaration.span, signature, view_);
  program_[id].is_defined = true;
  program_[id].parameters = declaration.members;
  program_[id].contracts = declaration.contracts;
  if (!declaration.has_errors) check_function(id);
  return id;
}

void Checker::check_c_signature(const Declaration& declaration) {
  const auto is_made_by_c0n = [&](Type type) {
    return types_.is(type, TypeKind::array) || types_.called_signature(type) != Type::none;
  };
  if (is_made_by_c0n(declaration.type))
    error(declaration.span, "a C function cannot return '{}'", {declaration.type})
        .hint("declare the result as a pointer");
  for (const Node& parameter : program_.list(declaration.members)) {
    const Type callback = types_.called_signature(parameter.type);
    if (callback == Type::none) continue;
    Type unfit =
        types_.called_signature(types_.element(callback)) != Type::none ? types_.element(callback) : Type::none;
    for (uint32_t number = 0; number < types_.count(callback); ++number)
      if (is_made_by_c0n(types_.parameter(callback, number))) unfit = types_.parameter(callback, number);
    if (unfit != Type::none)
      error(parameter.span, "a value of type '{}' cannot pass between C and a callback", {unfit})
          .hint("declare it as a pointer");
  }
}

void Checker::check_function(FunctionId id) {
  Function& function = program_[id];
  Frame frame;
  frame.function = id;
  frame.result = function.type == Type::error ? Type::error : types_.element(function.type);
  frame_ = &frame;
  declare_parameters(function.parameters);
  if (function.contracts != NodeId::none && frame.result != Type::void_) {
    function.result = declare_variable(Name::none, frame.result, function.span, VariableKind::local);
    program_[function.result].is_assigned = true;
  }
  for (Node& contract : program_.list(function.contracts)) check_contract(contract);
  if (function.body != NodeId::none) check_body(function);
  leave_scope(0);
  flow_.end_function();
  frame_ = nullptr;
  is_too_deep_ = false;
}

void Checker::declare_parameters(NodeId parameters) {
  for (Node& parameter : program_.list(parameters)) {
    declare_variable(parameter, VariableKind::parameter);
    program_[parameter.variable].is_assigned = true;
  }
}

void Checker::check_body(const Function& function) {
  Node& body = node(function.body);
  const bool returns = check_block(body).returns;
  finish_spawns(function.body);
  if (returns || frame_->result == Type::void_) return;
  const Span closing_brace{Location(index_of(body.span.end) - 1), body.span.end};
  const Report report =
      error(closing_brace, "the function can reach its end without returning a value of type '{}'", {frame_->result});
  const Node* last = nullptr;
  for (const Node& statement : program_.list(body.first)) last = &statement;
  if (last && last->kind == NodeKind::if_) report.hint("add a 'return' for the case that no branch covers");
  if (last && (last->kind == NodeKind::loop || last->kind == NodeKind::for_range || last->kind == NodeKind::for_each ||
               (last->kind == NodeKind::block && last->has(Node::implicit))))
    report.hint("a loop never counts as returning, not even 'while (true)', so add a 'return' after it");
}

void Checker::mention(FunctionId id, Span use) {
  id = program_.definition(id);
  Function& function = program_[id];
  if (function.first_use.begin == Location::none) function.first_use = use;
  if (!function.is_pending) return;
  function.is_pending = false;
  pending_.push_back(id);
}

void Checker::read_pending(FunctionId id) {
  Function& function = program_[id];
  Function& source = function.generic == FunctionId::none ? function : program_[function.generic];
  if (!source.is_defined || source.has_errors) return;
  const uint32_t nodes_before = program_.nodes.size();
  const size_t first_diagnostic = program_.diagnostics.all().size();
  const uint32_t errors_before = program_.diagnostics.error_count();
  view_ = function.view = source.view;
  function.span = source.span;
  Parser parser(program_, view_, source.start, function.type_arguments);
  Declaration declaration = parser.parse_head();
  parser.parse_rest(declaration);
  function.parameters = declaration.members;
  function.contracts = declaration.contracts;
  function.body = declaration.body;
  const bool fits = function.generic == FunctionId::none ||
                    add_instance_size(program_.nodes.size() - nodes_before, function.name, function.span);
  if (fits && !declaration.has_errors) check_function(id);
  source.has_been_read = true;
  // One bad instance says enough about a generic.
  source.has_errors = !fits || program_.diagnostics.error_count() > errors_before;
  for (Diagnostic& diagnostic : program_.diagnostics.since(first_diagnostic)) note_instantiation(id, diagnostic);
}

void Checker::finish() {
  // A function that was mentioned before its library was loaded has become a layer since.
  for (const FunctionId id : program_.functions.ids())
    if (program_[id].kind == FunctionKind::layer && program_[id].first_use.begin != Location::none)
      mention(id, program_[id].first_use);
  // Reading one function may add others.
  for (size_t next = 0; next < pending_.size(); ++next) read_pending(pending_[next]);
  if (!program_.has_gaps && !program_.options.is_partial) report_undefined();
}

void Checker::report_undefined() {
  for (const FunctionId id : program_.functions.ids()) {
    const Function& function = program_[id];
    if (function.is_defined || function.has_errors) continue;
    if (id == program_.main)
      error({}, "the program has no 'main' function")
          .hint("add 'int main() { ... }', or name the file that has it too");
    else if (function.first_use.begin != Location::none)
      error(function.first_use, "'{}' is declared but never defined", {function.name})
          .note(function.span, "it is declared here")
          .hint("write its body, or name the file that has it on the command line");
  }
}

}  // namespace c0n::frontend
