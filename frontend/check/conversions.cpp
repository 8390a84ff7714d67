// Implicit conversions, casts, and the messages for a value of the wrong type.
#include "frontend/check/checker.h"

namespace c0n::frontend {

// The conversion takes the expression's place in the tree.
void Checker::wrap(Node& expression, NodeKind kind, Type type) {
  const NodeId operand = program_.nodes.add(expression);
  node(operand).next = NodeId::none;
  expression.kind = kind;
  expression.type = type;
  expression.first = operand;
  expression.second = expression.third = NodeId::none;
}

bool Checker::coerce(Node& expression, Type wanted) {
  const Type found = expression.type;
  if (found == wanted || found == Type::error || wanted == Type::error) return true;
  if (found == Type::null) return types_.accepts_null(wanted);
  if (found == Type::int_ && wanted == Type::long_) {
    wrap(expression, NodeKind::convert, wanted);
    return true;
  }
  if (types_.is(found, TypeKind::function_address)) {
    const Type signature = types_.element(found);
    const Type pointee = types_.is(wanted, TypeKind::pointer) ? types_.element(wanted) : Type::none;
    if (types_.is(pointee, TypeKind::named_function) && types_.element(pointee) == signature) {
      convert_address(expression, wanted);
      return true;
    }
    return wanted == signature;
  }
  if (!types_.is(found, TypeKind::function) || found != types_.task_type() || wanted != types_.adapted_type())
    return false;
  wrap(expression, NodeKind::adapt, wanted);
  return true;
}

// Under -d, the contracts of the function type become one more layer around each function named.
void Checker::convert_address(Node& expression, Type pointer) {
  expression.type = pointer;
  if (expression.kind == NodeKind::conditional) {
    convert_address(node(expression.second), pointer);
    convert_address(node(expression.third), pointer);
  }
  const Function& prototype = program_[types_[types_.element(pointer)].prototype];
  if (expression.kind != NodeKind::function || prototype.contracts == NodeId::none || !program_.options.check_contracts)
    return;
  FunctionId& layer = typedef_layers_.slot(expression.function, pointer);
  if (layer == FunctionId::none) {
    layer = program_.functions.add(prototype);
    program_[layer].name = program_[expression.function].name;
    program_[layer].inner = expression.function;
    program_[layer].outermost = layer;
  }
  expression.function = layer;
}

void Checker::expect(NodeId expression, Type wanted, const char* role) {
  Node& value = node(expression);
  if (check(value) != wanted && !coerce(value, wanted)) mismatch(value, wanted, role);
}

Report Checker::mismatch(const Node& expression, Type wanted, std::string_view role, Arguments arguments) {
  const std::string subject = word(program_, role, arguments);
  const Report report =
      expression.type == Type::void_
          ? error(expression.span, "{} must be '{}', but this call gives no value", {subject, wanted})
          : error(expression.span, "{} must be '{}', but this is '{}'", {subject, wanted, expression.type});
  explain_conversion(expression, wanted, report);
  return report;
}

void Checker::explain_conversion(const Node& expression, Type wanted, Report report) {
  const Type found = expression.type;
  const bool is_literal = expression.kind == NodeKind::integer || expression.kind == NodeKind::string;
  if (found == wanted) return;
  if (wanted == Type::bool_ && is_integer(found))
    report.hint(is_literal ? "a 'bool' is 'true' or 'false'"
                           : "a number is not a condition; compare it, as in 'n != 0'");
  else if (wanted == Type::bool_ && types_.accepts_null(found))
    report.hint("a pointer is not a condition; compare it, as in 'p != NULL'");
  else if (wanted == Type::int_ && found == Type::bool_)
    report.hint("to count it as a number, write 'b ? 1 : 0'");
  else if (wanted == Type::int_ && found == Type::char_)
    report.hint("'char_ord(c)' from <string> gives a character's code");
  else if (wanted == Type::char_ && found == Type::int_)
    report.hint("'char_chr(n)' from <string> gives the character with a code");
  else if ((wanted == Type::char_ && found == Type::string) || (wanted == Type::string && found == Type::char_))
    report.hint("single quotes make a 'char', and double quotes a 'string'");
  else if (wanted == Type::string && found == Type::int_)
    report.hint("'string_fromint(n)' from <string> gives a number's digits, and 'printint(n)' prints them");
  else if (wanted == Type::double_ && found == Type::int_ && is_literal)
    report.hint("write '{}.0'", {uint32_t(expression.number)});
  else if (is_number(wanted) && is_number(found))
    report.hint("convert it with 'as {}'", {wanted});
  else if (found == Type::null && (wanted == Type::string || types_.is(wanted, TypeKind::array)))
    report.hint("only a pointer can be NULL; {} may be empty instead",
                {wanted == Type::string ? "a string" : "an array"});
  else if (types_.accepts_null(wanted) && is_literal && found == Type::int_)
    report.hint("the null pointer is written 'NULL'");
  else if ((wanted == Type::void_pointer && can_be_tagged(found)) ||
           (found == Type::void_pointer && can_be_tagged(wanted)))
    report.hint(is_c0n() ? "convert it with 'as {}'" : "cast it with '({})'", {wanted});
  else if (types_.is(found, TypeKind::pointer) && types_.element(found) == wanted)
    report.hint("it is a pointer to one; put '*' before it");
  else if (types_.is(found, TypeKind::structure))
    report.hint("a struct cannot be copied or have its address taken; allocate it with 'alloc', and keep the pointer");
}

bool Checker::can_be_tagged(Type type) const {
  if (types_.is(type, TypeKind::pointer)) return type != Type::void_pointer;
  return is_c0n() && (types_.is(type, TypeKind::array) || types_.is(type, TypeKind::function));
}

Type Checker::check_cast(Node& cast) {
  const Type from = check(cast.first);
  const Type to = cast.written;
  const bool is_as = cast.op == Token::as;
  const bool is_arithmetic =
      is_number(from) ? is_number(to) : (from == Type::bool_ || from == Type::char_) && is_integer(to);
  const bool changes_nothing = from == Type::null ? types_.accepts_null(to) : from == to && types_.is_small(to);
  if (to == Type::void_pointer && can_be_tagged(from))
    cast.kind = NodeKind::tag;
  else if (from == Type::void_pointer && can_be_tagged(to))
    cast.kind = NodeKind::untag;
  else if (is_as ? is_arithmetic || changes_nothing : from == Type::null && to == Type::void_pointer)
    cast.kind = NodeKind::convert;
  else
    report_cast(cast);
  return cast.kind != NodeKind::cast || types_.is_small(to) ? to : Type::error;
}

void Checker::report_cast(const Node& cast) {
  const Node& operand = node(cast.first);
  const Type to = cast.written;
  const Report report = error(cast.span, "'{}' cannot be cast to '{}'", {operand.type, to});
  if (operand.type == to || operand.type == Type::null)
    report.hint("no cast is needed here");
  else if (types_.is(operand.type, TypeKind::function_address))
    report.hint("store the address in a variable of a function pointer type first");
  else if (can_be_tagged(operand.type) && can_be_tagged(to))
    report.hint("a pointer can be cast only to 'void*', and from there only back to its own type");
  else
    explain_conversion(operand, to, report);
}

}  // namespace c0n::frontend
