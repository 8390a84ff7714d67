// The types of operators and of memory accesses.
#include "frontend/check/checker.h"
#include "frontend/tree/suggestions.h"

namespace c0n::frontend {

Type Checker::check(Node& expression) {
  if (too_deep(expression)) return expression.type = Type::error;
  ++depth_;
  const Type type = check_kind(expression);
  --depth_;
  return expression.type = type;
}

inline Type Checker::check_kind(Node& expression) {
  switch (expression.kind) {
    case NodeKind::integer:
    case NodeKind::wide:
    case NodeKind::string: return expression.type;
    case NodeKind::null: return Type::null;
    case NodeKind::name: return check_name(expression);
    case NodeKind::result: return check_result(expression);
    case NodeKind::address: return check_address(expression);
    case NodeKind::unary: return check_unary(expression);
    case NodeKind::binary: return check_binary(expression);
    case NodeKind::logical:
      for (const NodeId operand : {expression.first, expression.second})
        expect(operand, Type::bool_, expression.op == Token::and_and ? "an operand of '&&'" : "an operand of '||'");
      return Type::bool_;
    case NodeKind::conditional: return check_conditional(expression);
    case NodeKind::dereference: return check_dereference(expression);
    case NodeKind::field: return check_field(expression);
    case NodeKind::index: return check_index(expression);
    case NodeKind::allocate:
    case NodeKind::allocate_array: return check_allocation(expression);
    case NodeKind::length: return check_length(expression);
    case NodeKind::has_tag: return check_has_tag(expression);
    case NodeKind::size_of: return check_size_of(expression);
    case NodeKind::cast: return check_cast(expression);
    case NodeKind::call_value: return check_call(expression);
    case NodeKind::closure: return check_closure(expression);
    case NodeKind::spawn: return report_misplaced_spawn(expression);
    default: return Type::error;
  }
}

Type Checker::check_value(Node& expression) {
  const Type type = check(expression);
  if (type == Type::void_) error(expression.span, "this call gives no value");
  if (type != Type::void_ && require_small(type, expression.span, "a value")) return type;
  return expression.type = Type::error;
}

Type Checker::check_unary(Node& expression) {
  if (expression.op == Token::bang) {
    expect(expression.first, Type::bool_, "the operand of '!'");
    return Type::bool_;
  }
  const Type type = check(expression.first);
  if (expression.op == Token::minus ? is_number(type) : is_integer(type)) return type;
  const Report report = error(expression.span, "'{}' cannot be applied to '{}'", {expression.op, type});
  if (type == Type::bool_) report.hint("the opposite of a 'bool' is written with '!'");
  return Type::error;
}

Type Checker::check_binary(Node& expression) {
  check(expression.first);
  check(expression.second);
  if (!is_comparison(expression.op))
    return check_arithmetic(expression.op, node(expression.first), node(expression.second), expression);
  check_comparison(expression);
  return Type::bool_;
}

Type Checker::check_arithmetic(Token op, Node& left, Node& right, const Node& whole) {
  if (left.type == Type::int_ && right.type == Type::int_) return Type::int_;
  if (is_integer(left.type) && is_integer(right.type)) {
    coerce(left, Type::long_);
    if (!is_shift(op)) coerce(right, Type::long_);
    return Type::long_;
  }
  const bool takes_doubles = op == Token::plus || op == Token::minus || op == Token::star || op == Token::slash;
  if (takes_doubles && left.type == Type::double_ && right.type == Type::double_) return Type::double_;
  report_operands(op, left, right, whole);
  return Type::error;
}

void Checker::check_comparison(Node& expression) {
  Node& left = node(expression.first);
  Node& right = node(expression.second);
  if (is_integer(left.type) && is_integer(right.type)) {
    if (left.type != right.type) coerce(left.type == Type::int_ ? left : right, Type::long_);
    return;
  }
  const Type type = left.type;
  if (type == right.type && (type == Type::char_ || type == Type::double_)) return;
  if (is_equality(expression.op)) {
    const bool has_equality = type == Type::bool_ || type == Type::null || types_.is(type, TypeKind::pointer) ||
                              types_.is(type, TypeKind::array);
    if (type == right.type && has_equality) return;
    if (type == Type::null ? types_.accepts_null(right.type) : right.type == Type::null && types_.accepts_null(type))
      return;
  }
  report_operands(expression.op, left, right, expression);
}

void Checker::report_operands(Token op, const Node& left, const Node& right, const Node& whole) {
  if (right.has(Node::implicit) && right.kind == NodeKind::integer) {
    const Report report = error(whole.span, "'{}' cannot be applied to '{}'", {text(right), left.type});
    if (types_.is(left.type, TypeKind::pointer))
      report.hint("there is no pointer arithmetic; use an array and an index");
    return;
  }
  const Token written = whole.kind == NodeKind::assign ? with_assignment(op) : op;
  const Report report = error(whole.span, "'{}' cannot be applied to '{}' and '{}'", {written, left.type, right.type});
  const auto both = [&](Type type) { return left.type == type && right.type == type; };
  const auto either = [&](TypeKind kind) { return types_.is(left.type, kind) || types_.is(right.type, kind); };
  const bool is_bitwise = op == Token::ampersand || op == Token::bar || op == Token::caret;
  if (both(Type::string) && is_equality(op))
    report.hint("compare strings with '{}string_equal(a, b)' from <string>", {op == Token::equal ? "" : "!"});
  else if (both(Type::string) && is_comparison(op))
    report.hint("order strings with 'string_compare(a, b) {} 0' from <string>", {op});
  else if (op == Token::plus && (left.type == Type::string || right.type == Type::string))
    report.hint("join strings with 'string_join(a, b)' or 'format(...)' from <string>");
  else if (is_comparison(op) && left.kind == NodeKind::binary && is_comparison(left.op) &&
           !left.has(Node::parenthesized))
    report.hint("comparisons do not chain; write 'a < b && b < c'");
  else if (both(Type::bool_) && is_bitwise)
    report.hint("on 'bool' values, use '{}'", {op == Token::ampersand ? "&&" : op == Token::bar ? "||" : "!="});
  else if (is_bitwise && (left.type == Type::bool_ || right.type == Type::bool_))
    report.hint("'{}' binds less tightly than a comparison; add parentheses", {op});
  else if (either(TypeKind::structure) && is_equality(op))
    report.hint("compare the fields one by one, or compare pointers to the structs");
  else if (either(TypeKind::pointer) && (op == Token::plus || op == Token::minus))
    report.hint("there is no pointer arithmetic; use an array and an index");
  else if (either(TypeKind::function) && is_equality(op) && left.type == right.type)
    report.hint("a function value can be compared only with NULL");
  else if (left.type == Type::null || left.type == Type::char_ ||
           (is_integer(left.type) && right.type == Type::double_))
    explain_conversion(left, both(Type::char_) ? Type::int_ : right.type, report);
  else
    explain_conversion(right, left.type, report);
}

Type Checker::check_conditional(Node& expression) {
  expect(expression.first, Type::bool_, "the condition");
  Node& if_true = node(expression.second);
  Node& if_false = node(expression.third);
  const Type true_type = check_value(if_true);
  const Type false_type = check_value(if_false);
  if (true_type == Type::error || false_type == Type::error) return Type::error;
  if (coerce(if_false, true_type)) return true_type;
  if (coerce(if_true, false_type)) return false_type;
  error(expression.span, "the branches of '?:' must have one type, but they are '{}' and '{}'",
        {true_type, false_type});
  return Type::error;
}

Type Checker::check_dereference(Node& expression) {
  const Node& pointer = node(expression.first);
  const Type type = check(expression.first);
  if (types_.is(type, TypeKind::pointer) && type != Type::void_pointer) return types_.element(type);
  if (type == Type::null) {
    error(expression.span, "NULL points to nothing");
  } else if (type == Type::void_pointer) {
    error(expression.span, "a 'void*' cannot be followed").hint("cast it to the type that it came from first");
  } else {
    const Report report = error(pointer.span, "'{}' needs a pointer, but this is '{}'",
                                {expression.has(Node::implicit) ? "->" : "*", type});
    if (types_.is(type, TypeKind::structure) && expression.has(Node::implicit))
      report.hint("this is the struct itself, so write '.'");
    if (types_.is(type, TypeKind::array))
      report.hint("an array is not a pointer; its first element is '{}[0]'", {text(pointer)});
  }
  return Type::error;
}

Type Checker::check_field(Node& expression) {
  const Type owner = check(expression.first);
  const bool is_struct = types_.is(owner, TypeKind::structure);
  if (is_struct && !require_layout(owner, expression.span, "reaching a field")) return Type::error;
  const FieldId field = is_struct ? types_.find_field(types_[owner].structure, expression.name) : FieldId::none;
  if (field == FieldId::none) {
    report_missing_field(expression, owner);
    return Type::error;
  }
  expression.field = field;
  return types_[field].type;
}

void Checker::report_missing_field(const Node& expression, Type owner) {
  const std::string_view name = program_.names.text(expression.name);
  const Span span = expression.has(Node::parenthesized)
                        ? expression.span
                        : Span{Location(index_of(expression.span.end) - name.size()), expression.span.end};
  if (types_.is(owner, TypeKind::structure)) {
    if (program_.has_gaps) return;
    const Struct& definition = types_.struct_of(owner);
    const Report report =
        error(span, "'{}' has no field '{}'", {owner, name}).note(definition.span, "it is defined here");
    NearestWord nearest(name);
    for (uint32_t number = 0; number < definition.field_count; ++number)
      nearest.consider(program_.names.text(types_[definition.field(number)].name));
    nearest.suggest(report);
    return;
  }
  const Report report = error(span, "'{}' is not a struct, so it has no field '{}'", {owner, name});
  const Node& operand = node(expression.first);
  if (types_.is(owner, TypeKind::pointer) && types_.is(types_.element(owner), TypeKind::structure) &&
      !operand.has(Node::implicit))
    report.hint("it points to one, so write '{}->{}'", {text(operand), name});
  else if (types_.is(owner, TypeKind::array))
    report.hint(is_c0n() ? "an array's length is '\\length(A)'"
                         : "an array's length is '\\length(A)' in contracts; code has to keep it in a variable");
  else if (owner == Type::string)
    report.hint("a string's length is 'string_length(s)' from <string>");
}

Type Checker::check_index(Node& expression) {
  const Type array = check(expression.first);
  expect(expression.second, Type::int_, "an index");
  if (types_.is(array, TypeKind::array)) return types_.element(array);
  const Report report = error(node(expression.first).span, "only an array can be indexed, but this is '{}'", {array});
  if (array == Type::string) report.hint("use 'string_charat(s, i)' from <string>");
  if (types_.is(array, TypeKind::pointer))
    report.hint("a pointer leads to one value; an array is made by 'alloc_array'");
  return Type::error;
}

bool Checker::require_size(const Node& expression, std::string_view purpose) {
  if (!require_layout(expression.written, expression.span, purpose)) return false;
  if (types_.layout(expression.written).size < Layout::too_large) return true;
  error(expression.span, "'{}' is larger than the limit of 1 GiB", {expression.written});
  return false;
}

Type Checker::check_allocation(Node& expression) {
  const bool is_array = expression.kind == NodeKind::allocate_array;
  if (is_array) expect(expression.first, Type::int_, "the number of elements");
  if (!require_size(expression, "an allocation")) return Type::error;
  return is_array ? types_.array_of(expression.written) : types_.pointer_to(expression.written);
}

Type Checker::check_length(Node& expression) {
  node(expression.first).flags |= Node::may_be_total;
  const Type type = check(expression.first);
  if (frame_->clause == Token::none && !is_c0n())
    error(expression.span, "'\\length' can be used only in annotations")
        .hint("pass the length along with the array")
        .hint("c0n allows it anywhere: rename the file to end in .c0n, or compile with --standard=c0n");
  if (types_.is(type, TypeKind::array)) return Type::int_;
  const Report report = error(node(expression.first).span, "'\\length' needs an array, but this is '{}'", {type});
  if (type == Type::string) report.hint("use 'string_length(s)' from <string>");
  return Type::int_;
}

Type Checker::check_has_tag(Node& expression) {
  const Type type = check(expression.first);
  if (frame_->clause == Token::none) error(expression.span, "'\\hastag' can be used only in annotations");
  if (!can_be_tagged(expression.written))
    error(expression.span, "a 'void*' cannot have come from '{}'", {expression.written});
  if (type != Type::void_pointer)
    error(node(expression.first).span, "'\\hastag' needs a 'void*', but this is '{}'", {type});
  return Type::bool_;
}

Type Checker::check_size_of(Node& expression) {
  if (!require_size(expression, "'sizeof'")) return Type::error;
  const uint32_t size = types_.layout(expression.written).size;
  expression.kind = NodeKind::wide;
  expression.literal = program_.add_wide(size);
  return Type::long_;
}

Type Checker::check_result(Node& expression) {
  if (frame_->clause != Token::ensures)
    error(expression.span, "'\\result' can be used only in @ensures");
  else if (frame_->result == Type::void_)
    error(expression.span, "this function returns nothing, so it has no '\\result'");
  else
    return use_variable(expression, program_[frame_->function].result);
  return Type::error;
}

}  // namespace c0n::frontend
