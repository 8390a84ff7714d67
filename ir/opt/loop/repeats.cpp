#include "ir/opt/loop/repeats.h"

#include <algorithm>

#include "ir/analysis/induction.h"
#include "ir/analysis/side_effects.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_loop = 64;  // in blocks; each is walked once for every loop around it
constexpr int64_t largest_creep = 2;
constexpr int64_t smallest_divisor = 8;

uint32_t scramble(uint32_t a, uint32_t b) { return (std::rotl(a, 13) ^ b) * 0x9E3779B1 + 1; }

uint32_t apply(Op op, uint32_t a, uint32_t b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::shift_left: return a << b % 32;
    default: return scramble(a + uint32_t(op), b);
  }
}

}  // namespace

std::vector<Repeat> RepeatFinder::find(LoopId loop) {
  if (search_ == 0) {
    loop_writes_ = loop_writes(module_, function_, flow_);
    rows_.resize(function_.value_count());
  }
  loop_ = loop;
  writes_ = loop_writes_[loop];
  ++search_;
  return walk(flow_.blocks(flow_[loop]));
}

bool RepeatFinder::hides_repeat(Value call) const {
  if (row(call).pace <= Pace::steady) return false;  // the call is a repeat as it is
  const Function& callee = module_[function_[call].callee()];
  ControlFlow flow;
  flow.update(callee);
  RepeatFinder inside(module_, callee, flow);
  inside.writes_ = writes_;
  inside.search_ = 1;
  inside.rows_.resize(callee.value_count());
  for (Value value : callee.instructions(Block::entry))
    if (callee[value].op == Op::parameter)
      inside.record(value, made_up(value, row(function_.operands(call)[callee[value].subject]).pace));
  return std::ranges::any_of(inside.walk(flow.nested_order()),
                             [](const Repeat& repeat) { return repeat.loop != LoopId::none; });
}

RepeatFinder::Row RepeatFinder::made_up(Value value, Pace pace) {
  uint32_t now = scramble(index_of(value), 0);
  return {pace, now, pace <= Pace::steady ? now : scramble(now, 1)};
}

RepeatFinder::Row RepeatFinder::row(Value value) const {
  const Instruction& instruction = function_[value];
  if (instruction.op == Op::constant) return {Pace::fixed, uint32_t(instruction.bits()), uint32_t(instruction.bits())};
  if (rows_[value].search == search_) return rows_[value];
  bool is_inside =
      loop_ == LoopId::none ? instruction.block != Block::none : flow_.contains(flow_[loop_], instruction.block);
  return made_up(value, is_inside ? Pace::wild : Pace::fixed);
}

void RepeatFinder::record(Value value, Row row) {
  row.search = search_;
  rows_[value] = row;
}

std::vector<Repeat> RepeatFinder::walk(std::span<const Block> blocks) {
  std::vector<Repeat> repeats;
  for (size_t position = 0; position < blocks.size();) {
    Block block = blocks[position];
    LoopId id = flow_.loop_of(block);
    position += id == loop_ ? 1 : flow_[id].size;
    if (function_[block].cold) continue;
    if (id != loop_) {
      Repeat repeat{.around = loop_, .loop = id};
      if (!collect_keys(repeat, flow_[id])) continue;
      // Its results must not become keys, since they are not made when it is skipped.
      if (repeat.keys.empty())
        for (Block member : flow_.blocks(flow_[id]))
          for (Value value : function_.instructions(member)) record(value, made_up(value, Pace::fixed));
      repeats.push_back(std::move(repeat));
      continue;
    }
    for (Value value : function_.instructions(block)) {
      const Instruction& instruction = function_[value];
      if (instruction.op == Op::parameter || !is_repeatable(instruction)) continue;
      if (instruction.type != Type::none) record(value, evaluate(value));
      if (!is_direct_call(instruction.op)) continue;
      Repeat repeat{.around = loop_, .call = value};
      if (std::ranges::all_of(function_.operands(value), [&](Value input) { return add_key(repeat, input); }))
        repeats.push_back(std::move(repeat));
    }
  }
  return repeats;
}

