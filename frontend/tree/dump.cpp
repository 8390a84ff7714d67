// The tree has not passed the checker's depth limit yet, so it is walked with a stack of our own.
#include "frontend/tree/dump.h"

#include <algorithm>

namespace c0n::frontend {
namespace {

constexpr uint32_t max_indent = 80;

constexpr std::string_view kind_names[] = {
#define NODE(name) #name,
#include "frontend/tree/nodes.def"
};

std::string describe(const Program& program, const Node& node) {
  std::string_view kind = kind_names[size_t(node.kind)];
  if (kind.ends_with('_')) kind.remove_suffix(1);
  switch (node.kind) {
    case NodeKind::integer:
      if (node.has(Node::implicit)) return "1";
      [[fallthrough]];
    case NodeKind::wide:
    case NodeKind::string: return std::string(program.sources.text(node.span));
    case NodeKind::name:
      if (node.type == Type::none) return std::string(program.names.text(node.name));
      return word(program, "{}<{}>", {node.name, program.types.describe_list(node.type, program.names)});
    case NodeKind::address:
    case NodeKind::field: return word(program, "{} {}", {kind, node.name});
    case NodeKind::declare:
      return word(program, node.type == Type::none ? "declare {}" : "declare {}: {}", {node.name, node.type});
    case NodeKind::allocate:
    case NodeKind::allocate_array:
    case NodeKind::has_tag:
    case NodeKind::size_of:
    case NodeKind::cast:
    case NodeKind::closure: return word(program, "{} {}", {kind, node.written});
    case NodeKind::call_value: return "call";
    case NodeKind::dereference: return "dereference";
    default: break;
  }
  if (node.op != Token::none) return word(program, "{} {}", {kind, node.op});
  return std::string(kind) + (node.has(Node::is_mutable) ? " mut" : "");
}

void dump_list(Program& program, NodeId first) {
  std::vector<std::pair<NodeId, uint32_t>> stack{{first, 1}};
  while (!stack.empty()) {
    const auto [id, depth] = stack.back();
    stack.pop_back();
    if (id == NodeId::none) continue;
    const Node& node = program[id];
    program.ast.append(2 * std::min(depth, max_indent), ' ') += describe(program, node) + '\n';
    const bool callee_first = node.kind == NodeKind::call_value;
    stack.emplace_back(node.next, depth);
    for (const NodeId child :
         {node.third, callee_first ? node.first : node.second, callee_first ? node.second : node.first})
      stack.emplace_back(child, depth + 1);
  }
}

const char* heading(const Declaration& declaration) {
  switch (declaration.kind) {
    case DeclarationKind::struct_declaration: return "struct {};";
    case DeclarationKind::struct_definition: return "struct {}";
    case DeclarationKind::type_alias: return "typedef {} = {}";
    case DeclarationKind::function_type: return "typedef function {} -> {}";
    case DeclarationKind::constant: return declaration.type == Type::none ? "const {}" : "const {}: {}";
    case DeclarationKind::function: return declaration.is_extern ? "extern function {} -> {}" : "function {} -> {}";
    default: return nullptr;
  }
}

}  // namespace

void dump(Program& program, const Declaration& declaration) {
  if (!declaration.used.empty()) program.ast += "#use " + std::string(program.sources.text(declaration.span)) + '\n';
  if (!heading(declaration)) return;
  std::string name(program.names.text(declaration.name));
  if (declaration.type_parameters != Type::none)
    name += '<' + program.types.describe_list(declaration.type_parameters, program.names) + '>';
  program.ast += word(program, heading(declaration), {name, declaration.type}) + '\n';
  for (const NodeId part : {declaration.members, declaration.contracts, declaration.body}) dump_list(program, part);
}

}  // namespace c0n::frontend
