// The text of refusals and of entry tests.
#include "ir/proof/wording.h"

namespace c0n::ir::proof {
namespace {

using Reason = Refusal::Reason;

Span word_at(Location location) { return {location, location}; }

// The innermost place in the user's own code.
Event in_user_code(Event event) {
  while (event.activation->caller &&
         (event.activation->function.in_library || event.instruction().location == Location::none))
    event = {event.activation->caller, event.activation->call};
  return event;
}

std::string function_named(const Function& function) {
  return function.name.ends_with(".closure") ? "a closure" : "'" + function.name + "'";
}

bool is_supplied(const Event* event) { return event && event->activation && event->activation->is_supplied; }

}  // namespace

std::string Wording::clause(const Requirement& requirement) const {
  std::string changed = names(requirement.changed, " and ");
  if (requirement.kind == Requirement::Kind::indices)
    return "what one iteration changes of " + changed + " is out of the others' reach, and no index wraps";
  if (requirement.kind == Requirement::Kind::distinct)
    return changed + " is not the same array as " + names(requirement.others, " or ");
  std::string text = "no two iterations share " + changed;
  return requirement.others.empty() ? text : text + ", also as " + names(requirement.others, " or ");
}

// The outermost library function that leads to it, or the C function itself.
std::string Wording::forbidden_function(Event event) const {
  if (!event.activation->function.in_library) return module_[event.instruction().callee()].name;
  const Activation* called = event.activation;
  while (called->depth > 2 && called->caller->function.in_library) called = called->caller;
  return called->function.name;
}

std::string Wording::complaint(const Refusal& refusal) const {
  std::string own = refusal.access ? place(*refusal.access) : "";
  std::string written = refusal.write ? place(*refusal.write) : "";
  switch (refusal.reason) {
    case Reason::forbidden:
      if (refusal.event.instruction().op == Op::parallel_for) return "a parallel loop cannot start a parallel region";
      return fill("a parallel loop cannot call '{}', whose effect depends on which iteration comes first",
                  {forbidden_function(refusal.event)});
    case Reason::too_intricate:
      return "this loop is past the limit of the proof, with too many different accesses or too long a chain of "
             "pointers";
    case Reason::common_place: return fill("iterations run at the same time, so they cannot all change '{}'", {own});
    case Reason::loose_index:
      if (refusal.access->extent == Access::Extent::array)
        return fill("this reduction changes all of '{}', which other iterations of the outer loop change too", {own});
      return fill("two iterations may change the same '{}'", {own});
    case Reason::unbounded_write:
      return fill("this changes '{}' at an unknown depth, where two iterations may reach the same memory", {own});
    case Reason::unbounded_read:
      if (refusal.access->extent != Access::Extent::one)
        return fill("this C function may follow pointers to the '{}' of another iteration", {written});
      return fill("this reads '{}' at an unknown depth, where it may be the '{}' of another iteration", {own, written});
    case Reason::two_forms:
      return fill("this '{}' may be the '{}' of another iteration, and both are changed", {own, written});
    case Reason::reads_others:
      return fill("this reads '{}', which another iteration may change as its '{}'", {own, written});
    case Reason::bound_has_effects:
      return "the end of a parallel loop is evaluated only once, so it cannot have effects";
    case Reason::bound_may_change:
      return fill("the end of a parallel loop is evaluated only once, but the body may change it as '{}'", {written});
  }
  return "";
}

void Wording::add_hints(Diagnostic& error, const Refusal& refusal) const {
  const std::string& counter = construct_.loop.counter_name;
  const Access* access = refusal.access;
  bool is_own_loop = !construct_.owner.in_library;
  switch (refusal.reason) {
    case Reason::bound_has_effects:
    case Reason::bound_may_change:
      error.hint(fill("write 'parallel for {} in low..high', or keep the end in a variable", {counter}));
      return;
    case Reason::forbidden:
      if (refusal.event.instruction().op == Op::call && !refusal.event.activation->function.in_library)
        error.hint("if it has no effects, declare it 'extern pure fn'");
      else
        error.hint("do that before or after the loop, and pass the data in an array");
      break;
    case Reason::common_place:
    case Reason::loose_index: {
      const Instruction& store = access->instruction();
      bool is_number = store.op == Op::store && !store.has_flag(Instruction::byte) &&
                       access->activation->function[store.inputs[2]].type != Type::ptr;
      bool is_plain_array = access->is_element && terms_.is(access->object, Kind::outer) &&
                            module_.source_notes.field_names[access->memory].empty();
      if (access->activation->function.in_library)
        error.hint("give each iteration one of its own: make it inside the loop");
      else if (!is_own_loop)
        error.hint("let the function return its result, and combine the results with 'par_reduce'");
      else if (is_number && is_plain_array)
        error.hint(fill("to add into its elements, add 'reduction(+: {})', or one with * & | ^ min or max",
                        {name(access->object)}));
      else if (is_number && refusal.reason == Reason::common_place)
        error.hint("combine the values in a variable with 'reduction(+: total)', and store that after the loop");
      if (is_own_loop && !access->activation->function.in_library && !construct_.loop.names_element)
        error.hint(fill("an iteration may change its own elements: A[{}], or A[{} * w + j] for j in 0..w",
                        {counter, counter}));
      break;
    }
    case Reason::reads_others:
      error.hint("write the results to a second array, and swap the two after the loop");
      break;
    case Reason::two_forms: error.hint("change them in two loops, or write one of them to a second array"); break;
    case Reason::unbounded_read:
      error.hint("write the results to a second array, and store them after the loop");
      break;
    case Reason::unbounded_write:
      error.hint("an iteration may change any structure that it has allocated itself");
      break;
    case Reason::too_intricate: break;
  }
  if (is_own_loop) error.hint("if you know that the loop is safe, add 'unchecked', and test it with --race-check");
}

// From the event outwards. Libraries and outlined blocks add no line of their own.
void Wording::add_calls(Diagnostic& error, Event event) const {
  constexpr uint32_t most_calls = 8;
  uint32_t count = 0;
  for (const Activation* called = in_user_code(event).activation; called->caller && count < most_calls;
       called = called->caller) {
    const Instruction& call = called->caller->function[called->call];
    bool is_call = call.op == Op::call_value || (call.op == Op::call && call.location != Location::none);
    if (!is_call || called->caller->function.in_library || called->caller->function.name == called->function.name)
      continue;
    ++count;
    error.note(word_at(call.location),
               fill(called->is_guessed ? "this may call {}, like any function of its type that is used as a value"
                                       : "that is in {}, which is called here",
                    {function_named(called->function)}));
  }
}

Diagnostic Wording::error(const Refusal& refusal, Site supplier) const {
  Location loop = construct_.owner[construct_.value].location;
  Location culprit = refusal.event.activation ? in_user_code(refusal.event).instruction().location : loop;
  Diagnostic error{Severity::error, word_at(culprit), complaint(refusal), {}, {}};
  if (supplier.value != Value::none &&
      (is_supplied(&refusal.event) || is_supplied(refusal.write) || construct_.owner.in_library)) {
    const Instruction& call = module_[supplier.function][supplier.value];
    std::string callee = call.op == Op::call ? module_[call.callee()].name : construct_.owner.name;
    if (refusal.event.activation && !in_user_code(refusal.event).activation->function.in_library)
      error.note(error.span, error.message);
    else
      error.note({}, error.message);
    error.span = word_at(call.location);
    error.message =
        fill("'{}' calls its function in a parallel loop, and the one given here is not safe there", {callee});
  }
  if (refusal.event.activation) add_calls(error, refusal.event);
  if (refusal.write && !in_user_code(*refusal.write).activation->function.in_library) {
    error.note(word_at(in_user_code(*refusal.write).instruction().location),
               fill("'{}' is changed here", {place(*refusal.write)}));
    if (refusal.write->activation != refusal.event.activation) add_calls(error, *refusal.write);
  }
  if (!construct_.owner.in_library && error.span.begin != loop)
    error.note(word_at(loop), "the parallel loop starts here");
  add_hints(error, refusal);
  return error;
}

}  // namespace c0n::ir::proof