RepeatFinder::Row RepeatFinder::evaluate(Value value) const {
  const Instruction& instruction = function_[value];
  if (instruction.op == Op::phi) return evaluate_phi(value);
  Row result = made_up(value, Pace::fixed);
  bool is_exact = is_integer(instruction.type) && info(instruction.op).operand_count == 2 && instruction.op != Op::load;
  for (Value operand : function_.operands(value)) {
    Row input = row(operand);
    result = {std::max(result.pace, input.pace), scramble(result.now, input.now), scramble(result.next, input.next)};
  }
  if (is_exact) {
    Row a = row(instruction.inputs[0]), b = row(instruction.inputs[1]);
    result = {result.pace, apply(instruction.op, a.now, b.now), apply(instruction.op, a.next, b.next)};
  }
  if (result.pace <= Pace::steady) return result;
  result.pace = guess_pace(instruction, result);
  if (result.pace == Pace::steady) result.next = result.now;
  return result;
}

// Of several ways to a number, a steady one is taken to be the usual one.
RepeatFinder::Row RepeatFinder::evaluate_phi(Value phi) const {
  if (flow_.is_header(function_[phi].block)) {
    auto counter = as_induction(function_, flow_, flow_[loop_], phi);
    return made_up(phi, counter && std::abs(counter->step) <= largest_creep ? Pace::creeping : Pace::wild);
  }
  bool is_steady = is_integer(function_[phi].type) &&
                   std::ranges::contains(function_.operands(phi), Pace::steady, [&](Value in) { return row(in).pace; });
  return made_up(phi, is_steady ? Pace::steady : Pace::wild);
}

// For an instruction with an operand that changes in every iteration.
RepeatFinder::Pace RepeatFinder::guess_pace(const Instruction& instruction, const Row& result) const {
  if (!is_integer(instruction.type)) return Pace::wild;
  if (result.now == result.next) return Pace::steady;
  if (result.pace == Pace::wild) return Pace::wild;
  switch (instruction.op) {
    case Op::add:
    case Op::sub:
    case Op::sign_extend:
    case Op::truncate: return Pace::creeping;
    case Op::div:
    case Op::shift_right:
    case Op::shift_right_unsigned: {
      if (row(instruction.inputs[1]).pace > Pace::steady) return Pace::wild;
      std::optional<int64_t> divisor = function_.constant_bits(instruction.inputs[1]);
      if (divisor && instruction.op != Op::div) divisor = int64_t(1) << (*divisor & 31);
      return divisor && *divisor < smallest_divisor ? Pace::creeping : Pace::steady;
    }
    default: return Pace::wild;
  }
}

// Whether it does the same whenever its operands are the same. A call's pointer may be to a new object.
bool RepeatFinder::is_repeatable(const Instruction& instruction) const {
  Op op = instruction.op;
  if (is_vector(instruction.type)) return false;  // only words are kept
  if (op == Op::load && instruction.memory_class() == MemoryClass::runtime) return false;
  if (op == Op::load || is_direct_call(op)) {
    Effects effects = effects_of(module_, instruction);
    return effects.changes_nothing() && !(effects.reads & writes_) && (op == Op::load || instruction.type != Type::ptr);
  }
  return has(op, OpInfo::pure | OpInfo::guarded | OpInfo::terminator) || op == Op::phi || op == Op::check ||
         op == Op::check_divide;
}

bool RepeatFinder::add_key(Repeat& repeat, Value input) const {
  Pace pace = row(input).pace;
  if (pace == Pace::fixed || repeat.keys.contains(input)) return true;
  if (pace != Pace::steady || repeat.keys.size() == Repeat::most_keys) return false;
  repeat.keys.push_back(input);
  return true;
}

bool RepeatFinder::collect_keys(Repeat& repeat, const Loop& inner) const {
  if (inner.size > largest_loop) return false;
  for (Block block : flow_.blocks(inner)) {
    for (Value value : function_.instructions(block)) {
      if (!is_repeatable(function_[value])) return false;
      for (Value input : function_.operands(value))
        if (!flow_.contains(inner, function_[input].block) && !add_key(repeat, input)) return false;
    }
  }
  return true;
}

}  // namespace c0n::ir
