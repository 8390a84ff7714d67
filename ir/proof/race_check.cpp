#include "ir/proof/race_check.h"

#include <algorithm>
#include <set>

#include "ir/access.h"
#include "ir/analysis/call_graph.h"
#include "ir/parallel/scheduler.h"
#include "ir/proof/runtime_calls.h"
#include "ir/proof/survey.h"
#include "runtime/abi.h"
#include "runtime/proof/abi.h"

namespace c0n::ir {
namespace {

namespace symbol = abi::symbol;
using proof::Construct;
using proof::Site;

bool is_access(const Instruction& instruction) {
  return (instruction.op == Op::load || instruction.op == Op::store) &&
         instruction.memory_class() != MemoryClass::immutable;
}

class RaceChecks {
public:
  RaceChecks(Module& module, const Sources& sources)
      : module_(module),
        sources_(sources),
        calls_(module, {&module.main, 1}),
        call_(module),
        plans_(module.function_count()) {}

  void run() {
    find_parallel_code();
    for (FunctionId id : calls_.bottom_up())
      if (plans_[id].may_run_in_parallel) find_accesses(id);
    find_who_leads_to_accesses();
    for (FunctionId id : calls_.bottom_up()) instrument(id);

    Builder build(module_[module_.main]);
    build.move_before(build.function().first_statement(Block::entry));
    call_(build, symbol::race_start, Type::none,
          {build.string(module_.add_string(site_lines_)), build.i32(has_threads())});
  }

private:
  struct Plan {
    bool may_run_in_parallel = false;
    bool is_loop_body = false;
    bool leads_to_accesses = false;
    std::set<Value> totals;  // a reduction's variables are each thread's own
    std::vector<Value> accesses;
  };

  bool has_threads() const {
    for (FunctionId id : module_.functions())
      if (module_[id].name == symbol::pthread_create || module_[id].name == "c0n_start_thread") return true;
    return std::ranges::any_of(module_.parallel_loops,
                               [](const ParallelLoop& loop) { return loop.kind == ParallelLoop::Kind::region; });
  }

  // The library of locks and pools orders its own accesses, in ways that the detector does not see.
  bool orders_itself(const Function& function) const {
    File file = sources_.file_of(function.location);
    return function.in_library && file != File::none && sources_.path(file) == "<thread>";
  }

  // ---- What to watch

  void find_parallel_code() {
    std::vector<FunctionId> pending;
    for (FunctionId id : module_.parallel_functions) {
      if (!find_all(module_[id], Op::spawn).empty()) pending.push_back(id);
      for (Value value : find_all(module_[id], Op::parallel_for)) {
        Construct loop(module_, {id, value});
        if (loop.loop.kind == ParallelLoop::Kind::region) continue;
        pending.push_back(loop.body);
        plans_[loop.body].is_loop_body = true;
        if (!loop.loop.reductions.empty()) find_totals(loop);
      }
    }
    while (!pending.empty()) {
      FunctionId id = pending.back();
      pending.pop_back();
      if (!module_[id].has_body() || std::exchange(plans_[id].may_run_in_parallel, true)) continue;
      pending.insert(pending.end(), calls_.references(id).begin(), calls_.references(id).end());
      for (Value call : find_all(module_[id], Op::call_value))
        for (FunctionId target : calls_.targets(module_[id][call].subject)) pending.push_back(target);
    }
  }

  void find_totals(const Construct& loop) {
    const Function& body = module_[loop.body];
    for (Value record : find_all(body, Op::parameter)) {
      if (body[record].subject != 1) continue;
      plans_[loop.body].totals.insert(record);
      for (Value load : find_all(body, Op::load))
        if (body[load].inputs[0] == record && body[load].type == Type::ptr) note_total_array({loop.body, load});
    }
  }

