// The program's smaller tables, and the signatures of the runtime's functions.
#include "frontend/tree/program.h"

#include <algorithm>

#include "frontend/tree/suggestions.h"
#include "runtime/abi.h"

namespace c0n::frontend {
namespace {

struct RuntimeSignature {
  const char* symbol;
  ExternEffect effect;
  Type result;
  Type parameters[2];
};

constexpr RuntimeSignature runtime_signatures[] = {
    {abi::symbol::error, ExternEffect::no_return, Type::void_, {Type::string}},
    {abi::symbol::abort, ExternEffect::no_return, Type::void_, {Type::string}},
    {abi::symbol::string_from_c, ExternEffect::pure, Type::string, {Type::void_pointer}},
    {abi::symbol::print, ExternEffect::prints, Type::void_, {Type::string}},
    {abi::symbol::print_int, ExternEffect::prints, Type::void_, {Type::int_}},
    {abi::symbol::print_char, ExternEffect::prints, Type::void_, {Type::char_}},
    {abi::symbol::string_join, ExternEffect::pure, Type::string, {Type::string, Type::string}},
    {abi::symbol::string_from_int, ExternEffect::pure, Type::string, {Type::int_}},
    {abi::symbol::string_from_char, ExternEffect::pure, Type::string, {Type::char_}},
    {abi::symbol::format_int, ExternEffect::pure, Type::string, {Type::string, Type::int_}},
    {abi::symbol::format_printed_char, ExternEffect::pure, Type::string, {Type::string, Type::char_}},
    {abi::symbol::format_long, ExternEffect::pure, Type::string, {Type::string, Type::long_}},
    {abi::symbol::format_double, ExternEffect::pure, Type::string, {Type::string, Type::double_}},
    {abi::symbol::format_string, ExternEffect::pure, Type::string, {Type::string, Type::string}},
};

}  // namespace

FunctionId Program::add_function(FunctionKind kind, Name name, Span span, Type type, View view) {
  const FunctionId id = functions.add({});
  Function& function = functions[id];
  function.kind = kind;
  function.name = name;
  function.span = span;
  function.type = type;
  function.view = view;
  function.outermost = id;
  return id;
}

VariableList Program::add_list(std::span<const VariableId> items) {
  if (items.empty()) return VariableList::empty;
  const auto list = VariableList(list_pool_.size());
  list_pool_.push_back(VariableId(items.size()));
  list_pool_.insert(list_pool_.end(), items.begin(), items.end());
  return list;
}

uint32_t Program::add_wide(int64_t bits) {
  wide_literals_.push_back(bits);
  return wide_literals_.size() - 1;
}

uint32_t Program::add_string(std::string_view text) {
  string_bytes_ += text;
  string_ends_.push_back(string_bytes_.size());
  return string_ends_.size() - 1;
}

std::string_view Program::string(const Node& literal) const {
  const uint32_t begin = string_ends_[literal.literal - 1];
  return {string_bytes_.data() + begin, string_ends_[literal.literal] - begin};
}

StructId Program::struct_named(Name name, Span span, Realm realm) {
  Binding& binding = names.binding(name);
  if (binding.tag[realm] != StructId::none) return binding.tag[realm];
  // A library shares a public tag with the program, unless the program has already given it other fields.
  StructId& public_tag = binding.tag[program_realm];
  const bool is_shared = realm == library_realm && !is_private(name) && !types[public_tag].is_defined;
  if (!is_shared) return binding.tag[realm] = types.add_struct(name, span);
  if (public_tag == StructId::none) public_tag = types.add_struct(name, span);
  return binding.tag[realm] = public_tag;
}

StructId Program::handle_struct(Type type) {
  if (!types.is(type, TypeKind::pointer) || !types.is(types.element(type), TypeKind::structure)) return StructId::none;
  const Struct& target = types.struct_of(types.element(type));
  const StructId id = names.binding(target.name).tag[library_realm];
  const bool has_own_fields = target.is_defined && sources.is_borrowed(sources.file_of(target.span.begin));
  return id != StructId::none && &types[id] == &target && !has_own_fields ? id : StructId::none;
}

FunctionId Program::runtime_function(RuntimeFunction which) {
  FunctionId& id = runtime_functions_[size_t(which)];
  if (id != FunctionId::none) return id;
  const RuntimeSignature& signature = runtime_signatures[size_t(which)];
  const size_t count = signature.parameters[1] == Type::none ? 1 : 2;
  const Name name = names.intern(signature.symbol);
  id = add_function(FunctionKind::external, name, {}, types.function({signature.parameters, count}, signature.result),
                    {});
  functions[id].link_name = name;
  functions[id].effect = signature.effect;
  functions[id].is_defined = true;
  return id;
}

std::string Program::function_name(FunctionId id) const {
  const Function& function = functions[id];
  std::string name(names.text(function.name));
  if (function.generic != FunctionId::none) name += '<' + types.describe_list(function.type_arguments, names) + '>';
  return name;
}

void Program::report_feature(const Unit& unit, Standard needed, Span span, std::string_view feature) {
  const std::pair<File, std::string> key{unit.file, feature};
  if (std::ranges::contains(reported_features_, key)) return;
  if (diagnostics.error_count() <= Diagnostics::max_kept) reported_features_.push_back(key);
  const char* level = needed == Standard::c1 ? "C1" : "c0n";
  const char* current = unit.standard == Standard::c1 ? "C1" : "C0";
  explain_standard(needed, error(span, "{} is a feature of {}, but this file is {}", {feature, level, current}));
}

Report Program::error(Span span, std::string_view pattern, Arguments arguments) {
  // A message about a type that is itself in error would only repeat an earlier one.
  for (const Argument& argument : arguments)
    if (argument.is_error_type() && diagnostics.has_errors()) return {};
  // So would one about an expression whose part has just been reported.
  const bool holds_last =
      span.begin <= last_error_.begin && (last_error_.end <= span.end || span.begin == last_error_.begin);
  if (span.begin != Location::none && holds_last) return {};
  last_error_ = span;
  return {*this, diagnostics.error(span, word(*this, pattern, arguments))};
}

Report Program::warning(Span span, std::string_view pattern, Arguments arguments) {
  return {*this, diagnostics.warning(span, word(*this, pattern, arguments))};
}

}  // namespace c0n::frontend
