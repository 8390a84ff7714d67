// Terms as a program would write them.
#include <algorithm>

#include "ir/proof/wording.h"

namespace c0n::ir::proof {
namespace {

constexpr const char* unnamed = "...";
constexpr uint32_t deepest_closure = 4;

const char* spelling(Op op) {
  switch (op) {
    case Op::div: return "/";
    case Op::rem: return "%";
    case Op::bit_and: return "&";
    case Op::bit_or: return "|";
    case Op::bit_xor: return "^";
    case Op::shift_left: return "<<";
    case Op::shift_right: return ">>";
    default: return nullptr;
  }
}

}  // namespace

std::string Wording::capture_name(FunctionId function, uint32_t number) const {
  const auto& names = module_.source_notes.capture_names;
  bool is_known = names.contains(function) && number < names[function].size() && !names[function][number].empty();
  return is_known ? names[function][number] : unnamed;
}

// The name under which the closure, or one that it holds, captured the value.
std::string Wording::outer_name(Value value, Value closure, uint32_t depth) const {
  const Function& owner = construct_.owner;
  if (owner[closure].op != Op::closure || depth == deepest_closure) return unnamed;
  auto captures = owner.operands(closure);
  if (auto found = std::ranges::find(captures, value); found != captures.end())
    return capture_name(owner[closure].callee(), found - captures.begin());
  for (Value inner : captures)
    if (std::string found = outer_name(value, inner, depth + 1); found != unnamed) return found;
  return unnamed;
}

std::string Wording::name(Term term) const {
  Node node = terms_[term];
  switch (node.kind) {
    case Kind::sum:
    case Kind::product: return sum(term);
    case Kind::total: return construct_.loop.reductions[node.label()].name;
    case Kind::outer:
      if (construct_.owner[node.value()].type == Type::ptr && node.label() < construct_.captures.size())
        return capture_name(construct_.body, node.label());
      return outer_name(node.value(), construct_.operands[loop_operand::body], 0);
    case Kind::choice: return "(... ? " + name(node.b) + " : " + name(node.c) + ")";
    case Kind::operation:
      if (node.op == Op::length) return "\\length(" + name(node.a) + ")";
      return spelling(node.op) ? operand(node.a) + " " + spelling(node.op) + " " + operand(node.b) : unnamed;
    case Kind::step:
    case Kind::deep: {
      const Step& step = terms_[node.step()];
      std::string base = node.kind == Kind::deep ? unnamed : name(node.a);
      if (step.kind == Step::Kind::capture) return capture_name(FunctionId(step.subject), capture_number(step.offset));
      if (step.kind == Step::Kind::cast) return base;
      return part_of(base, MemoryClass(step.subject), step.scale == 0 ? std::nullopt : std::optional(node.index()));
    }
    default: return term == Term::counter ? construct_.loop.counter_name : unnamed;
  }
}

std::string Wording::operand(Term term) const {
  std::string text = name(term);
  return !text.contains(' ') ? text : "(" + text + ")";
}

std::string Wording::sum(Term term) const {
  Terms::Parts parts = terms_.parts(term);
  std::stable_partition(parts.begin(), parts.end(),
                        [](const Terms::Part& part) { return part.monomial != Term::none && part.coefficient > 0; });
  std::string text;
  for (const Terms::Part& part : parts) {
    std::string product = part.monomial == Term::none || std::abs(part.coefficient) != 1
                              ? std::to_string(std::abs(part.coefficient))
                              : "";
    for (Term atom : terms_.factors(part.monomial)) product += (product.empty() ? "" : " * ") + operand(atom);
    text += (part.coefficient < 0 ? (text.empty() ? "-" : " - ") : text.empty() ? "" : " + ") + product;
  }
  return text.empty() ? "0" : text;
}

std::string Wording::part_of(const std::string& object, MemoryClass memory, std::optional<IndexId> index) const {
  const std::string& field = module_.source_notes.field_names[memory];
  if (!index && field.empty()) return "*" + object;
  std::string base = object.starts_with('*') ? "(" + object + ")" : object;
  if (!index) return base + "->" + field;
  std::string inside = terms_[*index].is_exact ? name(terms_[*index].range.low) : unnamed;
  if (inside.contains(unnamed)) inside = unnamed;
  bool is_named = construct_.loop.names_element && inside == construct_.loop.counter_name;
  return (is_named ? inside : base + "[" + inside + "]") + (field.empty() ? "" : "." + field);
}

std::string Wording::place(const Access& access) const {
  if (access.extent != Access::Extent::one) return name(access.object);
  if (terms_.is(access.object, Kind::deep) && !access.is_element) return part_of(unnamed, access.memory, std::nullopt);
  return part_of(name(access.object), access.memory, access.is_element ? std::optional(access.index) : std::nullopt);
}

std::string Wording::names(const std::vector<Claim>& claims, std::string_view conjunction) const {
  std::vector<std::string> all;
  for (const Claim& claim : claims)
    if (std::string text = "'" + name(claim.object) + "'"; !std::ranges::contains(all, text)) all.push_back(text);
  std::string text = all[0];
  for (size_t at = 1; at < all.size(); ++at) text += (at + 1 < all.size() ? ", " : std::string(conjunction)) + all[at];
  return text;
}

}  // namespace c0n::ir::proof
