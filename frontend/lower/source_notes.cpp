// Tells the proof of parallel loops the names that its messages use, and how far a C function can reach.
#include "frontend/lower/symbols.h"

namespace c0n::frontend {

std::string Symbols::field_name(Part part) const {
  const Types& types = program_.types;
  std::string name;
  while (types.is(part.root, TypeKind::structure)) {
    const Struct& owner = types.struct_of(part.root);
    uint32_t number = owner.field_count - 1;
    while (types[owner.field(number)].offset > part.offset) --number;
    const Field& field = types[owner.field(number)];
    if (!name.empty()) name += '.';
    name += program_.names.text(field.name);
    part.root = field.type;
    part.offset -= field.offset;
  }
  return name;
}

// The array behind `for x in xs` has no name of its own.
std::string Symbols::capture_name(const Function& function, VariableId variable) const {
  if (program_[variable].name != Name::none) return std::string(program_.names.text(program_[variable].name));
  if (!function.construct || function.construct->kind != NodeKind::parallel_for) return "";
  const Node& head = program_[program_[function.construct->first].first];
  if (variable != Variable::array(program_[head.third].variable)) return "";
  return std::string(program_.sources.text(program_[head.first].span));
}

bool Symbols::follows_pointers(const Function& external) const {
  const Types& types = program_.types;
  for (uint32_t number = 0; number < types.count(external.type); ++number) {
    const Type parameter = types.parameter(external.type, number);
    if (parameter == Type::void_pointer) return true;
    const bool is_address = types.is(parameter, TypeKind::pointer) || types.is(parameter, TypeKind::array);
    if (is_address && types.layout(types.element(parameter)).has_pointers) return true;
  }
  return external.is_variadic;
}

void Symbols::write_source_notes() {
  ir::SourceNotes& notes = module_.source_notes;
  if (!parts_.empty()) notes.field_names.resize(index_of(parts_.back().memory) + 1);
  for (const Part& part : parts_) notes.field_names[part.memory] = field_name(part);
  notes.capture_names.resize(module_.function_count());
  for (const FunctionId id : entries_.ids()) {
    const Entry& entry = entries_[id];
    if (entry.external != ir::FunctionId::none && follows_pointers(program_[id]))
      notes.following_pointers.push_back(entry.external);
    if (entry.with_body == ir::FunctionId::none) continue;
    for (const VariableId variable : program_[program_[id].captures])
      notes.capture_names[entry.with_body].push_back(capture_name(program_[id], variable));
  }
}

}  // namespace c0n::frontend
