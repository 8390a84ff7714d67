// Checks printf and format, and rewrites them into calls of the runtime: one for each piece of the format.
#include "frontend/check/checker.h"

namespace c0n::frontend {
namespace {

constexpr size_t max_width_digits = 4;

// The conversion at the front of the text: %, flags, width, precision, `l` and a letter, as far as they are there.
std::string_view conversion_at(std::string_view text) {
  size_t end = text.find_first_not_of("-+ #0", 1);
  end = text.find_first_not_of("0123456789", end);
  if (end < text.size() && text[end] == '.') end = text.find_first_not_of("0123456789", end + 1);
  if (end < text.size() && text[end] == 'l') ++end;
  while (end < text.size() - 1 && (text[end + 1] & 0xC0) == 0x80) ++end;
  return end < text.size() ? text.substr(0, end + 1) : text;
}

// Type::none if there is no such conversion.
Type type_of(std::string_view conversion) {
  if (conversion.ends_with("ld") || conversion.ends_with("lx")) return Type::long_;
  if (conversion.contains('l')) return Type::none;
  switch (conversion.back()) {
    case 'd':
    case 'x': return Type::int_;
    case 'c': return Type::char_;
    case 's': return Type::string;
    case 'e':
    case 'f':
    case 'g': return Type::double_;
    default: return Type::none;
  }
}

bool is_in_c0(std::string_view conversion) { return conversion == "%d" || conversion == "%s" || conversion == "%c"; }

bool is_too_wide(std::string_view conversion) {
  size_t digits = 0;
  for (const char byte : conversion) {
    digits = byte >= (digits == 0 ? '1' : '0') && byte <= '9' ? digits + 1 : 0;
    if (digits > max_width_digits) return true;
  }
  return false;
}

const char* conversion_for(Type type) {
  switch (type) {
    case Type::int_: return "%d";
    case Type::long_: return "%ld";
    case Type::double_: return "%f";
    case Type::char_: return "%c";
    case Type::string: return "%s";
    default: return nullptr;
  }
}

}  // namespace

NodeId Checker::make_string(std::string_view text, Span span) {
  const NodeId id = program_.add_node(NodeKind::string, span);
  node(id).type = Type::string;
  node(id).literal = program_.add_string(text);
  return id;
}

NodeId Checker::call_runtime(RuntimeFunction which, Span span, NodeId first, NodeId second) {
  node(first).next = second;
  const NodeId id = program_.add_node(NodeKind::call, span, first);
  node(id).function = program_.runtime_function(which);
  node(id).type = types_.element(program_[node(id).function].type);
  return id;
}

bool Checker::check_conversion(std::string_view conversion, const Node& format, NodeId argument) {
  const Type type = type_of(conversion);
  if (type == Type::none) {
    error(format.span, "unknown conversion '{}'", {conversion})
        .hint("the conversions are {}, and '%%' stands for a '%'",
              {is_c0n() ? "%d %x %ld %lx %f %e %g %s %c" : "%d %s %c"});
    return false;
  }
  if (!is_in_c0(conversion)) require_standard(Standard::c0n, format.span, fill("the conversion '{}'", {conversion}));
  if (!is_in_c0(conversion) && !is_c0n()) return false;
  if (is_too_wide(conversion)) error(format.span, "a width or a precision can be at most 9999");
  if (argument == NodeId::none) {
    error(format.span, "there is no argument for this format's '{}'", {conversion});
    return false;
  }
  Node& value = node(argument);
  if (coerce(value, type)) return true;
  const Report report = error(value.span, "'{}' needs '{}', but this is '{}'", {conversion, type, value.type});
  if (conversion_for(value.type)) report.hint("use '{}' for it", {conversion_for(value.type)});
  if (value.type == Type::bool_) report.hint("use '%s' with 'b ? \"true\" : \"false\"'");
  return true;
}

// A call that prints the argument, or an expression that gives its text.
NodeId Checker::format_piece(std::string_view conversion, NodeId argument, Output output) {
  using enum RuntimeFunction;
  const bool prints = output == Output::each_printed;
  const Span span = node(argument).span;
  node(argument).next = NodeId::none;
  if (conversion == "%s") return prints ? call_runtime(print, span, argument) : argument;
  if (conversion == "%d") return call_runtime(prints ? print_int : string_from_int, span, argument);
  // A NUL ends a string, but printf has to write it.
  if (conversion == "%c" && output != Output::printed_together)
    return call_runtime(prints ? print_char : string_from_char, span, argument);
  const Type type = type_of(conversion);
  const bool is_printed_char = type == Type::char_ && output != Output::joined;
  const RuntimeFunction formatter = is_printed_char         ? format_printed_char
                                    : type == Type::long_   ? format_long
                                    : type == Type::double_ ? format_double
                                    : type == Type::string  ? format_string
                                                            : format_int;
  return call_runtime(formatter, span, make_string(conversion, span), argument);
}

// Halving keeps the tree shallow, and the copying short.
NodeId Checker::join_pieces(std::span<const NodeId> pieces, Span span) {
  if (pieces.size() <= 1) return pieces.empty() ? make_string("", span) : pieces[0];
  const NodeId front = join_pieces(pieces.first(pieces.size() / 2), span);
  const NodeId back = join_pieces(pieces.subspan(pieces.size() / 2), span);
  return call_runtime(RuntimeFunction::string_join, span, front, back);
}

bool Checker::split_format(const Node& format, Output output, SmallVector<NodeId, 8>& pieces) {
  const std::string whole(program_.string(format));
  NodeId argument = format.next;
  std::string plain;
  const auto end_plain_text = [&] {
    if (!plain.empty()) pieces.push_back(format_piece("%s", make_string(plain, format.span), output));
    plain.clear();
  };
  for (std::string_view rest = whole; !rest.empty();) {
    if (rest[0] != '%' || rest.starts_with("%%")) {
      plain += rest[0];
      rest.remove_prefix(rest[0] == '%' ? 2 : 1);
      continue;
    }
    end_plain_text();
    const std::string_view conversion = conversion_at(rest);
    rest.remove_prefix(conversion.size());
    if (!check_conversion(conversion, format, argument)) return false;
    const NodeId following = node(argument).next;
    pieces.push_back(format_piece(conversion, argument, output));
    argument = following;
  }
  end_plain_text();
  if (argument != NodeId::none) error(node(argument).span, "the format has no conversion for this argument");
  return true;
}

Type Checker::check_format(Node& call, Builtin builtin) {
  const Type result = builtin == Builtin::printf ? Type::void_ : Type::string;
  const Node& format = node(call.first);
  const bool is_literal = format.kind == NodeKind::string && !format.has(Node::parenthesized);
  for (Node& argument : program_.list(call.first)) check(argument);
  if (!is_literal) {
    error(call.first == NodeId::none ? call.span : format.span, "the first argument of '{}' must be a string literal",
          {text(node(call.second))})
        .hint("to use a string that is computed, write '{}(\"%s\", s)'", {text(node(call.second))});
    return result;
  }
  // In C0 each piece is printed before the next argument is evaluated.
  const Output output = builtin == Builtin::format ? Output::joined
                        : is_c0n()                 ? Output::printed_together
                                                   : Output::each_printed;
  SmallVector<NodeId, 8> pieces;
  if (!split_format(format, output, pieces)) return result;

  NodeList steps;
  if (output == Output::each_printed) {
    for (const NodeId piece : pieces) steps.append(program_.nodes, piece);
  } else {
    const NodeId joined = join_pieces(pieces, call.span);
    steps.append(program_.nodes,
                 builtin == Builtin::printf ? call_runtime(RuntimeFunction::print, call.span, joined) : joined);
  }
  call.kind = NodeKind::sequence;
  call.first = steps.first;
  call.second = NodeId::none;
  return result;
}

}  // namespace c0n::frontend