  // It can get elsewhere only by being captured.
  void note_total_array(Site array) {
    plans_[array.function].totals.insert(array.value);
    const Function& function = module_[array.function];
    for (Value closure : find_all(function, Op::closure)) {
      const Function& inner = module_[function[closure].callee()];
      for (Value load : find_all(inner, Op::load))
        if (inner[inner[load].inputs[0]].op == Op::own_record &&
            function.operands(closure)[capture_number(inner[load].offset)] == array.value)
          note_total_array({function[closure].callee(), load});
    }
  }

  // An object that nothing else can know of yet cannot be raced on.
  void find_accesses(FunctionId id) {
    const Function& function = module_[id];
    if (orders_itself(function)) return;
    Plan& plan = plans_[id];
    for (Block block : function.blocks()) {
      std::set<Value> unshared;
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        if (instruction.op == Op::spawn) unshared.clear();
        if (instruction.op != Op::length)
          for (Value operand : function.operands(value).subspan(is_access(instruction) ? 1 : 0))
            unshared.erase(operand);
        if (instruction.op == Op::allocate || instruction.op == Op::allocate_array) unshared.insert(value);
        if (instruction.op == Op::parallel_for)
          for (const Reduction& reduction : module_.parallel_loops[instruction.subject].reductions)
            written_.insert(reduction.elements);
        if (!is_access(instruction)) continue;
        Value base = instruction.inputs[0];
        if (unshared.contains(base) || plan.totals.contains(base) || function[base].op == Op::spawn_frame) continue;
        if (instruction.op == Op::store) written_.insert(instruction.memory_class());
        if (instruction.op == Op::store || !is_about_to_be_stored(function, value)) plan.accesses.push_back(value);
      }
    }
  }

  // As in `x += 1` or a swap, where the store races with all that the load would.
  static bool is_about_to_be_stored(const Function& function, Value load) {
    constexpr int most_steps = 16;
    Value next = function[load].next;
    for (int steps = 0; steps < most_steps; ++steps, next = function[next].next) {
      const Instruction& later = function[next];
      if (later.op == Op::store && same_place(later, function[load])) return true;
      if (has(later.op, OpInfo::effect) && later.op != Op::store && later.op != Op::check) break;
    }
    return false;
  }

  // Only calls on the way to an access need to be in its stack trace.
  void find_who_leads_to_accesses() {
    for (FunctionId id : calls_.bottom_up()) {
      const Function& function = module_[id];
      Plan& plan = plans_[id];
      std::erase_if(plan.accesses, [&](Value access) { return !written_.contains(function[access].memory_class()); });
      auto leads_on = [&](FunctionId callee) { return plans_[callee].leads_to_accesses; };
      plan.leads_to_accesses = !plan.accesses.empty() || calls_[id].recursive ||
                               !find_all(function, Op::call_value).empty() ||
                               std::any_of(calls_.references(id).begin(), calls_.references(id).end(), leads_on);
    }
  }

  // ---- The calls

  Value site(Builder& build) {
    const Function& function = build.function();
    if (function.in_library || build.location() == Location::none) return build.i32(abi::no_site);
    auto [entry, is_new] = sites_.try_emplace(build.location(), uint32_t(sites_.size() + 1));
    if (is_new) site_lines_ += function.name + '\0' + sources_.describe(build.location()) + '\0';
    return build.i32(entry->second);
  }

  void instrument(FunctionId id) {
    Function& function = module_[id];
    const Plan& plan = plans_[id];
    Builder build(function);
    IdRange<Value> originals(function.value_count());
    for (Value value : plan.accesses) {
      Instruction access = function[value];
      bool writes = access.op == Op::store;
      build.move_before(value);
      Value address = build.address(place_of(access));
      call_(build, writes ? symbol::race_write : symbol::race_read, Type::none, {address, site(build)});
    }
    if (plan.is_loop_body) {
      build.move_before(function.first_statement(Block::entry));
      call_(build, symbol::race_next, Type::none, {});
    }
    Value mark = Value::none;
    for (Value value : originals)
      if (function[value].block != Block::none) instrument(build, plan, value, mark);
  }

