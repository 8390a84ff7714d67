#include "frontend/query.h"

#include <algorithm>

#include "frontend/loader.h"
#include "frontend/syntax/lexer.h"

namespace c0n::frontend {
namespace {

using Kind = Meaning::Kind;

bool opens_scope(NodeKind kind) {
  return kind == NodeKind::block || kind == NodeKind::for_range || kind == NodeKind::for_each ||
         kind == NodeKind::closure;
}

class Query {
public:
  Query(Program& program, const Unit& unit) : program_(program), types_(program.types), unit_(unit) {}

  Answer answer(Location cursor) {
    Answer answer;
    if (!find_word(cursor)) return answer;
    answer.word = word_.span;
    if (previous_ == Token::dot || previous_ == Token::arrow) add_fields();
    if (previous_ == Token::struct_) add_tags();
    // An arrow may also lead to a function's result type.
    if (found_.empty() && !is_field_) {
      add_variables();
      add_globals();
      add_keywords();
    }
    for (Meaning& meaning : found_) {
      if (!answer.meaning && meaning.kind != Kind::keyword && meaning.name == text(word_.span))
        answer.meaning = meaning;
      const bool comes_later =
          program_.sources.file_of(meaning.declared.begin) == unit_.file && meaning.declared.begin >= word_.span.begin;
      if (!comes_later) answer.candidates.push_back(std::move(meaning));
    }
    if (answer.meaning && answer.meaning->kind == Kind::function)
      answer.contracts = contracts(answer.meaning->declared);
    return answer;
  }

private:
  std::string_view text(Span span) const { return program_.sources.text(span); }
  bool is_c0n() const { return unit_.standard == Standard::c0n; }
  Lexer lexer_at(Location start) const {
    return {program_.sources, program_.sources.file_of(start), start, unit_.standard, program_.names};
  }

  // Reading from the start of the declaration leaves out what only looks like a word, in a comment or a string.
  bool find_word(Location cursor) {
    start_ = program_.sources.start(unit_.file);
    for (const Location start : program_.declaration_starts)
      if (start <= cursor) start_ = std::max(start_, start);
    Lexer lexer = lexer_at(start_);
    for (word_ = lexer.next(); word_.kind != Token::end && word_.span.begin <= cursor; word_ = lexer.next()) {
      if (word_.name != Name::none && cursor <= word_.span.end) return true;
      previous_ = word_.kind;
    }
    return false;
  }

  std::string typed(std::string_view name, Type type) const {
    if (type == Type::none) return std::string(name);
    return is_c0n() ? word(program_, "{}: {}", {name, type}) : word(program_, "{} {}", {type, name});
  }

  void add_fields() {
    for (const NodeId id : program_.nodes.ids()) {
      const Node& access = program_[id];
      if (access.kind != NodeKind::field || access.span.end < word_.span.end) continue;
      const Node& operand = program_[access.first];
      if (operand.span.end > word_.span.begin) continue;
      is_field_ = true;
      if (!types_.is(operand.type, TypeKind::structure)) continue;
      const Struct& owner = types_.struct_of(operand.type);
      for (uint32_t number = 0; number < owner.field_count; ++number) {
        const Field& field = types_[owner.field(number)];
        const std::string name(program_.names.text(field.name));
        found_.push_back({Kind::field, name, typed(name, field.type), field.span});
      }
      return;
    }
  }

  void add_tags() {
    for (const Name name : program_.names.all())
      if (const StructId tag = program_.names.binding(name).tag[program_realm]; tag != StructId::none)
        found_.push_back({Kind::type, std::string(program_.names.text(name)), word(program_, "struct {}", {name}),
                          types_[tag].span});
  }

