// Making, measuring and naming types. Structs are laid out as in C.
#include "frontend/tree/types.h"

#include <algorithm>

namespace c0n::frontend {
namespace {

constexpr size_t longest_description = 200;
constexpr std::string_view basic_names[] = {"", "?", "void", "bool", "char", "int", "long", "double", "string", "NULL"};

uint32_t round_up(uint32_t size, uint32_t alignment) { return (size + alignment - 1) & ~(alignment - 1); }

}  // namespace

Types::Types() {
  while (types_.size() < index_of(Type::void_pointer)) types_.add({});
  pointer_to(Type::void_);
}

Type Types::derive(TypeKind kind, Type element) {
  if (element == Type::error) return Type::error;
  return types_.add({.kind = kind, .has_placeholder = types_[element].has_placeholder, .element = element});
}

Type Types::pointer_to(Type element) {
  Type& known = types_[element].pointer_to;
  if (known == Type::none) known = derive(TypeKind::pointer, element);
  return known;
}

Type Types::array_of(Type element) {
  Type& known = types_[element].array_of;
  if (known == Type::none) known = derive(TypeKind::array, element);
  return known;
}

Type Types::function(std::span<const Type> parameters, Type result) {
  Prefix prefix = Prefix::empty;
  bool has_placeholder = false;
  for (const Type parameter : parameters) {
    if (parameter == Type::error) return Type::error;
    has_placeholder |= types_[parameter].has_placeholder;
    Prefix& longer = prefixes_.slot(prefix, parameter);
    if (longer == Prefix::none) longer = Prefix(prefix_count_++);
    prefix = longer;
  }
  Type& known = functions_.slot(prefix, result);
  if (known != Type::none) return known;
  known = derive(TypeKind::function, result);
  if (known == Type::error) return known;
  types_[known].has_placeholder |= has_placeholder;
  types_[known].position = pool_.size();
  types_[known].count = parameters.size();
  pool_.insert(pool_.end(), parameters.begin(), parameters.end());
  return known;
}

Type Types::function_address(Type signature) {
  Type& known = addresses_.slot(signature, TypeKind::function_address);
  if (known == Type::none) known = derive(TypeKind::function_address, signature);
  return known;
}

Type Types::placeholder(uint32_t position, Name name) {
  Type& known = placeholders_.slot(name, position);
  if (known == Type::none)
    known = types_.add({.kind = TypeKind::placeholder, .has_placeholder = true, .name = name, .position = position});
  return known;
}

Type Types::add_named_function(Name name, Type signature, FunctionId prototype) {
  if (signature == Type::error) return Type::error;
  return types_.add({.kind = TypeKind::named_function, .element = signature, .name = name, .prototype = prototype});
}

StructId Types::add_struct(Name name, Span span) {
  const StructId id = structs_.add({});
  structs_[id].name = name;
  structs_[id].span = span;
  structs_[id].type = types_.add({.kind = TypeKind::structure, .name = name, .structure = id});
  return id;
}

Type Types::instance(StructId generic, Type arguments) {
  if (arguments == Type::error) return Type::error;
  Type& known = instances_.slot(generic, arguments);
  if (known != Type::none) return known;
  Struct& made = structs_[add_struct(structs_[generic].name, structs_[generic].span)];
  made.has_bare_name = true;
  made.generic = generic;
  made.arguments = arguments;
  types_[made.type].has_placeholder = types_[arguments].has_placeholder;
  return known = made.type;
}

Type Types::substitute(Type pattern, Type arguments) {
  const TypeInfo& info = types_[pattern];
  if (!info.has_placeholder) return pattern;
  switch (info.kind) {
    case TypeKind::placeholder: return parameter(arguments, info.position);
    case TypeKind::pointer: return pointer_to(substitute(info.element, arguments));
    case TypeKind::array: return array_of(substitute(info.element, arguments));
    case TypeKind::structure:
      return instance(struct_of(pattern).generic, substitute(struct_of(pattern).arguments, arguments));
    default: break;
  }
  TypeList parameters;
  for (uint32_t number = 0; number < info.count; ++number)
    parameters.push_back(substitute(parameter(pattern, number), arguments));
  return function(parameters, substitute(info.element, arguments));
}

FieldId Types::add_field(StructId owner, Field field) {
  FieldId& named = fields_by_name_.slot(owner, field.name);
  if (named != FieldId::none) return named;
  Struct& whole = structs_[owner];
  const Layout part = layout(field.type);
  field.offset = round_up(whole.layout.size, part.alignment);
  whole.layout.size = std::min(field.offset + part.size, Layout::too_large);
  whole.layout.alignment = std::max(whole.layout.alignment, part.alignment);
  whole.layout.has_pointers |= part.has_pointers;
  named = fields_.add(field);
  if (whole.field_count++ == 0) whole.first_field = named;
  return FieldId::none;
}

void Types::finish_struct(StructId id) {
  Struct& whole = structs_[id];
  whole.layout.size = round_up(whole.layout.size, whole.layout.alignment);
  whole.is_defined = true;
}

Layout Types::layout(Type type) const {
  if (is(type, TypeKind::structure)) return struct_of(type).layout;
  if (type == Type::bool_ || type == Type::char_) return {1, 1, false};
  if (type == Type::int_) return {4, 4, false};
  return {8, 8, !is_number(type)};
}

std::string Types::describe(Type type, const Names& names) const {
  std::string text;
  append(text, type, names);
  return text;
}

std::string Types::describe_list(Type list, const Names& names) const {
  std::string text;
  append_list(text, list, names);
  return text;
}

void Types::append(std::string& text, Type type, const Names& names) const {
  if (text.size() > longest_description) return;
  std::string suffix;
  for (; is(type, TypeKind::pointer) || is(type, TypeKind::array); type = element(type))
    suffix += is(type, TypeKind::pointer) ? "*" : "][";
  const bool needs_parentheses = !suffix.empty() && is(type, TypeKind::function);
  if (needs_parentheses) text += '(';
  append_base(text, type, names);
  if (needs_parentheses) text += ')';
  text.append(suffix.rbegin(), suffix.rbegin() + std::min(suffix.size(), longest_description));
}

void Types::append_base(std::string& text, Type type, const Names& names) const {
  const TypeInfo& info = types_[type];
  switch (info.kind) {
    case TypeKind::basic: text += basic_names[index_of(type)]; return;
    case TypeKind::function_address: return append(text += '&', info.element, names);
    case TypeKind::function:
      append_list(text += "fn(", type, names);
      return append(text += ") -> ", info.element, names);
    case TypeKind::structure:
      if (!struct_of(type).has_bare_name) text += "struct ";
      text += names.text(info.name);
      if (struct_of(type).arguments == Type::none) return;
      append_list(text += '<', struct_of(type).arguments, names);
      text += '>';
      return;
    default: text += names.text(info.name);
  }
}

void Types::append_list(std::string& text, Type list, const Names& names) const {
  for (uint32_t number = 0; number < count(list) && text.size() <= longest_description; ++number)
    append(number == 0 ? text : text += ", ", parameter(list, number), names);
}

}  // namespace c0n::frontend
