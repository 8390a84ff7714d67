#include "frontend/lower/debug_info.h"

namespace c0n::frontend {

DebugVariableId DebugDescriber::variable(VariableId id, Span scope, const Function& function) {
  if (knows(id)) return variables_[id];
  variables_.resize(program_.variables.size(), DebugVariableId::none);
  const Variable& source = program_[id];
  variables_[id] = info_.variables.add({
      .name = std::string(program_.names.text(source.name)),
      .type = type(source.type),
      .is_array = program_.types.is(source.type, TypeKind::array),
      .is_reference = source.is_element(),
      .parameter_of = source.kind == VariableKind::parameter ? function.span.begin : Location::none,
      .scope_begin = scope.begin,
      .scope_end = scope.end,
  });
  while (!undescribed_.empty()) {
    const Type next = undescribed_.back();
    undescribed_.pop_back();
    DebugType described = describe(next);
    info_.types[types_[next]] = std::move(described);
  }
  return variables_[id];
}

DebugTypeId DebugDescriber::type(Type type) {
  if (!types_.contains(type)) types_.resize(program_.types.size(), DebugTypeId::none);
  if (types_[type] == DebugTypeId::none) {
    types_[type] = info_.types.add({});
    undescribed_.push_back(type);
  }
  return types_[type];
}

DebugType DebugDescriber::describe(Type source) {
  using Kind = DebugType::Kind;
  const Types& types = program_.types;
  std::string name = types.describe(source, program_.names);
  switch (source) {
    case Type::bool_: return {Kind::boolean, name, 1};
    case Type::char_: return {Kind::character, name, 1};
    case Type::int_: return {Kind::integer, name, 4};
    case Type::long_: return {Kind::integer, name, 8};
    case Type::double_: return {Kind::real, name, 8};
    case Type::string: return {Kind::sequence, name, 8, type(Type::char_)};
    default: break;
  }
  if (types.is(source, TypeKind::array)) return {Kind::sequence, name, 8, type(types.element(source))};
  if (!types.is(source, TypeKind::structure)) {
    // What a void* or a function value points at is not shown.
    const Type target = types.is(source, TypeKind::pointer) ? types.element(source) : Type::void_;
    const bool is_shown = target != Type::void_ && !types.is(target, TypeKind::named_function);
    return {Kind::pointer, name, 8, is_shown ? type(target) : DebugTypeId::none};
  }

  if (name.starts_with("struct ")) name.erase(0, name.find(' ') + 1);
  const Struct& structure = types.struct_of(source);
  if (!structure.is_defined) return {Kind::undefined_structure, name};
  DebugType described{Kind::structure, name, structure.layout.size};
  for (uint32_t number = 0; number < structure.field_count; ++number) {
    const Field& field = types[structure.field(number)];
    described.fields.push_back({std::string(program_.names.text(field.name)), type(field.type), field.offset});
  }
  return described;
}

}  // namespace c0n::frontend
