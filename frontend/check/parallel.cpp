// Checks the blocks that are outlined: `captured`, and the bodies of parallel loops and regions.
//
// An outlined function captures copies, like a closure. What it may assign is "carried" in and out through a record.
// A clause declares a new variable that hides the one it names, so the body needs no rules of its own for most of them.
#include <algorithm>

#include "frontend/check/checker.h"

namespace c0n::frontend {
namespace {

std::string_view reduction_word(Token op) {
  return op == Token::less ? "min" : op == Token::greater ? "max" : spelling(op);
}

bool names_variable(const Node& clause) {
  return clause.kind != NodeKind::pool && clause.kind != NodeKind::num_threads && clause.kind != NodeKind::unchecked;
}

const char* noun_for(const Node& construct) {
  return construct.kind == NodeKind::captured ? "'captured' block"
         : construct.kind == NodeKind::region ? "parallel region"
                                              : "parallel loop";
}

bool same_but_for_spaces(std::string_view a, std::string_view b) {
  const auto squeezed = [](std::string_view text) {
    std::string kept(text);
    std::erase_if(kept, [](char letter) { return letter <= ' '; });
    return kept;
  };
  return squeezed(a) == squeezed(b);
}

}  // namespace

void Checker::enter_outlined(Frame& frame, Node& construct) {
  const Type type = types_.function(TypeList{Type::int_, Type::void_pointer}, Type::void_);
  construct.function =
      program_.add_function(FunctionKind::outlined, program_[frame_->function].name, construct.span, type, view_);
  program_[construct.function].is_defined = true;
  program_[construct.function].construct = &construct;
  enter_nested(frame, construct.function);
}

void Checker::leave_outlined(Node& construct, VariableList carried) {
  const Node& inner = node(construct.first);
  finish_spawns(construct.kind == NodeKind::parallel_for ? inner.second : construct.first);
  program_[construct.function].carried = carried;
  for (const VariableId variable : program_[carried]) program_[variable].is_carried = true;
  auto& captures = frame_->captures;
  for (uint32_t at = captures.size(); at-- > 0;) {
    if (!program_[captures[at].variable].is_carried) continue;
    program_[captures[at].variable].last_captor = captures[at].previous_captor;
    captures.swap_remove(at);
  }
  for (const VariableId variable : program_[carried]) program_[variable].is_carried = false;
  construct.third = leave_nested();
}

void Checker::check_captured(Node& block) {
  const Flow::Mark start = flow_.mark();
  Frame frame;
  enter_outlined(frame, block);
  check_block(node(block.first));
  leave_outlined(block, flow_.written_since(start));
}

void Checker::check_parallel(Node& construct) {
  const Flow::Mark start = flow_.mark();
  const bool is_loop = construct.kind == NodeKind::parallel_for;
  Node& body = node(construct.first);
  for (Node& clause : program_.list(construct.second)) check_clause(clause, construct);
  if (is_loop) note_loop_holder();
  if (is_loop) check_loop_source(body);
  if (is_loop && body.kind == NodeKind::for_range) check_repeated_bound(construct);
  // These two get their values outside, and are captured.
  for (Node& clause : program_.list(construct.second))
    if (clause.kind == NodeKind::shared || clause.kind == NodeKind::firstprivate) hide_variable(clause, start.scope);

  Frame frame;
  enter_outlined(frame, construct);
  frame.parallel = &construct;
  frame.parallel_floor = start.scope;
  // The counter is a parameter; so is the index behind an element.
  if (is_loop) frame.floor -= body.kind == NodeKind::for_each ? 2 : 1;
  SmallVector<VariableId, 4> totals;
  for (Node& clause : program_.list(construct.second)) {
    if (clause.kind == NodeKind::firstprivate) capture(clause.variable, clause.span);
    if (clause.kind == NodeKind::private_ || clause.kind == NodeKind::reduction) hide_variable(clause, start.scope);
    if (clause.kind != NodeKind::reduction) continue;
    totals.push_back(clause.variable);
    if (is_loop) program_[clause.variable].kind = VariableKind::total;
  }
  if (is_loop)
    check_loop_body(body);
  else
    check_block(body);
  leave_outlined(construct, program_.add_list(totals));
  leave_scope(start.scope);
  flow_.rewind(start);
}

void Checker::note_loop_holder() {
  const Frame* outermost = &top_frame();
  // Libraries and instances are checked only if something mentions them, which may depend on -d.
  const Function& function = program_[outermost->function];
  if (function.generic == FunctionId::none && program_[function.view.unit].realm != library_realm)
    program_.loop_holders.push_back(outermost->function);
}

void Checker::check_clause(Node& clause, const Node& construct) {
  for (const Node& earlier : program_.list(construct.second)) {
    if (&earlier == &clause || names_variable(clause)) break;
    if (earlier.kind == clause.kind) error(clause.span, "'{}' is given twice", {text(clause)});
  }
  if (clause.kind == NodeKind::num_threads) expect(clause.first, Type::int_, "the number of threads");
  if (clause.kind == NodeKind::pool) check_pool(clause);
  if (!names_variable(clause)) return;

  Node& use = node(clause.first);
  clause.name = use.name;
  clause.type = Type::error;
  const VariableId id = program_.names.binding(use.name).local;
  if (id == VariableId::none) {
    if (check(use) != Type::error) error(use.span, "a clause needs a variable, and '{}' is not one", {clause.name});
    return;
  }
  const Variable& variable = program_[id];
  if (!require_small(variable.type, use.span, "a variable in a clause")) return;
  clause.type = variable.type;
  if (clause.kind == NodeKind::private_) return;
  if (clause.kind == NodeKind::reduction && variable.reduces == clause.op) use.flags |= Node::may_be_total;
  check(use);
  if (clause.kind == NodeKind::firstprivate) return;
  if (clause.kind == NodeKind::reduction) {
    const bool is_array = types_.is(variable.type, TypeKind::array);
    const Type number = is_array ? types_.element(variable.type) : variable.type;
    const bool is_bitwise = clause.op == Token::ampersand || clause.op == Token::bar || clause.op == Token::caret;
    if (is_bitwise ? !is_integer(number) : !is_number(number))
      error(use.span, "a reduction with '{}' needs {} or an array of them, but '{}' is '{}'",
            {reduction_word(clause.op), is_bitwise ? "an integer" : "a number", clause.name, variable.type});
    if (is_array) return;
  }
  if (may_assign(id, use.span) && use.kind == NodeKind::variable) flow_.assign(id);
}

void Checker::check_pool(Node& clause) {
  const Global& invite = program_[program_.names.binding(program_.names.intern("_invite")).global[library_realm]];
  if (invite.kind != GlobalKind::function) {
    error(clause.span, "a loop can run only on a 'pool_t'").hint("pools come from the library <thread>");
    return;
  }
  expect(clause.first, types_.parameter(program_[invite.function].type, 0), "the pool");
  mention(invite.function, clause.span);
  clause.function = invite.function;
}

// What else the body may change lies in memory, which is the proof's affair.
void Checker::check_repeated_bound(const Node& construct) {
  const Node& range = node(node(node(construct.first).first).first);
  if (!range.has(Node::implicit)) return;
  for (std::vector<NodeId> parts{range.second}; !parts.empty();) {
    const NodeId first = parts.back();
    parts.pop_back();
    for (const Node& part : program_.list(first)) {
      parts.insert(parts.end(), {part.first, part.second, part.third});
      for (const Node& clause : program_.list(construct.second)) {
        if (clause.kind != NodeKind::reduction || !is_number(clause.type) || part.kind != NodeKind::variable) continue;
        if (program_[part.variable].name == clause.name)
          error(part.span, "the end of a parallel loop cannot depend on '{}', which its body changes", {clause.name})
              .hint("write 'for k in low..high', which evaluates both ends once");
      }
    }
  }
}

// A shared variable is the only element of an array, so that every use of it goes to memory.
void Checker::hide_variable(Node& clause, uint32_t first_of_construct) {
  const Name name = clause.name;
  const bool is_shared = clause.kind == NodeKind::shared;
  if (is_shared)
    for (const Type type : {types_.array_of(clause.type), Type::int_})
      program_[declare_variable(Name::none, type, clause.span, VariableKind::counter)].is_assigned = true;
  clause.variable = declare_variable(Name::none, clause.type, clause.span,
                                     is_shared ? VariableKind::mutable_element : VariableKind::local);
  Variable& variable = program_[clause.variable];
  variable.name = name;
  variable.hidden = std::exchange(program_.names.binding(name).local, clause.variable);
  variable.is_assigned = clause.kind != NodeKind::private_ || clause.type == Type::error;
  variable.is_read = true;
  variable.reduces = clause.op;
  if (variable.hidden != VariableId::none && program_[variable.hidden].position >= first_of_construct)
    error(clause.span, "'{}' already has a role in this construct", {name})
        .note(program_[variable.hidden].span, "it is named here");
}

bool Checker::check_update_of_total(Node& assignment) {
  Node& place = node(assignment.first);
  Node& name = place.kind == NodeKind::index ? node(place.first) : place;
  if (name.kind != NodeKind::name) return false;
  const VariableId id = program_.names.binding(name.name).local;
  const Variable& variable = program_[id];
  if (variable.reduces == Token::none) return false;
  name.flags |= Node::may_be_total;
  if (assignment.op == variable.reduces || (assignment.op == Token::minus && variable.reduces == Token::plus))
    return false;

  const Node& call = node(assignment.second);
  const bool is_extreme =
      (variable.reduces == Token::less || variable.reduces == Token::greater) && assignment.op == Token::assign &&
      call.kind == NodeKind::call_value && text(node(call.second)) == reduction_word(variable.reduces) &&
      program_.list(call.first).size() == 2 && same_but_for_spaces(text(node(call.first)), text(place));
  if (!is_extreme) {
    if (variable.kind == VariableKind::total) report_use_of_total(id, assignment.span);
    return variable.kind == VariableKind::total;
  }
  assignment.op = variable.reduces;
  assignment.second = node(call.first).next;
  const Type type = check_place(place, true);
  if (!is_number(type)) error(place.span, "'{}' needs a number, but this is '{}'", {text(node(call.second)), type});
  expect(assignment.second, is_number(type) ? type : Type::error, "the new value");
  if (place.kind == NodeKind::variable) flow_.assign(place.variable);
  return true;
}

// The loop's own invariants may read it, since a loop that checks them runs in order.
void Checker::check_read_of_total(const Node& name, VariableId id) {
  const bool in_own_invariant =
      frame_->clause == Token::loop_invariant && !frame_->loop && program_[id].position >= frame_->floor;
  if (!name.has(Node::may_be_total) && !in_own_invariant) report_use_of_total(id, name.span);
}

void Checker::report_use_of_total(VariableId id, Span span) {
  const Variable& variable = program_[id];
  const std::string place =
      std::string(program_.names.text(variable.name)) + (types_.is(variable.type, TypeKind::array) ? "[i]" : "");
  const std::string_view op = reduction_word(variable.reduces);
  const Report report =
      error(span, "each thread has only its own part of '{}', so it cannot be used like this", {variable.name})
          .note(variable.span, "it is the variable of this reduction");
  if (op.size() == 1)
    report.hint("the body may use it only in '{} {}= ...'; read it after the loop", {place, op});
  else
    report.hint("the body may use it only in '{} = {}({}, ...)'; read it after the loop", {place, op, place});
}

void Checker::report_outside_assignment(const Variable& variable, Span span) {
  const Node& construct = *frame_->parallel;
  const bool is_region = construct.kind == NodeKind::region;
  const Report report = error(span,
                              is_region ? "a parallel region can assign '{}' only if a clause names it"
                                        : "iterations run at the same time, so they cannot all assign '{}'",
                              {variable.name})
                            .note(construct.span, "the {} starts here", {noun_for(construct)})
                            .note(variable.span, "'{}' is declared outside it", {variable.name});
  if (is_region) {
    report.hint("add 'shared({})', 'private({})', 'firstprivate({})' or a 'reduction'",
                {variable.name, variable.name, variable.name});
    return;
  }
  if (is_number(variable.type))
    report.hint("to combine the iterations' values, add 'reduction(+: {})', or one with * & | ^ min or max",
                {variable.name});
  report.hint("to give each iteration its own, declare it inside the loop");
}

bool Checker::leaves_outlined(const Node& jump) {
  const Node* construct = program_[frame_->function].construct;
  if (!construct) return false;
  const bool is_loop = construct->kind == NodeKind::parallel_for;
  if (jump.kind != NodeKind::return_ && frame_->loop &&
      (jump.kind == NodeKind::continue_ || !is_loop || frame_->loop->is_inner))
    return false;
  const char* keyword = jump.kind == NodeKind::return_  ? "return"
                        : jump.kind == NodeKind::break_ ? "break"
                                                        : "continue";
  error(jump.span, "'{}' cannot leave a {}", {keyword, noun_for(*construct)})
      .note(construct->span, "it starts here")
      .hint(is_loop ? "'continue' ends one iteration; to find the first that matches, use 'reduction(min: ...)'"
                    : "set a variable, and test it after the block");
  return true;
}

}  // namespace c0n::frontend
