// Turns each parallel loop and region into a call of the scheduler. Its closure is a counted loop over a range of
// iterations with the body copied into it, so the optimiser sees an ordinary loop, with its totals in registers.
// Needs:  unoptimised SSA, and the bodies lowered already.
// Leaves: no parallel_for.
// Cost:   linear.

#include <algorithm>

#include "ir/clone.h"
#include "ir/edit.h"
#include "ir/opt/passes.h"
#include "ir/parallel/reductions.h"
#include "runtime/scheduler/abi.h"

namespace c0n::ir {
namespace {

class LoopLowering {
public:
  LoopLowering(Context& context, Value construct)
      : module_(context.program.module),
        scheduler_(context.program.scheduler),
        function_(context.function),
        construct_(construct),
        loop_(module_.parallel_loops[function_[construct].subject]),
        operands_(function_.operands(construct)),
        body_(function_[operands_[loop_operand::body]].callee()),
        captures_(function_.operands(operands_[loop_operand::body])) {}

  void run() {
    FunctionId chunk = declare_work(module_, function_, function_[construct_].location);
    define_chunk(module_[chunk]);
    if (!captures_.empty()) function_.remove(operands_[loop_operand::body]);
    if (has_totals()) captures_.push_back(operands_[loop_operand::totals]);

    Builder build(function_);
    build.move_before(construct_);
    Value closure = build.closure(chunk, captures_);
    if (!captures_.empty()) function_[closure].flags |= Instruction::on_stack;
    call_scheduler(build, closure);
    if (has_totals()) merge_totals(build);
    function_.remove(construct_);
  }

private:
  bool has_totals() const { return !loop_.reductions.empty(); }

  abi::Split how_to_split() const {
    if (!rounds(loop_)) return abi::Split::freely;
    bool has_array = std::ranges::any_of(loop_.reductions, &Reduction::is_array);
    return has_array ? abi::Split::in_few_groups : abi::Split::in_fixed_groups;
  }

  void call_scheduler(Builder& build, Value closure) {
    using namespace loop_operand;
    Value enter = build.function_value(scheduler_.enter);
    // Stack traces leave out a call that has no location.
    build.set_location(Location::none);
    if (loop_.kind == ParallelLoop::Kind::region) {
      Value size = loop_.has_size ? operands_[high] : build.call(scheduler_.workers, Type::i32, {});
      build.set_location(function_[construct_].location);
      size = build.call(scheduler_.team_size, Type::i32, {&size, 1});
      build.set_location(Location::none);
      Value arguments[] = {enter, closure, size, operands_[totals]};
      build.call(scheduler_.region, Type::none, arguments);
      return;
    }
    Value split = build.binary(Op::mul, operands_[may_split], int64_t(how_to_split()));
    Value arguments[] = {enter, closure, operands_[low], operands_[high], operands_[totals], split, operands_[helpers]};
    build.call(scheduler_.parallel_for, Type::none, arguments);
  }

  void merge_totals(Builder& build) {
    Block block = function_[construct_].block;
    Block rest = split_before(function_, construct_);
    build.speak_for(construct_);
    build.move_to_end(block);
    TotalsBuilder(build, loop_).merge_parts(operands_[loop_operand::totals]);
    build.jump(rest);
  }

  void define_chunk(Function& chunk) {
    Builder build(chunk);
    build.set_location(chunk.location);
    Value given = build.parameter(0);
    Value low = build.parameter(1);
    Value high = build.parameter(2);
    Value record = captures_.empty() && !has_totals() ? Value::none : build.own_record();
    // This changes nothing, but tells the optimiser where the iterations start.
    if (auto least = function_.constant_bits(operands_[loop_operand::low])) low = build.binary(Op::max, low, *least);

    TotalsBuilder totals(build, loop_);
    Value part = has_totals() ? given_or_new(build, given, record) : given;
    Value working = has_totals() ? totals.allocate() : build.null();
    totals.copy(part, working);
    count_up(build, low, high, [&](Value counter) { copy_body(build, record, counter, working); });
    totals.copy(working, part);
    build.ret(part);
    chunk.apply_replacements();
  }

  Value given_or_new(Builder& build, Value given, Value record) {
    Block missing = build.function().add_block();
    Block join = build.function().add_block();
    build.branch(Condition::eq, given, build.null(), missing, join);
    build.move_to_end(missing);
    Value parts[] = {given, TotalsBuilder(build, loop_).make_part(build.capture(Type::ptr, record, captures_.size()))};
    build.jump(join);
    build.move_to_end(join);
    return build.phi(join, Type::ptr, parts);
  }

  void copy_body(Builder& build, Value record, Value counter, Value totals) {
    Function& chunk = build.function();
    const Function& body = module_[body_];
    Cloner cloner(chunk);
    Value arguments[] = {counter, totals};
    Block entry = cloner.copy_body(body, record, arguments, {body_, Location::none, Frame::own});
    build.jump(entry);
    Block latch = chunk.add_block();
    for (Block block : body.blocks()) {
      if (body[block].last == Value::none || body.terminator(block).op != Op::ret) continue;
      chunk.remove(chunk[cloner[block]].last);
      build.move_to_end(cloner[block]);
      build.jump(latch);
    }
    build.move_to_end(latch);
    hoist_captures(chunk, entry, record);
  }

  // Those that are constants need not be loaded at all.
  void hoist_captures(Function& chunk, Block body, Value record) {
    for (Value value : chunk.instructions(body)) {
      if (chunk[value].op != Op::load || chunk[value].inputs[0] != record) continue;
      const Instruction& captured = function_[captures_[capture_number(chunk[value].offset)]];
      if (has(captured.op, OpInfo::floating))
        chunk.replace(value, chunk.intern(captured));
      else
        chunk.move_before(value, chunk[Block::entry].last);
    }
  }

  Module& module_;
  const Scheduler& scheduler_;
  Function& function_;
  Value construct_;
  const ParallelLoop& loop_;
  SmallVector<Value, loop_operand::count> operands_;
  FunctionId body_;
  SmallVector<Value, 8> captures_;
};

}  // namespace

bool lower_parallel_loops(Context& context) {
  std::vector<Value> constructs = find_all(context.function, Op::parallel_for);
  for (size_t number = constructs.size(); number-- > 0;) LoopLowering(context, constructs[number]).run();
  return !constructs.empty();
}

}  // namespace c0n::ir
