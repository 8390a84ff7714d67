// Declares functions in the module, and numbers memory classes and tags.
#include "frontend/lower/symbols.h"

#include "frontend/tree/operators.h"
#include "runtime/abi.h"

namespace c0n::frontend {
namespace {

constexpr uint32_t max_tag = (1U << (64 - abi::tag_shift)) - 1;

// The runtime has to know of every thread that may run c0n code.
std::string_view symbol_for_c_name(std::string_view name) {
  if (name == "pthread_create") return abi::symbol::pthread_create;
  if (name == "pthread_join") return abi::symbol::pthread_join;
  return name;
}

}  // namespace

Symbols::Entry& Symbols::entry(FunctionId id) {
  if (!entries_.contains(id)) entries_.resize(program_.functions.size());
  return entries_[id];
}

ir::Declaration Symbols::declaration(std::string name, Type signature, Location location) const {
  const Types& types = program_.types;
  ir::Declaration declared;
  declared.name = std::move(name);
  declared.location = location;
  declared.result = ir_type(types.element(signature));
  for (uint32_t number = 0; number < types.count(signature); ++number)
    declared.parameters.push_back(ir_type(types.parameter(signature, number)));
  return declared;
}

ir::FunctionId Symbols::add_generated(std::string name, Type signature, Location location) {
  return module_.add_function(declaration(std::move(name), signature, location));
}

ir::FunctionId Symbols::function(FunctionId id) {
  ir::FunctionId& known = entry(id).with_body;
  if (known != ir::FunctionId::none) return known;
  const Function& function = program_[id];
  std::string name = program_.function_name(id);
  if (function.kind == FunctionKind::closure) name += ".closure";
  known = add_generated(std::move(name), function.type, function.span.begin);
  module_[known].in_library = program_[function.view.unit].realm == library_realm;
  queue_.push_back(id);
  return known;
}

ir::FunctionId Symbols::function_value(FunctionId id) {
  const ir::FunctionId code = function(id);
  if (program_[id].captures == VariableList::empty)
    add_static_value(program_[id].type, code);
  else
    module_[code].signature = signature(program_[id].type);
  return code;
}

void Symbols::add_static_value(Type type, ir::FunctionId function) {
  if (module_[function].signature == 0) static_values_.push_back({type, function});
  module_[function].signature = signature(type);
}

ir::FunctionId Symbols::external(FunctionId id) {
  ir::FunctionId& known = entry(id).external;
  if (known != ir::FunctionId::none) return known;
  const Function& function = program_[id];
  const bool follows_c = function.link_name == Name::none;
  const std::string_view name =
      follows_c ? symbol_for_c_name(program_.names.text(function.name)) : program_.names.text(function.link_name);
  ir::Declaration declared = declaration(std::string(name), function.type, function.span.begin);
  declared.linkage = ir::Linkage::external;
  declared.variadic = function.is_variadic;
  declared.no_return = function.effect == ExternEffect::no_return;
  declared.effects = effects(function);
  if (follows_c) use_c_types(declared, function.type);
  return known = module_.add_function(std::move(declared));
}

void Symbols::use_c_types(ir::Declaration& declaration, Type signature) const {
  for (uint32_t number = 0; number < declaration.parameters.size(); ++number)
    if (program_.types.layout(program_.types.parameter(signature, number)).size == 1)
      declaration.parameters[number] = ir::Type::i8;
}

ir::Effects Symbols::effects(const Function& function) const {
  if (function.effect == ExternEffect::anything) return ir::Effects::anything();
  ir::Effects effects{.prints = function.effect == ExternEffect::prints,
                      .uses_system = function.effect == ExternEffect::system};
  if (function.is_variadic) effects.reads = ir::all_classes;
  // Strings never change, so only other pointers can lead to memory that matters.
  for (uint32_t number = 0; number < program_.types.count(function.type); ++number) {
    const Type parameter = program_.types.parameter(function.type, number);
    if (ir_type(parameter) == ir::Type::ptr && parameter != Type::string) effects.reads = ir::all_classes;
  }
  return effects;
}

ir::MemoryClass Symbols::memory_class(Type root, bool is_element, uint32_t offset) {
  ir::MemoryClass& known = memory_classes_.slot(root, 2 * offset + is_element);
  if (known != ir::MemoryClass{}) return known;
  known = module_.add_memory_class();
  parts_.push_back({known, root, offset});
  return known;
}

// A constant's string may be used many times.
ir::StringId Symbols::string(const Node& literal) {
  ir::StringId& known = strings_.slot(literal.literal, 0);
  if (known == ir::StringId::empty) known = module_.add_string(program_.string(literal));
  return known;
}

uint32_t Symbols::tag(Type type, Span use) {
  uint32_t& known = tags_.slot(type, 0);
  if (known != 0) return known;
  known = module_.tag_names.size();
  if (known == max_tag + 1) program_.error(use, "too many types are cast to 'void*'; the limit is {}", {max_tag});
  module_.tag_names.push_back(module_.add_string(program_.types.describe(type, program_.names)));
  return known;
}

}  // namespace c0n::frontend
