#include "ir/proof/tracer.h"

#include <algorithm>

namespace c0n::ir::proof {
namespace {

// Past these, a value counts as any function of its type.
constexpr uint32_t most_rounds = 4096;
constexpr uint32_t most_steps = 4096;

}  // namespace

Tracer::Tracer(Survey& survey, FunctionId start, bool supposes_callers)
    : survey_(survey), module_(survey.module()), supposes_callers_(supposes_callers), frames_(1, Frame{start}) {}

Tracer::Targets Tracer::trace(Value value, std::vector<Capture> captures) {
  Search search;
  steps_left_ = most_steps;
  follow(search, Scope::start, value, std::move(captures));
  if (search.finds_any) return std::nullopt;
  return std::vector(search.found.begin(), search.found.end());
}

// The choices count up like an odometer. The proof asks the same questions as long as it gets the same answers.
bool Tracer::next_callers() {
  while (!choices_.empty() && ++choices_.back().taken == choices_.back().count) choices_.pop_back();
  if (choices_.empty()) return false;
  if (++rounds_ == most_rounds) {
    choices_.clear();
    supposes_callers_ = false;
  }
  frames_.assign(1, Frame{frames_[Scope::start].function});
  choices_made_ = 0;
  supplier_ = {};
  return true;
}

void Tracer::follow(Search& search, Scope scope, Value value, std::vector<Capture> captures) {
  if (scope == Scope::none || !search.seen.emplace(scope, value, captures).second) return;
  search.finds_any |= steps_left_ == 0;
  if (search.finds_any) return;
  --steps_left_;
  const Function& function = module_[frames_[scope].function];
  const Instruction& instruction = function[value];
  switch (instruction.op) {
    case Op::constant: return;
    case Op::function_value:
    case Op::closure:
      if (captures.empty()) {
        search.found.insert(instruction.callee());
      } else if (Capture wanted = captures.back(); wanted.function == instruction.callee()) {
        captures.pop_back();
        follow(search, scope, function.operands(value)[capture_number(wanted.offset)], captures);
      }
      return;
    case Op::phi:
      for (Value operand : function.operands(value)) follow(search, scope, operand, captures);
      return;
    case Op::parameter: return follow_parameter(search, scope, instruction.subject, captures);
    case Op::call:
    case Op::call_value: return follow_result(search, scope, value, captures);
    case Op::load:
      if (function[instruction.inputs[0]].op != Op::own_record) break;
      captures.push_back({frames_[scope].function, instruction.offset});
      return follow_record(search, scope, std::move(captures));
    default: break;
  }
  search.finds_any = true;
}

void Tracer::follow_parameter(Search& search, Scope scope, uint32_t number, const std::vector<Capture>& captures) {
  FunctionId id = frames_[scope].function;
  if (!frames_[scope].arguments.is_decided) {
    search.finds_any |= !supposes_callers_ || module_[id].linkage == Linkage::entry;
    if (search.finds_any) return;
    Source chosen = choose(scope, callers(id));
    frames_[scope].arguments = chosen;
    if (chosen.scope != Scope::none && !module_[frames_[chosen.scope].function].in_library)
      supplier_ = {frames_[chosen.scope].function, chosen.site};
  }
  Source source = frames_[scope].arguments;
  if (source.scope == Scope::none) return;
  const Function& caller = module_[frames_[source.scope].function];
  follow(search, source.scope, caller.operands(source.site)[number + (caller[source.site].op != Op::call)], captures);
}

void Tracer::follow_record(Search& search, Scope scope, std::vector<Capture> captures) {
  if (!frames_[scope].record.is_decided) {
    search.finds_any |= !supposes_callers_;
    if (search.finds_any) return;
    Source chosen = choose(scope, survey_.closures(frames_[scope].function));
    frames_[scope].record = chosen;
  }
  follow(search, frames_[scope].record.scope, frames_[scope].record.site, std::move(captures));
}

void Tracer::follow_result(Search& search, Scope scope, Value call, const std::vector<Capture>& captures) {
  const Function& function = module_[frames_[scope].function];
  Search callees;
  Source record{true};
  if (function[call].op == Op::call) {
    callees.found.insert(function[call].callee());
  } else {
    record = {true, scope, function.operands(call)[0]};
    follow(callees, scope, record.site, {});
  }
  search.finds_any |= callees.finds_any;
  for (FunctionId id : callees.found) {
    search.finds_any |= !module_[id].has_body();
    if (search.finds_any) return;
    Scope inside = open({id, scope, {true, scope, call}, record});
    for (Value ret : survey_.summary(id).returns) follow(search, inside, module_[id].operands(ret)[0], captures);
  }
}

// A call through a value is left out if its own function shows that it goes elsewhere.
std::vector<Site> Tracer::callers(FunctionId function) {
  std::vector<Site> sites = survey_.calls(function);
  if (!survey_.is_value(function)) return sites;
  for (Site site : survey_.value_calls(module_[function].signature)) {
    Targets targets = Tracer(survey_, site.function, false).trace(module_[site.function].operands(site.value)[0], {});
    if (!targets || std::count(targets->begin(), targets->end(), function) != 0) sites.push_back(site);
  }
  return sites;
}

Tracer::Source Tracer::choose(Scope scope, const std::vector<Site>& sites) {
  if (sites.empty()) return {true};
  if (choices_made_ == choices_.size()) choices_.push_back({0, uint32_t(sites.size())});
  Site site = sites[choices_[choices_made_++].taken];
  return {true, open({site.function, scope}), site.value};
}

// A recursion is followed once round, which finds all that it only hands on.
Tracer::Scope Tracer::open(Frame frame) {
  uint32_t repeats = 0;
  for (Scope scope = frame.found_from; scope != Scope::none; scope = frames_[scope].found_from)
    repeats += frames_[scope].function == frame.function;
  if (repeats < 2) return frames_.add(frame);
  is_complete_ = false;
  return Scope::none;
}

}  // namespace c0n::ir::proof
