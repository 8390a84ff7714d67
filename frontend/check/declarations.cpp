// Top-level names, and the declarations of types and constants.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"
#include "frontend/syntax/parser.h"

namespace c0n::frontend {
namespace {

struct LibraryBuiltin {
  std::string_view name;
  Builtin builtin;
};

constexpr LibraryBuiltin library_builtins[] = {
    {"__string_length", Builtin::string_length},
    {"__string_byte", Builtin::string_byte},
    {"__reinterpret", Builtin::reinterpret},
    {"__atomic_load", Builtin::atomic_load},
    {"__atomic_store", Builtin::atomic_store},
    {"__atomic_add", Builtin::atomic_add},
    {"__atomic_cas", Builtin::atomic_cas},
    {"__sqrt", Builtin::sqrt},
    {"__floor", Builtin::floor},
    {"__ceil", Builtin::ceil},
    {"__fabs", Builtin::fabs},
};

Global make_global(GlobalKind kind, Name name, Span span, Type type = Type::none) {
  return {.kind = kind, .name = name, .span = span, .type = type};
}

}  // namespace

Checker::Checker(Program& program) : program_(program), types_(program.types), flow_(program) {
  for (const LibraryBuiltin& entry : library_builtins) {
    Global global = make_global(GlobalKind::builtin, program.names.intern(entry.name), {});
    global.builtin = entry.builtin;
    if (entry.builtin == Builtin::reinterpret) global.type = types_.list(TypeList{types_.placeholder(0, global.name)});
    program.names.binding(global.name).global[library_realm] = program.globals.add(global);
  }
  Global main = make_global(GlobalKind::function, program.names.intern("main"), {});
  main.function = program.add_function(FunctionKind::ordinary, main.name, {}, types_.function({}, Type::int_), {});
  program.main = main.function;
  add_global(main);
}

Report Checker::error(Span span, std::string_view pattern, Arguments arguments) {
  return is_too_deep_ ? Report() : program_.error(span, pattern, arguments);
}

// A generic's warnings come from its first instance only.
Report Checker::warning(Span span, std::string_view pattern, Arguments arguments) {
  const FunctionId generic = program_[top_frame().function].generic;
  if (unit().realm == library_realm || program_[generic].has_been_read) return {};
  return program_.warning(span, pattern, arguments);
}

const Checker::Frame& Checker::top_frame() const {
  const Frame* frame = frame_;
  while (frame->outer) frame = frame->outer;
  return *frame;
}

bool Checker::report_depth(const Node& node) {
  error(node.span, "the program is nested too deeply here; the limit is {} levels", {max_nesting})
      .hint("each operator in a chain counts as a level, so split a long expression over several statements");
  return is_too_deep_ = true;
}

void Checker::add(Declaration& declaration, Parser& parser, UnitId unit) {
  view_ = {unit, GlobalId::last};
  switch (declaration.kind) {
    case DeclarationKind::struct_declaration:
      program_.struct_named(declaration.name, declaration.span, this->unit().realm);
      break;
    case DeclarationKind::struct_definition: add_struct(declaration, parser); break;
    case DeclarationKind::type_alias: add_alias(declaration); break;
    case DeclarationKind::function_type: add_function_type(declaration, parser); break;
    case DeclarationKind::constant: add_constant(declaration); break;
    case DeclarationKind::function: add_function(declaration, parser); break;
    default: break;
  }
}

void Checker::add_formatter(std::string_view name, Builtin builtin) {
  Global global = make_global(GlobalKind::builtin, program_.names.intern(name), {});
  global.builtin = builtin;
  const GlobalId id = program_.globals.add(global);
  program_.names.binding(global.name).global[library_realm] = id;
  publish(id);
}

GlobalId Checker::add_global(const Global& global) {
  GlobalId& bound = program_.names.binding(global.name).global[unit().realm];
  if (bound != GlobalId::none) {
    report_clash(program_[bound], global.span);
    return GlobalId::none;
  }
  bound = program_.globals.add(global);
  if (unit().realm == library_realm && !program_.is_private(global.name)) publish(bound);
  return bound;
}

// Shows a library's name to the program, which may have declared the function already, or even defined its own.
void Checker::publish(GlobalId id) {
  const Global& global = program_[id];
  GlobalId& bound = program_.names.binding(global.name).global[program_realm];
  if (bound == GlobalId::none) {
    bound = id;
    return;
  }
  const Global& earlier = program_[bound];
  Function& own = program_[earlier.function];
  if (earlier.kind != GlobalKind::function || global.kind != GlobalKind::function ||
      own.type != program_[global.function].type || own.kind == FunctionKind::generic) {
    error(earlier.span, "the name '{}' is taken by a library that is loaded later", {global.name})
        .note(global.span, "the library declares it here");
    return;
  }
  if (own.is_defined) return;
  own.kind = FunctionKind::layer;
  own.inner = global.function;
  own.is_defined = true;
}

void Checker::report_clash(const Global& earlier, Span span) {
  if (earlier.kind == GlobalKind::builtin) {
    error(span, "the name '{}' is taken by the library <{}>",
          {earlier.name, earlier.builtin == Builtin::printf ? "conio" : "string"});
    return;
  }
  const char* what = earlier.kind == GlobalKind::function   ? "function"
                     : earlier.kind == GlobalKind::constant ? "constant"
                                                            : "type";
  error(span, "'{}' is already the name of a {}", {earlier.name, what}).note(earlier.span, "it is declared here");
}

void Checker::add_struct(Declaration& declaration, Parser& parser) {
  const bool is_generic = declaration.type_parameters != Type::none;
  StructId id = is_generic ? types_.add_struct(declaration.name, declaration.span)
                           : program_.struct_named(declaration.name, declaration.span, unit().realm);
  const bool is_repeated = types_[id].is_defined;
  if (is_repeated) {
    error(declaration.span, "'{}' is already defined", {types_[id].type})
        .note(types_[id].span, "the first definition is here");
    id = types_.add_struct(declaration.name, declaration.span);
  }
  Struct& defined = types_[id];
  defined.span = declaration.span;
  defined.has_bare_name = declaration.has_bare_name;
  defined.arguments = declaration.type_parameters;
  const bool is_named_already = find_global(declaration.name).type == defined.type;
  if (declaration.has_bare_name && !is_repeated && !is_named_already)
    add_global(make_global(is_generic ? GlobalKind::generic_struct : GlobalKind::type, defined.name, defined.span,
                           defined.type));
  parser.parse_rest(declaration);
  add_fields(id, declaration.members);
}

void Checker::add_fields(StructId id, NodeId fields) {
  // Laying out an instance adds its fields, which must not come between these.
  for (Node& field : program_.list(fields))
    if (field.name != Name::none && !require_layout(field.type, field.span, "a field")) field.type = Type::error;
  for (const Node& field : program_.list(fields)) {
    if (field.name == Name::none) continue;
    const FieldId earlier = types_.add_field(id, {field.name, field.type, field.span});
    if (earlier != FieldId::none)
      error(field.span, "there is already a field '{}'", {field.name})
          .note(types_[earlier].span, "it is declared here");
  }
  types_.finish_struct(id);
}

void Checker::add_alias(const Declaration& declaration) {
  const bool is_void = declaration.type == Type::void_;
  if (is_void) error(declaration.span, "a typedef cannot stand for 'void'");
  add_global(
      make_global(GlobalKind::type, declaration.name, declaration.span, is_void ? Type::error : declaration.type));
}

void Checker::add_function_type(Declaration& declaration, Parser& parser) {
  const Type signature = signature_of(declaration.members, declaration.type, declaration.span);
  parser.parse_rest(declaration);
  const Type type = types_.add_named_function(declaration.name, signature, check_prototype(declaration, signature));
  add_global(make_global(GlobalKind::type, declaration.name, declaration.span, type));
}

void Checker::add_constant(const Declaration& declaration) {
  Frame frame;
  frame_ = &frame;
  Node& value = node(declaration.body);
  Type type = check_value(value);
  if (declaration.type != Type::none) {
    const bool fits = coerce(value, declaration.type);
    if (!fits) mismatch(value, declaration.type, "the value of '{}'", {declaration.name});
    type = fits ? declaration.type : Type::error;
  }
  frame_ = nullptr;
  if (type != Type::error && (type < Type::bool_ || type > Type::string)) {
    error(declaration.span, "a constant must be a number, a bool, a char or a string, not '{}'", {type});
    type = Type::error;
  }
  if (type != Type::error && !fold_constant(program_, value)) type = Type::error;
  Global global = make_global(GlobalKind::constant, declaration.name, declaration.span, type);
  global.value = declaration.body;
  add_global(global);
}

bool Checker::require_layout(Type type, Span span, std::string_view purpose) {
  if (types_.is_small(type)) return true;
  if (!types_.is(type, TypeKind::structure)) {
    const Report report = error(span, "{} cannot be of type '{}'", {purpose, type});
    if (type != Type::void_) report.hint("use a pointer to it: '{}*'", {type});
    return false;
  }
  if (complete_instance(types_[type].structure)) return true;
  if (program_.has_gaps || std::exchange(types_.struct_of(type).is_reported, true)) return false;
  error(span, "{} needs the definition of '{}', and there is none before this point", {purpose, type})
      .note(types_.struct_of(type).span.begin < span.begin ? types_.struct_of(type).span : Span{}, "it is named here");
  return false;
}

bool Checker::require_small(Type type, Span span, std::string_view role) {
  if (types_.is_small(type)) return true;
  const Report report = error(span, "{} cannot be of type '{}'", {role, type});
  if (types_.is(type, TypeKind::structure))
    report.hint("a struct lives only on the heap: use a '{}*', made by 'alloc({})'", {type, type});
  else if (type != Type::void_)
    report.hint("use a pointer to the function: '{}*'", {type});
  return false;
}

}  // namespace c0n::frontend
