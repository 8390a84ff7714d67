// Gives a parallel loop whose body has a bounded cost a plain copy, for ranges that are over before another thread
// could start on them. The scheduler would find that out too, but only by reading the clock.
// Needs:  unoptimised SSA.
// Leaves: the parallel_for behind a test of its number of iterations.
// Cost:   constant for each loop.

#include "ir/edit.h"
#include "ir/opt/passes.h"
#include "ir/parallel/cost.h"
#include "ir/parallel/reductions.h"

namespace c0n::ir {
namespace {

constexpr uint32_t dearest_body = 256;
// In the units of bounded_cost: handing work over, and making and merging a thread's copy of an array's element.
constexpr int64_t cost_of_sharing = 8192;
constexpr int64_t cost_of_copied_element = 8;

class ShortCopy {
public:
  ShortCopy(Context& context, Value construct)
      : context_(context),
        function_(context.function),
        build_(function_),
        construct_(construct),
        loop_(context.module.parallel_loops[function_[construct].subject]),
        operands_(function_.operands(construct)),
        body_(function_[operands_[loop_operand::body]].callee()),
        totals_(build_, loop_) {}

  bool add() {
    if (loop_.kind == ParallelLoop::Kind::region || rounds(loop_)) return false;
    std::optional<uint32_t> cost = bounded_cost(context_.module, body_, dearest_body);
    if (!cost) return false;
    context_.remark(construct_, "the parallel loop is a plain one when it is short");

    Block before = function_[construct_].block;
    Block after = split_before(function_, function_[construct_].next);
    Block shared = split_before(function_, construct_);
    Block plain = function_.add_block();
    build_.speak_for(construct_);
    build_.move_to_end(shared);
    build_.jump(after);
    build_.move_to_end(before);
    Value work = build_.binary(Op::mul, iterations(), *cost);
    build_.branch(Condition::le, work, overhead(), plain, shared);
    build_.move_to_end(plain);
    run_in_order();
    build_.jump(after);
    return true;
  }

private:
  Value wide(Value number) { return build_.unary(Op::sign_extend, Type::i64, number); }

  Value iterations() {
    Value low = wide(operands_[loop_operand::low]);
    return build_.binary(Op::sub, wide(operands_[loop_operand::high]), low);
  }

  Value overhead() {
    Value all = build_.i64(cost_of_sharing);
    for (uint32_t number = 0; number < loop_.reductions.size(); ++number) {
      if (!loop_.reductions[number].is_array) continue;
      Value length = wide(build_.length(totals_.load(operands_[loop_operand::totals], number)));
      all = build_.binary(Op::add, all, build_.binary(Op::mul, length, cost_of_copied_element));
    }
    return all;
  }

  // The scheduler never sees these two records, so they can dissolve into registers.
  void run_in_order() {
    SmallVector<Value, 8> captures(function_.operands(operands_[loop_operand::body]));
    Value closure = captures.empty() ? Value::none : build_.closure(body_, captures);
    Value working = loop_.reductions.empty() ? build_.null() : totals_.allocate();
    totals_.copy(operands_[loop_operand::totals], working);
    count_up(build_, operands_[loop_operand::low], operands_[loop_operand::high], [&](Value counter) {
      // Stack traces leave out a call that has no location.
      build_.set_location(Location::none);
      Value arguments[] = {closure, counter, working};
      if (captures.empty())
        build_.call(body_, Type::none, std::span(arguments).subspan(1));
      else
        build_.emit({.op = Op::call_closure, .subject = index_of(body_)}, arguments);
      build_.speak_for(construct_);
    });
    totals_.copy(working, operands_[loop_operand::totals]);
  }

  Context& context_;
  Function& function_;
  Builder build_;
  Value construct_;
  const ParallelLoop& loop_;
  SmallVector<Value, loop_operand::count> operands_;
  FunctionId body_;
  TotalsBuilder totals_;
};

}  // namespace

bool copy_short_loops(Context& context) {
  bool changed = false;
  auto constructs = find_all(context.function, Op::parallel_for);
  // Last to first, so that splitting their block moves each instruction once.
  for (size_t number = constructs.size(); number-- > 0;) changed |= ShortCopy(context, constructs[number]).add();
  return changed;
}

}  // namespace c0n::ir