  // Those declared before the word, but not in a scope that has ended. The innermost come first.
  void add_variables() {
    std::vector<const Node*> nodes;
    for (const NodeId id : program_.nodes.ids()) {
      const Node& node = program_[id];
      const bool is_wanted = node.kind == NodeKind::declare
                                 ? node.span.begin <= word_.span.begin
                                 : opens_scope(node.kind) && node.span.end <= word_.span.begin;
      if (is_wanted && node.span.begin >= start_) nodes.push_back(&node);
    }
    std::ranges::stable_sort(nodes, [](auto* a, auto* b) { return a->span.begin < b->span.begin; });
    Location ended = start_;
    for (const Node* node : nodes) {
      if (node->kind != NodeKind::declare) ended = std::max(ended, node->span.end);
      if (node->span.begin < ended) continue;
      // A generic is read once for each instance too, and only those readings know the type of a `let`.
      const bool is_repeat = !found_.empty() && found_.back().declared.begin == node->span.begin;
      if (!is_repeat) found_.push_back({Kind::variable, std::string(text(node->span)), {}, node->span});
      Meaning& variable = found_.back();
      if (variable.summary.size() <= variable.name.size()) variable.summary = typed(variable.name, node->type);
    }
    std::ranges::reverse(found_);
  }

  void add_globals() {
    for (const Name name : program_.names.all()) {
      const Global& global = program_[program_.names.binding(name).global[program_realm]];
      const auto add = [&](Kind kind, std::string summary, Span span) {
        found_.push_back({kind, std::string(program_.names.text(name)), std::move(summary), span});
      };
      switch (global.kind) {
        case GlobalKind::none: break;
        case GlobalKind::builtin: add(Kind::function, word(program_, "{}(\"format\", ...)", {name}), {}); break;
        case GlobalKind::function: add(Kind::function, heading(global.function), program_[global.function].span); break;
        case GlobalKind::constant:
          add(Kind::constant,
              word(program_, "const {}: {} = {}", {name, global.type, text(program_[global.value].span)}), global.span);
          break;
        default: add(Kind::type, type_heading(global), global.span);
      }
    }
  }

  std::string type_heading(const Global& global) const {
    if (types_.is(global.type, TypeKind::structure) && types_.struct_of(global.type).has_bare_name)
      return word(program_, "struct {}", {global.type});
    const bool is_function = types_.is(global.type, TypeKind::named_function);
    return word(program_, "typedef {} {}", {is_function ? types_.element(global.type) : global.type, global.name});
  }

  std::string heading(FunctionId id) const {
    const Function& function = program_[id];
    std::string head(program_.names.text(function.name));
    if (function.type_arguments != Type::none)
      head += '<' + types_.describe_list(function.type_arguments, program_.names) + '>';
    std::string parameters;
    for (const Node& parameter : program_.list(function.parameters))
      parameters += (parameters.empty() ? "" : ", ") + typed(text(parameter.span), parameter.type);
    head += '(' + parameters + (function.is_variadic ? ", ...)" : ")");
    const std::string result = types_.describe(types_.element(function.type), program_.names);
    return is_c0n() ? "fn " + head + (result == "void" ? "" : " -> " + result) : result + ' ' + head;
  }

  void add_keywords() {
    for (const TokenInfo& keyword : std::span(token_table).last(keyword_count))
      if (keyword.standard <= unit_.standard) found_.push_back({Kind::keyword, std::string(keyword.spelling)});
  }

  // The annotations between a function's name and its body or semicolon.
  std::string_view contracts(Span name) const {
    if (name.begin == Location::none) return {};
    Lexer lexer = lexer_at(name.begin);
    Span all;
    bool is_inside = false;
    for (Lexeme token = lexer.next(); token.kind != Token::end; token = lexer.next()) {
      if (!is_inside && (token.kind == Token::left_brace || token.kind == Token::semicolon)) break;
      if (token.kind == Token::annotation_begin) is_inside = true;
      if (is_inside) all = {all.begin == Location::none ? token.span.begin : all.begin, token.span.end};
      if (token.kind == Token::annotation_end) is_inside = false;
    }
    return text(all);
  }

  Program& program_;
  const Types& types_;
  const Unit& unit_;
  Location start_ = Location::none;  // of the top-level declaration that holds the word
  Lexeme word_;
  Token previous_ = Token::none;
  bool is_field_ = false;
  std::vector<Meaning> found_;
};

}  // namespace

Answer query(Options options, uint32_t offset, Sources& sources) {
  options.checks_past_errors = true;
  Diagnostics ignored;
  Program program(options, sources, ignored);
  Result result;
  read_program(program, result);
  for (const UnitId id : program.units.ids()) {
    const Unit& unit = program[id];
    if (id != UnitId::none && sources.path(unit.file) == options.inputs.back().path)
      return Query(program, unit).answer(sources.start(unit.file) + offset);
  }
  return {};
}

}  // namespace c0n::frontend
