#include "ir/analysis/ranges.h"

#include "ir/analysis/induction.h"
#include "ir/fold.h"

namespace c0n::ir {
namespace {

constexpr int64_t differs = INT64_MAX;
constexpr int search_budget = 16;
constexpr size_t usual_depth = 64;  // of the stacks
// Addends and gaps stay this small, so that adding a few of them cannot overflow.
constexpr int64_t largest_addend = INT32_MAX;

bool is_tracked(Type type) { return is_integer(type) || type == Type::ptr; }

int64_t saturating_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}

}  // namespace

Ranges::Ranges(const Function& function, const ControlFlow& flow) : function_(function), flow_(flow) {
  known_.reserve(function.value_count() * 9 / 8 + 8);  // the first new value would otherwise double the table
  known_.resize(function.value_count());
  bounds_.reserve(usual_depth);
  trail_.reserve(usual_depth);
  scopes_.reserve(usual_depth);
}

Interval Ranges::widest(Value value) const {
  const Instruction& instruction = function_[value];
  return instruction.type == Type::ptr && is_object(function_, value) ? Interval{1, 1}
                                                                      : Interval::whole(instruction.type);
}

Ranges::Knowledge& Ranges::entry(Value value) {
  if (!known_.contains(value)) known_.resize(function_.value_count());
  return known_[value];
}

Ranges::Knowledge& Ranges::change(Value value) {
  trail_.push_back({value, entry(value)});
  return known_[value];
}

void Ranges::forget_since(size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) {
    Knowledge& now = known_[trail_.back().value];
    if (now.latest_bound != trail_.back().before.latest_bound) bounds_.pop_back();
    now = trail_.back().before;
  }
}

void Ranges::enter(Block block) {
  for (; !scopes_.empty() && !flow_.dominates(scopes_.back().block, block); scopes_.pop_back())
    forget_since(scopes_.back().mark);
  scopes_.push_back({block, mark()});
  const auto& predecessors = function_[block].predecessors;
  if (predecessors.size() == 1) assume_edge(predecessors[0], block);
  if (flow_.is_header(block)) define_induction(flow_[flow_.loop_of(block)]);
}

void Ranges::assume_edge(Block from, Block to) {
  const Instruction& test = function_.terminator(from);
  if (test.op != Op::branch) return;
  assume(function_[from].successors[0] == to ? test.condition : negated(test.condition), test.inputs[0],
         test.inputs[1]);
}

void Ranges::feed_phis(Block from, Block to) {
  if (flow_.is_header(to) || function_.phis(to).empty()) return;
  uint32_t position = function_.predecessor_number(from, to);
  for (Value phi : function_.phis(to)) {
    if (!is_tracked(function_[phi].type)) continue;
    Interval incoming = (*this)[function_.resolve(function_.operands(phi)[position])];
    Interval& so_far = entry(phi).interval;
    so_far = so_far.low > so_far.high ? incoming : so_far.joined(incoming);
  }
}

// A counter that cannot wrap around never gets back behind its start.
void Ranges::define_induction(const Loop& loop) {
  for (Value phi : function_.phis(loop.header))
    if (function_[phi].has_flag(Instruction::non_negative)) narrow(phi, {0, INT64_MAX});
  auto counted = as_counted(function_, flow_, loop);
  if (!counted) return;
  auto [phi, start, step] = counted->counter;
  Interval all = Interval::whole(function_[phi].type);
  Interval first = (*this)[start];
  Interval limit = (*this)[counted->limit];
  int64_t addend = counted->addend;
  if (addend < -largest_addend || addend > largest_addend) return;
  if (!interval_of(Op::add, function_[phi].type, first, {addend, addend}).within({all.low + 1, all.high - 1}) &&
      addend != 0)
    return;
  if (counted->stay == Condition::ne) {
    // It then meets the limit exactly, provided that it starts on the right side of a limit that stays put.
    bool fixed_limit = !flow_.contains(loop, function_[counted->limit].block);
    if (!fixed_limit || addend != 0) return;
    if (!(counted->rises() ? at_most(start, counted->limit, 0) : at_most(counted->limit, start, 0))) return;
    counted->rises() ? assume_at_most(phi, counted->limit, 0) : assume_at_most(counted->limit, phi, 0);
  }

  // How far past the limit the tested sum, and the counter itself, can get.
  int64_t overshoot = counted->stops_short() ? step - (counted->rises() ? 1 : -1) : step;
  if (counted->rises()) {
    __int128 furthest = __int128(limit.high) + overshoot - std::min(addend, int64_t(0));
    if (furthest > all.high) return;
    narrow(phi, {first.low, std::max(first.high, int64_t(furthest))});
    assume_at_most(start, phi, 0);
  } else {
    __int128 furthest = __int128(limit.low) + overshoot - std::max(addend, int64_t(0));
    if (furthest < all.low) return;
    narrow(phi, {std::min(first.low, int64_t(furthest)), first.high});
    assume_at_most(phi, start, 0);
  }
}

