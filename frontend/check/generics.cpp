// Instances of generic structs and functions, and the inference of type arguments from a call.
#include "frontend/check/checker.h"

namespace c0n::frontend {
namespace {

constexpr uint32_t max_instance_depth = 64;
constexpr uint32_t max_instances = 50'000;
constexpr uint32_t max_instance_size = 1'000'000;
constexpr uint32_t size_of_field = 10;  // it may make a whole new struct
constexpr uint32_t max_instance_notes = 4;

}  // namespace

bool Checker::add_instance_size(uint32_t size, Name generic, Span span) {
  if (instance_size_ > max_instance_size) return false;
  instance_size_ += size;
  if (instance_size_ <= max_instance_size) return true;
  error(span, "with '{}' the instances of generics grow too large; the limit is {} terms in all, with {} for a field",
        {generic, max_instance_size, size_of_field});
  program_.has_gaps = true;
  return false;
}

// Whether the struct is defined, once an instance has been given its generic's fields.
bool Checker::complete_instance(StructId id) {
  const Struct& instance = types_[id];
  if (instance.is_defined || instance.generic == StructId::none) return instance.is_defined;
  const Struct& generic = types_[instance.generic];
  if (!generic.is_defined || depth_ >= max_nesting) return false;
  if (!add_instance_size(size_of_field * generic.field_count, generic.name, generic.span)) return false;
  TypeList field_types;
  for (uint32_t number = 0; number < generic.field_count; ++number) {
    const Type type = types_.substitute(types_[generic.field(number)].type, instance.arguments);
    ++depth_;
    const bool is_complete = !types_.is(type, TypeKind::structure) || complete_instance(types_[type].structure);
    --depth_;
    if (!is_complete) return false;
    field_types.push_back(type);
  }
  for (uint32_t number = 0; number < generic.field_count; ++number) {
    const Field& field = types_[generic.field(number)];
    types_.add_field(id, {field.name, field_types[number], field.span});
  }
  types_.finish_struct(id);
  return true;
}

FunctionId Checker::instantiate(FunctionId generic_id, Type arguments, Span use) {
  if (arguments == Type::error || program_[generic_id].type == Type::error) return FunctionId::none;
  mention(generic_id, use);
  if (const FunctionId known = instances_.find(generic_id, arguments); known != FunctionId::none) return known;
  Function& generic = program_[generic_id];
  const FunctionId asked_by = top_frame().function;
  uint32_t depth = 0;
  for (FunctionId asker = asked_by; program_[asker].generic != FunctionId::none; asker = program_[asker].asked_by)
    ++depth;
  if (depth >= max_instance_depth || ++instance_count_ > max_instances) {
    if (!generic.has_errors)
      error(use, "'{}' needs ever more instances; the limits are {} deep and {} in all",
            {generic.name, max_instance_depth, max_instances})
          .hint("a generic that calls itself with larger type arguments never ends");
    generic.has_errors = true;
    return FunctionId::none;
  }
  const FunctionKind kind = generic.link_name == Name::none ? FunctionKind::ordinary : FunctionKind::external;
  const FunctionId id =
      program_.add_function(kind, generic.name, generic.span, types_.substitute(generic.type, arguments), generic.view);
  Function& instance = program_[id];
  instance.is_defined = true;
  instance.effect = generic.effect;
  instance.link_name = generic.link_name;
  instance.type_arguments = arguments;
  instance.generic = generic_id;
  instance.first_use = use;
  instance.asked_by = asked_by;
  pending_.push_back(id);
  return instances_.slot(generic_id, arguments) = id;
}

// Binds the placeholders that are still free. Disagreements are left for the arguments' own checks to report.
void Checker::match(Type pattern, Type actual, TypeList& bindings) const {
  const TypeInfo& wanted = types_[pattern];
  const TypeInfo& found = types_[actual];
  if (!wanted.has_placeholder) return;
  if (wanted.kind == TypeKind::placeholder) {
    const bool can_bind = types_.is_small(actual) && actual != Type::null && found.kind != TypeKind::function_address;
    if (can_bind && bindings[wanted.position] == Type::none) bindings[wanted.position] = actual;
    return;
  }
  if (found.kind == TypeKind::function_address) return match(pattern, found.element, bindings);
  if (wanted.kind != found.kind || wanted.count != found.count) return;
  if (wanted.kind == TypeKind::structure) {
    if (types_.struct_of(pattern).generic == types_.struct_of(actual).generic)
      match(types_.struct_of(pattern).arguments, types_.struct_of(actual).arguments, bindings);
    return;
  }
  for (uint32_t number = 0; number < wanted.count; ++number)
    match(types_.parameter(pattern, number), types_.parameter(actual, number), bindings);
  match(wanted.element, found.element, bindings);
}

Type Checker::infer_type_arguments(FunctionId id, const Node& call) {
  const Function& generic = program_[id];
  TypeList bindings;
  while (bindings.size() < types_.count(generic.type_arguments)) bindings.push_back(Type::none);
  // An `int` can widen, so an argument for a bare T has its say last, unless it is a `long`.
  for (const bool is_last_pass : {false, true}) {
    uint32_t number = 0;
    for (const Node& argument : program_.list(call.first)) {
      if (argument.type == Type::error) return Type::error;
      if (number == types_.count(generic.type)) break;
      const Type pattern = types_.parameter(generic.type, number++);
      if (is_last_pass || argument.type == Type::long_ || !types_.is(pattern, TypeKind::placeholder))
        match(pattern, argument.type, bindings);
    }
  }
  const uint32_t unbound = bindings.find(Type::none);
  if (unbound == bindings.size()) return types_.list(bindings);
  if (program_.list(call.first).size() != types_.count(generic.type)) {
    report_argument_count(call, generic.type, id);
    return Type::error;
  }
  error(call.span, "the arguments do not say what '{}' is in this call of '{}'",
        {types_.parameter(generic.type_arguments, unbound), generic.name})
      .note(generic.span, "'{}' is '{}'", {generic.name, generic.type})
      .hint("write the type arguments: '{}<{}>(...)'; they cannot be structs",
            {generic.name, types_.describe_list(generic.type_arguments, program_.names)});
  return Type::error;
}

// Shows the nearest requests, and always the one that started the chain.
void Checker::note_instantiation(FunctionId id, Diagnostic& diagnostic) const {
  for (uint32_t shown = 0; program_[id].generic != FunctionId::none; id = program_[id].asked_by) {
    const bool is_first = program_[program_[id].asked_by].generic == FunctionId::none;
    const bool repeats = program_[id].first_use.begin ==
                         (diagnostic.notes.empty() ? diagnostic.span : diagnostic.notes.back().span).begin;
    if (is_first || (!repeats && ++shown < max_instance_notes))
      diagnostic.note(program_[id].first_use, fill("in '{}', which is asked for here", {program_.function_name(id)}));
  }
}

}  // namespace c0n::frontend
