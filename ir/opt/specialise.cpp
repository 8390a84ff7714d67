#include "ir/opt/specialise.h"

#include <map>
#include <tuple>

#include "ir/analysis/control_flow.h"
#include "ir/fold.h"

namespace c0n::ir {
namespace {

// A function's inputs are its first 32 parameters and then its first 32 captures.
using Inputs = uint64_t;
constexpr uint32_t first_capture = 32;

// Recursion can wrap a closure in ever more closures.
constexpr uint32_t longest_lineage = 4;
constexpr uint32_t values_allowed = 20000;
constexpr uint32_t growth_factor = 4;

Inputs input_bit(uint32_t number, bool is_capture) {
  return number < first_capture ? Inputs(1) << (is_capture ? first_capture + number : number) : 0;
}

Inputs input_that_is(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  if (instruction.op == Op::parameter) return input_bit(instruction.subject, false);
  bool is_capture = instruction.op == Op::load && function[instruction.inputs[0]].op == Op::own_record;
  return is_capture ? input_bit(capture_number(instruction.offset), true) : 0;
}

bool hands_on_inputs(Op op) { return op == Op::call || op == Op::closure; }

struct Binding {
  Inputs input;
  FunctionId code;
  bool is_static;

  auto operator<=>(const Binding&) const = default;
};

class Specialiser {
public:
  Specialiser(Module& module, const CallGraph& calls) : module_(module), records_(module.function_count()) {
    for (uint32_t number = 0; number < calls.component_count(); ++number) {
      for (bool grew = true; grew;) {
        grew = false;
        for (FunctionId id : calls.component(number)) grew |= find_called_inputs(id) && calls[id].recursive;
      }
    }
    for (FunctionId id : calls.bottom_up()) budget_ += growth_factor * int64_t(module[id].value_count());
    pending_ = calls.bottom_up();
  }

  void run() {
    while (!pending_.empty()) {
      FunctionId id = pending_.back();
      pending_.pop_back();
      Function& function = module_[id];
      flow_.update(function);
      for (Block block : flow_.dominator_order())
        for (Value value : function.instructions(block))
          if (hands_on_inputs(function[value].op)) retarget(function, value);
    }
  }

private:
  struct Record {
    Inputs called = 0;     // here, or by someone they are handed to
    uint32_t lineage = 0;  // how deeply the closures that it is specialised for nest
  };

  bool find_called_inputs(FunctionId id) {
    const Function& function = module_[id];
    Inputs called = 0;
    for (Block block : function.blocks()) {
      for (Value value : function.instructions(block)) {
        const Instruction& instruction = function[value];
        if (instruction.op == Op::call_value) called |= input_that_is(function, function.operands(value)[0]);
        if (!hands_on_inputs(instruction.op)) continue;
        for (uint32_t number = 0; Value operand : function.operands(value))
          if (records_[instruction.callee()].called & input_bit(number++, instruction.op == Op::closure))
            called |= input_that_is(function, operand);
      }
    }
    return std::exchange(records_[id].called, called) != called;
  }

  void retarget(Function& function, Value value) {
    FunctionId callee = function[value].callee();
    Record record = records_[callee];
    if (record.called == 0) return;
    std::vector<Binding> bindings;
    for (uint32_t number = 0; Value operand : function.operands(value)) {
      Inputs input = record.called & input_bit(number++, function[value].op == Op::closure);
      const Instruction& made = function[operand];
      if (input == 0 || !names_its_code(made.op) || records_[made.callee()].lineage >= longest_lineage) continue;
      bindings.push_back({input, made.callee(), made.op == Op::function_value});
      record.lineage = std::max(record.lineage, records_[made.callee()].lineage + 1);
      record.called &= ~input;
    }
    if (bindings.empty()) return;
    auto [entry, is_new] = copies_.try_emplace({callee, bindings}, callee);
    if (is_new && (budget_ -= module_[callee].value_count()) > 0) {
      entry->second = make_copy(callee, bindings);
      records_.add(record);
      pending_.push_back(entry->second);
    }
    function[value].subject = index_of(entry->second);
  }

  FunctionId make_copy(FunctionId original, std::span<const Binding> bindings) {
    FunctionId id = module_.add_function({});
    Function& copy = module_[id] = module_[original];
    for (Value value : IdRange<Value>(copy.value_count())) {
      if (copy[value].block == Block::none) continue;
      for (const Binding& binding : bindings)
        if (input_that_is(copy, value) == binding.input) bind(copy, value, binding);
    }
    copy.apply_replacements();
    return id;
  }

  static void bind(Function& function, Value input, const Binding& binding) {
    Builder build(function);
    if (binding.is_static) return function.replace(input, build.function_value(binding.code));
    Value unpinned = function.create(function[input]);
    function.insert(unpinned, function[input].block, input);
    Value after = function[input].next;
    while (has(function[after].op, OpInfo::opener)) after = function[after].next;
    build.move_before(after);
    function.replace(input, build.emit({.op = Op::pin,
                                        .type = Type::ptr,
                                        .inputs = Builder::inputs(unpinned),
                                        .subject = index_of(binding.code)}));
  }

  Module& module_;
  Table<FunctionId, Record> records_;
  std::map<std::pair<FunctionId, std::vector<Binding>>, FunctionId> copies_;
  std::vector<FunctionId> pending_;
  ControlFlow flow_;
  int64_t budget_ = values_allowed;
};

}  // namespace

void specialise(Module& module, const CallGraph& calls) { Specialiser(module, calls).run(); }

}  // namespace c0n::ir