void Ranges::define(Value value) {
  const Instruction& instruction = function_[value];
  if (instruction.op == Op::allocate_array) narrow(instruction.inputs[0], {0, INT32_MAX});
  if (instruction.op == Op::check_divide) {
    Interval divisor = (*this)[instruction.inputs[1]];
    if (divisor.low == 0) narrow(instruction.inputs[1], {1, divisor.high});
  }
  if (is_integer(instruction.type) || instruction.op == Op::pin) {
    Interval interval = compute(instruction);
    entry(value).interval = interval;
  }
}

Interval Ranges::compute(const Instruction& instruction) const {
  auto input = [&](int number) { return (*this)[instruction.inputs[number]]; };
  Interval all = Interval::whole(instruction.type);
  switch (instruction.op) {
    case Op::compare:
    case Op::atomic_cas: return {0, 1};
    case Op::length: return {0, INT32_MAX};
    case Op::count_ones: return {0, bits_of(instruction.type)};
    case Op::top_bit: return {0, 31};
    case Op::load: return instruction.has_flag(Instruction::byte) ? Interval{INT8_MIN, INT8_MAX} : all;
    case Op::sign_extend_byte: return {INT8_MIN, INT8_MAX};
    case Op::select: return input(1).joined(input(2));
    case Op::parameter: return instruction.has_flag(Instruction::non_negative) ? Interval{0, all.high} : all;
    case Op::pin:
    case Op::sign_extend: return input(0);
    case Op::zero_extend: return input(0).is_non_negative() ? input(0) : Interval{0, UINT32_MAX};
    case Op::truncate: return input(0).within(all) ? input(0) : all;
    default:
      if (!is_arithmetic(instruction.op)) return all;
      return interval_of(instruction.op, instruction.type, input(0), input(1));
  }
}

void Ranges::narrow(Value value, Interval bounds) {
  Interval old = (*this)[value];
  Interval narrowed = {std::max(old.low, bounds.low), std::min(old.high, bounds.high)};
  // An empty interval means that this code never runs, and any answer will do.
  if (old.within(narrowed) || narrowed.low > narrowed.high) return;
  change(value).interval = narrowed;
  const Instruction& instruction = function_[value];
  if (instruction.op == Op::length && narrowed.low > 0) narrow(instruction.inputs[0], {1, 1});
}

void Ranges::add_bound(Value value, Value other, int64_t gap) {
  if (function_[value].block == Block::none) return;
  Knowledge& knowledge = change(value);
  bounds_.push_back({other, knowledge.latest_bound, gap});
  knowledge.latest_bound = uint32_t(bounds_.size() - 1);
}

Ranges::Offset Ranges::as_exact_sum(Value value) const {
  auto [base, addend] = as_sum(function_, value);
  if (base == Value::none || addend == 0 || addend < -largest_addend || addend > largest_addend) return {value, 0};
  Interval all = Interval::whole(function_[value].type);
  Interval before = (*this)[base];
  Interval after = (*this)[value];
  bool exact = addend > 0 ? before.high <= all.high - addend || after.low >= all.low + addend
                          : before.low >= all.low - addend || after.high <= all.high + addend;
  return exact ? Offset{base, addend} : Offset{value, 0};
}

void Ranges::assume_at_most(Value a, Value b, int64_t gap) {
  narrow(a, {INT64_MIN, saturating_add((*this)[b].high, gap)});
  narrow(b, {saturating_add((*this)[a].low, -gap), INT64_MAX});
  Offset left = as_offset(a);
  Offset right = as_offset(b);
  for (auto [sum, offset] : {std::pair(a, left), std::pair(b, right)}) {
    if (offset.addend == 0) continue;
    Interval interval = (*this)[sum];
    narrow(offset.base, {saturating_add(interval.low, -offset.addend), saturating_add(interval.high, -offset.addend)});
  }
  if (!function_.is_constant(b)) add_bound(left.base, right.base, gap + right.addend - left.addend);
}

void Ranges::assume_different(Value a, Value b) {
  Interval left = (*this)[a];
  Interval right = (*this)[b];
  if (right.is_single() && (function_[a].type != Type::ptr || right.low == 0) && !left.is_single()) {
    if (left.low == right.low) return narrow(a, {left.low + 1, left.high});
    if (left.high == right.low) return narrow(a, {left.low, left.high - 1});
  }
  add_bound(a, b, differs);
}