  void instrument(Builder& build, const Plan& plan, Value value, Value& mark) {
    Function& function = build.function();
    Instruction instruction = function[value];
    build.move_before(value);
    switch (instruction.op) {
      case Op::spawn_frame: mark = call_(build, symbol::race_mark, Type::i32, {}); return;
      case Op::spawn: call_(build, symbol::race_fork, Type::none, {build.i32(1)}); return function.remove(value);
      case Op::spawn_end: call_(build, symbol::race_next, Type::none, {}); return function.remove(value);
      case Op::sync: call_(build, symbol::race_sync, Type::none, {mark}); return function.remove(value);
      case Op::parallel_for: return instrument_construct(build, plan, value);
      case Op::allocate:
      case Op::allocate_array:
        if (!plan.may_run_in_parallel || written_.empty()) return;
        move_after(build, value);
        return forget(build, value, instruction.op == Op::allocate ? build.i32(1) : instruction.inputs[0],
                      instruction.scale);
      case Op::call:
        if (!module_[instruction.callee()].has_body()) return instrument_external(build, value);
        if (!plans_[instruction.callee()].leads_to_accesses) return;
        [[fallthrough]];
      case Op::call_value: {
        Value here = site(build);
        if (function.is_constant(here, abi::no_site)) return;
        Value outer = call_(build, symbol::race_enter, Type::i32, {here});
        move_after(build, value);
        call_(build, symbol::race_leave, Type::none, {outer});
        return;
      }
      default: return;
    }
  }

  static void move_after(Builder& build, Value value) {
    build.move_before(build.function()[value].next);
    build.speak_for(value);
  }

  // The collector may have given the memory to something else before.
  void forget(Builder& build, Value object, Value count, uint32_t size) {
    call_(build, symbol::race_forget, Type::none, {object, count, build.i32(size)});
  }

  void instrument_external(Builder& build, Value call) {
    const Function& function = build.function();
    const std::string& name = module_[function[call].callee()].name;
    if (function.operands(call).empty() || function[function.operands(call)[0]].type != Type::ptr) return;
    Value first = function.operands(call)[0];
    move_after(build, call);
    if (name == "pthread_mutex_lock") call_(build, symbol::race_lock, Type::none, {first});
    if (name == "pthread_mutex_unlock") call_(build, symbol::race_unlock, Type::none, {first});
    if (name == "c0n_string_to_array") forget(build, call, build.length(call), 1);
  }

  void instrument_construct(Builder& build, const Plan& plan, Value value) {
    Function& function = build.function();
    const ParallelLoop& loop = module_.parallel_loops[function[value].subject];
    if (loop.kind == ParallelLoop::Kind::region) {
      call_(build, symbol::race_pause, Type::none, {build.i32(1)});
      move_after(build, value);
      call_(build, symbol::race_pause, Type::none, {build.i32(-1)});
      return;
    }
    Value mark = call_(build, symbol::race_mark, Type::i32, {});
    Value in_order = build.i32(0);
    Value may_split = std::exchange(function.operands(value)[loop_operand::may_split], in_order);
    call_(build, symbol::race_fork, Type::none, {may_split});
    move_after(build, value);
    call_(build, symbol::race_sync, Type::none, {mark});
    // A reduction ends by adding to every element of its array.
    for (uint32_t number = 0; number < loop.reductions.size() && plan.may_run_in_parallel; ++number) {
      const Reduction& reduction = loop.reductions[number];
      if (!reduction.is_array) continue;
      Value array = proof::reduced_value(function, value, number);
      if (!plan.totals.contains(array))
        call_(build, symbol::race_write_all, Type::none, {array, build.i32(size_of(reduction.type)), site(build)});
    }
  }

  Module& module_;
  const Sources& sources_;
  CallGraph calls_;
  proof::RuntimeCalls call_;
  Table<FunctionId, Plan> plans_;
  std::set<MemoryClass> written_;
  std::map<Location, uint32_t> sites_;
  std::string site_lines_;
};

}  // namespace

void add_race_checks(Module& module, const Sources& sources) { RaceChecks(module, sources).run(); }

}  // namespace c0n::ir
