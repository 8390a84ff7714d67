// Unrolls small inner loops: whole if they run a few times known in advance, or else into a loop that does several
// iterations per test, after which the loop as it was does the rest.
// Needs:  form_loops.
// Leaves: the copies unsimplified, and loops that are no longer in form.
// Cost:   linear.

#include "ir/clone.h"
#include "ir/edit.h"
#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr uint32_t most_whole_iterations = 16;
constexpr uint32_t largest_whole_result = 48;
constexpr uint32_t largest_hot_result = 240;
constexpr uint32_t largest_partial_result = 44;
constexpr uint32_t largest_relay_result = 200;

// A loop from `x - 1` to `x + 1` has one too, unless its counter wraps around.
std::optional<uint32_t> known_count(const LoopView& view) {
  auto counted = as_counted(view.function, view.flow, view.loop);
  if (!counted) return std::nullopt;
  Sum start = as_sum(view.function, counted->counter.start);
  Sum limit = as_sum(view.function, counted->limit);
  int64_t step = counted->counter.step;
  if (start.base != limit.base) return std::nullopt;
  if (start.base != Value::none && (std::abs(step) != 1 || counted->stay == Condition::ne)) return std::nullopt;
  Type type = view.function[counted->limit].type;
  for (uint32_t count = 0; count <= most_whole_iterations; ++count) {
    int64_t tested = wrap(type, uint64_t(start.addend) + uint64_t(counted->addend) + uint64_t(count * step));
    if (!evaluate_comparison(counted->stay, type, tested, limit.addend)) return count;
  }
  return std::nullopt;
}

// Puts a copy of one iteration between `way_in` and the loop, and gives the block that now leads into the loop.
Block peel(const LoopView& view, Cloner& cloner, Block way_in) {
  Function& function = view.function;
  Block header = view.loop.header;
  cloner.copy(view.blocks());
  cloner.enter_copy(way_in, header);
  Block latch = cloner[view.loop.latch];
  for (Value phi : function.phis(header)) function.add_operand(phi, function.incoming(cloner[phi], latch));
  function.redirect_edge(latch, cloner[header], header);
  return latch;
}

// Once the first test has passed, a counter that steps by one cannot wrap around before it meets its limit.
void unroll_whole(const LoopView& view, Cloner& cloner, uint32_t count) {
  Function& function = view.function;
  CountedLoop counted = *as_counted(function, view.flow, view.loop);
  Block header = view.loop.header;
  Block way_in = view.loop.preheader;
  for (uint32_t copy = 0; copy < count; ++copy) {
    way_in = peel(view, cloner, way_in);
    if (copy > 0) keep_only_successor(function, cloner[header], cloner[counted.body]);
  }
  if (counted.stops_short() || function.is_constant(counted.limit))
    return keep_only_successor(function, header, counted.exit);
  // `i <= limit` holds for ever if the limit is the largest number.
  peel(view, cloner, way_in);
  for (Block block : view.blocks()) {
    function[block].cold = true;
    function[cloner[block]].cold |= block != header;
  }
}

// The most phis that hand one value along, as in `c = b; b = a`. Unrolled that often, none of them needs a move.
uint32_t longest_relay(const LoopView& view) {
  constexpr uint32_t longest = 8;
  uint32_t most = 0;
  for (Value phi : view.function.phis(view.loop.header)) {
    uint32_t length = 0;
    for (; length < longest && view.function[phi].op == Op::phi && view.function[phi].block == view.loop.header;
         ++length)
      phi = view.next_of(phi);
    most = std::max(most, length);
  }
  return most;
}

uint32_t partial_factor(const LoopView& view) {
  if (view.function[view.loop.header].few_iterations || view.loop.size > 3 || !view.as_simple_count()) return 1;
  if (view.contains(OpInfo::calls | OpInfo::fresh) || view.has_vectors()) return 1;
  // The header runs once more than before.
  for (Value value : view.function.instructions(view.loop.header))
    if (view.function[value].has_effect() && value != view.function[view.loop.header].last) return 1;
  uint32_t size = view.size();
  if (uint32_t turn = longest_relay(view); turn > 2 && turn * size <= largest_relay_result) return turn;
  return 4 * size <= largest_partial_result ? 4 : 2 * size <= largest_partial_result ? 2 : 1;
}

void unroll_partly(const LoopView& view, Cloner& cloner, uint32_t factor) {
  Function& function = view.function;
  CountedLoop counted = *view.as_simple_count();
  Block header = view.loop.header;
  Builder build(function);
  build.move_before_terminator(view.loop.preheader);
  int64_t reach = (factor - 1) * counted.counter.step;
  Value limit = counted.rises() ? build.binary(Op::max, counted.limit, INT32_MIN + reach)
                                : build.binary(Op::min, counted.limit, INT32_MAX + reach);
  limit = build.binary(Op::sub, limit, reach);

  Block way_in = view.loop.preheader;
  Block wide_header = Block::none;
  Value wide_counter = Value::none;
  SmallVector<Value, 8> wide_phis;
  SmallVector<Block, 4> later_headers;
  for (uint32_t copy = 0; copy < factor; ++copy) {
    way_in = peel(view, cloner, way_in);
    keep_only_successor(function, cloner[header], cloner[counted.body]);
    if (copy > 0) {
      later_headers.push_back(cloner[header]);
      continue;
    }
    wide_header = cloner[header];
    wide_counter = cloner[counted.counter.phi];
    for (Value phi : function.phis(header)) wide_phis.push_back(cloner[phi]);
  }

  // The last copy goes back to the first, whose header leaves for the old loop.
  for (uint32_t number = 0; Value phi : function.phis(header))
    function.add_operand(wide_phis[number++], function.incoming(phi, way_in));
  function.redirect_edge(way_in, header, wide_header);
  build.move_before_terminator(wide_header);
  Value tested = build.binary(Op::add, wide_counter, counted.addend);
  Instruction& test = function[function[wide_header].last];
  test.op = Op::branch;
  test.condition = counted.rises() ? Condition::lt : Condition::gt;
  test.inputs = Builder::inputs(tested, limit);
  function.add_edge(wide_header, header);
  for (uint32_t number = 0; Value phi : function.phis(header)) function.add_operand(phi, wide_phis[number++]);
  function[header].few_iterations = true;
  for (Block later : later_headers) remove_trivial_phis(function, later);
}

}  // namespace

bool unroll_short_loops(Context& context) {
  std::vector<LoopView> chosen;
  std::vector<uint32_t> counts;  // closing may hide a limit behind a phi
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) {
    uint32_t count = known_count(view).value_or(0);
    if (count == 0 || count * view.size() > (context.is_hot(view.loop) ? largest_hot_result : largest_whole_result))
      continue;
    chosen.push_back(view);
    counts.push_back(count);
  }
  close_loops(chosen);
  Cloner cloner(context.function);
  for (size_t number = 0; number < chosen.size(); ++number) unroll_whole(chosen[number], cloner, counts[number]);
  return !chosen.empty();
}

bool unroll_loops(Context& context) {
  Cloner cloner(context.function);
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) {
    uint32_t factor = context.is_hot(view.loop) ? partial_factor(view) : 1;
    if (factor > 1) unroll_partly(view, cloner, factor);
    changed |= factor > 1;
  }
  return changed;
}

}  // namespace c0n::ir