// A conjunction that holds, or a disjunction that does not, settles each of its parts.
void Ranges::assume_parts(Value conditions, bool hold) {
  const Instruction& joined = function_[conditions];
  if (joined.op != (hold ? Op::bit_and : Op::bit_or)) return;
  for (Value part : function_.operands(conditions)) {
    const Instruction& test = function_[part];
    if (test.op == Op::compare) assume(hold ? test.condition : negated(test.condition), test.inputs[0], test.inputs[1]);
  }
}

void Ranges::assume(Condition condition, Value a, Value b) {
  Type type = function_[a].type;
  if (!is_tracked(type) || (type == Type::ptr && !is_equality(condition))) return;
  if (type == Type::i32 && is_equality(condition) && function_.is_constant(b, 0))
    assume_parts(a, condition == Condition::ne);
  switch (condition) {
    case Condition::eq: assume_at_most(a, b, 0); return assume_at_most(b, a, 0);
    case Condition::ne: return assume_different(a, b);
    case Condition::lt: return assume_at_most(a, b, -1);
    case Condition::le: return assume_at_most(a, b, 0);
    case Condition::ult:
    case Condition::ule:
      if (!(*this)[b].is_non_negative()) return;
      narrow(a, {0, INT64_MAX});
      return assume_at_most(a, b, condition == Condition::ult ? -1 : 0);
    default: return assume(swapped(condition), b, a);
  }
}

bool Ranges::at_most(Value a, Value b, int64_t gap) const {
  int budget = search_budget;
  return search_at_most(a, b, gap, budget);
}

bool Ranges::search_at_most(Value a, Value b, int64_t gap, int& budget) const {
  if (__int128((*this)[a].high) <= __int128((*this)[b].low) + gap) return true;
  if (function_.is_constant(a)) return false;
  Offset left = as_offset(a);
  Offset right = as_offset(b);
  gap += right.addend - left.addend;
  if (left.base == right.base) return gap >= 0;
  if (--budget < 0) return false;

  auto via = [&](Value above, int64_t slack) { return search_at_most(above, right.base, gap - slack, budget); };
  uint32_t next = known_.contains(left.base) ? known_[left.base].latest_bound : no_bound;
  for (; next != no_bound && budget >= 0; next = bounds_[next].earlier) {
    if (bounds_[next].gap == differs) {
      --budget;
    } else if (via(bounds_[next].other, bounds_[next].gap)) {
      return true;
    }
  }

  const Instruction& made = function_[left.base];
  if (made.block == Block::none || !is_arithmetic(made.op)) return false;
  Value x = function_.resolve(made.inputs[0]);
  Value y = function_.resolve(made.inputs[1]);
  auto non_negative = [&](Value value) { return (*this)[value].is_non_negative(); };
  switch (made.op) {
    case Op::rem: return non_negative(y) && via(y, -1);
    case Op::bit_and: return (non_negative(y) && via(y, 0)) || (non_negative(x) && via(x, 0));
    case Op::min: return via(x, 0) || via(y, 0);
    case Op::sub:
    case Op::div: return non_negative(x) && non_negative(y) && via(x, 0);
    case Op::shift_right:
    case Op::shift_right_unsigned: return non_negative(x) && via(x, 0);
    default: return false;
  }
}

bool Ranges::differ(Value a, Value b) const {
  uint32_t next = known_.contains(a) ? known_[a].latest_bound : no_bound;
  for (int budget = search_budget; next != no_bound && budget > 0; next = bounds_[next].earlier, --budget)
    if (bounds_[next].gap == differs && bounds_[next].other == b) return true;
  return at_most(a, b, -1) || at_most(b, a, -1);
}

std::optional<bool> Ranges::decide(Condition condition, Value a, Value b) const {
  if (auto outcome = ir::decide(function_, condition, a, b)) return outcome;
  Type type = function_[a].type;
  if (!is_tracked(type)) return std::nullopt;
  if (is_equality(condition)) {
    Interval left = (*this)[a];
    Interval right = (*this)[b];
    if (left.is_single() && right.is_single() && (type != Type::ptr || left.low == 0 || right.low == 0))
      return (left.low == right.low) == (condition == Condition::eq);
    return differ(a, b) ? std::optional(condition == Condition::ne) : std::nullopt;
  }
  if (type == Type::ptr) return std::nullopt;
  if (is_unsigned(condition) && !((*this)[a].is_non_negative() && (*this)[b].is_non_negative())) return std::nullopt;

  using enum Condition;
  if (condition == gt || condition == ge || condition == ugt || condition == uge)
    return decide(swapped(condition), b, a);
  int64_t gap = condition == lt || condition == ult ? -1 : 0;
  if (at_most(a, b, gap)) return true;
  return at_most(b, a, -gap - 1) ? std::optional(false) : std::nullopt;
}

}  // namespace c0n::ir
