#include "ir/opt/known_memory.h"

#include <algorithm>

#include "ir/analysis/side_effects.h"
#include "ir/fold.h"

namespace c0n::ir {
namespace {

constexpr uint32_t most_facts = 24;
constexpr uint32_t deepest_merge = 6;
constexpr uint32_t widest_merge = 32;

uint64_t bit_of(uint32_t hash) { return uint64_t(1) << (hash >> 26); }

bool is_access(Op op) { return op == Op::load || op == Op::store; }

Type accessed_type(const Function& function, const Instruction& access) {
  return access.op == Op::load ? access.type : function[access.inputs[2]].type;
}

bool is_trackable(const Function& function, const Instruction& access) {
  return access.memory_class() != MemoryClass::runtime && access.failure == abi::Failure::none &&
         !is_vector(accessed_type(function, access));
}

}  // namespace

KnownMemory::KnownMemory(const Module& module, Function& function, const ControlFlow& flow)
    : module_(module),
      function_(function),
      flow_(flow),
      loop_writes_(loop_writes(module, function, flow)),
      after_(function.block_count()) {
  facts_.reserve(4 * most_facts);
}

bool KnownMemory::same_place(Value a, Value b) const {
  const Instruction& one = function_[a];
  const Instruction& other = function_[b];
  if (one.subject != other.subject) return false;
  if (is_access(one.op) && is_access(other.op))
    return one.inputs[0] == other.inputs[0] && one.inputs[1] == other.inputs[1] && one.bits() == other.bits() &&
           one.flags == other.flags && accessed_type(function_, one) == accessed_type(function_, other);
  auto arguments = function_.operands(a);
  auto others = function_.operands(b);
  return one.op == other.op && std::equal(arguments.begin(), arguments.end(), others.begin(), others.end());
}

uint32_t KnownMemory::hash_of(Value access) const {
  const Instruction& instruction = function_[access];
  uint32_t place =
      is_access(instruction.op) ? index_of(instruction.inputs[0]) * 64 + index_of(instruction.inputs[1]) * 4099 : 0;
  return (instruction.subject + place) * 0x9E3779B1;
}

const KnownMemory::Fact* KnownMemory::find(List list, Value access, uint32_t hash) const {
  if (!(list.filter & bit_of(hash))) return nullptr;
  for (const Fact& fact : std::span(facts_).subspan(list.start, list.count))
    if (fact.hash == hash && (fact.access == access || same_place(fact.access, access))) return &fact;
  return nullptr;
}

bool KnownMemory::may_overlap(Value access, const Instruction& store) const {
  const Instruction& known = function_[access];
  if (!is_access(known.op)) return true;
  if (known.subject != store.subject) return false;
  Op one = function_[known.inputs[0]].op;
  Op other = function_[store.inputs[0]].op;
  if (one == Op::address || other == Op::address || known.bits() != store.bits() || !is_trackable(function_, store))
    return true;
  // Two arrays are one and the same or apart, so different indices are different places in either case.
  Sum a = as_sum(function_, known.inputs[1]);
  Sum b = as_sum(function_, store.inputs[1]);
  if (a.base == b.base && a.addend != b.addend) return false;
  if (known.inputs[0] == store.inputs[0]) return true;
  auto is_told_apart = [](Op op) { return is_allocation(op) || op == Op::parameter; };
  return !((is_allocation(one) && is_told_apart(other)) || (is_allocation(other) && is_told_apart(one)));
}

void KnownMemory::copy_to_end() {
  is_own_ = true;
  uint32_t shared = std::exchange(current_.start, uint32_t(facts_.size()));
  for (uint32_t number = 0; number < current_.count; ++number) facts_.push_back(facts_[shared + number]);
}

void KnownMemory::add(Fact fact) {
  if (current_.start + current_.count != facts_.size()) copy_to_end();
  if (current_.count++ == most_facts) {
    current_ = {current_.start + 1, most_facts, 0};
    for (uint32_t at = current_.start; at < facts_.size(); ++at) current_.filter |= bit_of(facts_[at].hash);
  }
  facts_.push_back(fact);
  current_.filter |= bit_of(fact.hash);
}

template <class Test>
void KnownMemory::forget_if(Test test) {
  if (!is_own_) {
    if (std::ranges::none_of(facts_of(current_), test)) return;
    copy_to_end();
  }
  facts_.erase(std::remove_if(facts_.begin() + current_.start, facts_.end(), test), facts_.end());
  current_.count = uint32_t(facts_.size()) - current_.start;
}

void KnownMemory::note_reads(ClassSet classes) {
  if (!(has_unread_stores_ & classes)) return;
  has_unread_stores_ &= ~classes;
  for (Fact& fact : facts_of(current_))
    if (fact.depends_on & classes) fact.unread_store = Value::none;
}

void KnownMemory::enter(Block block) {
  current_ = {};
  is_own_ = false;
  fresh_ = Value::none;
  const auto& predecessors = function_[block].predecessors;
  if (predecessors.size() == 1) {
    current_ = after_[predecessors[0]];
  } else if (flow_.is_header(block)) {
    enter_loop(flow_[flow_.loop_of(block)], flow_.loop_of(block));
  } else if (predecessors.size() > 1 && predecessors.size() <= widest_merge) {
    enter_merge(block);
  }
}

void KnownMemory::leave(Block block) {
  note_reads(all_classes);
  after_[block] = current_;
}

uint32_t KnownMemory::depth_of(const Fact& fact) const {
  return fact.value != Value::none || merges_[fact.merge].phi != Value::none ? 0 : merges_[fact.merge].depth;
}

KnownMemory::Fact KnownMemory::merged(Block block, const Fact& fact, uint32_t depth) {
  MergeId merge = merges_.add({block, fact.access, accessed_type(function_, function_[fact.access]), depth + 1});
  return {
      .access = fact.access, .value = Value::none, .merge = merge, .hash = fact.hash, .depends_on = fact.depends_on};
}

void KnownMemory::enter_merge(Block block) {
  const auto& predecessors = function_[block].predecessors;
  List above = after_[flow_.immediate_dominator(block)];
  auto is_unchanged = [&](Block from) {
    return after_[from].start == above.start && after_[from].count == above.count;
  };
  if (std::ranges::all_of(predecessors, is_unchanged)) {
    current_ = above;
    return;
  }
  auto consider = [&](Fact candidate, bool can_reload) {
    const Fact* first = nullptr;
    bool agree = true;
    uint32_t missing = 0;
    uint32_t depth = 0;
    for (Block from : predecessors) {
      const Fact* fact = find(after_[from], candidate.access, candidate.hash);
      if (!fact) {
        if (!can_reload || function_[from].successors.size() > 1 || 2 * ++missing > predecessors.size()) return;
        continue;
      }
      if (!first) first = fact;
      agree &= fact->value == first->value && fact->merge == first->merge;
      depth = std::max(depth, depth_of(*fact));
    }
    if (agree && missing == 0) {
      add(*first);
    } else if (depth < deepest_merge && is_access(function_[candidate.access].op)) {
      add(merged(block, candidate, depth));
    }
  };
  // A place that was accessed above the fork can be read again on any path.
  for (uint32_t at = above.start; at < above.start + above.count; ++at) consider(facts_[at], true);
  List one = after_[predecessors[0]];
  for (uint32_t at = one.start; at < one.start + one.count; ++at)
    if (!find(above, facts_[at].access, facts_[at].hash)) consider(facts_[at], false);
}

bool KnownMemory::is_stored_in(const Loop& loop, Value access) const {
  const Instruction& known = function_[access];
  for (Block block : flow_.blocks(loop)) {
    for (Value value : function_.instructions(block)) {
      const Instruction& store = function_[value];
      if (store.op == Op::store && store.subject == known.subject &&
          function_.resolve(store.inputs[0]) == known.inputs[0] &&
          function_.resolve(store.inputs[1]) == known.inputs[1])
        return true;
    }
  }
  return false;
}

void KnownMemory::enter_loop(const Loop& loop, LoopId id) {
  Block outside = Block::none;
  for (Block from : function_[loop.header].predecessors) {
    if (flow_.contains(loop, from)) continue;
    if (outside != Block::none) return;
    outside = from;
  }
  auto is_written = [&](const Fact& fact) { return (fact.depends_on & loop_writes_[id]) != 0; };
  if (std::ranges::none_of(facts_of(after_[outside]), is_written)) {
    current_ = after_[outside];
    return;
  }
  bool can_carry = loop.innermost && loop.is_canonical() && function_[loop.latch].successors.size() == 1;
  for (uint32_t number = 0; number < after_[outside].count; ++number) {
    Fact fact = facts_of(after_[outside])[number];
    if (!is_written(fact)) {
      add(fact);
    } else if (can_carry && is_access(function_[fact.access].op) && depth_of(fact) < deepest_merge &&
               is_stored_in(loop, fact.access)) {
      add(merged(loop.header, fact, depth_of(fact)));
    }
  }
}

Value KnownMemory::value_of(const Fact& fact) {
  if (fact.value != Value::none) return function_.resolve(fact.value);
  MergeId id = fact.merge;
  if (merges_[id].phi == Value::none) {
    Merge& merge = merges_[id];
    merge.phi = Builder(function_).phi(merge.block, merge.type);
    // Its operands are looked up last, since the walk may yet remove edges, and back edges are not known before.
    open_merges_.push_back(id);
    for (uint32_t count = function_[merge.block].predecessors.size(); count > 0; --count)
      function_.add_operand(merge.phi, merge.phi);
  }
  return merges_[id].phi;
}

void KnownMemory::complete(MergeId id) {
  Merge merge = merges_[id];
  Builder build(function_);
  for (uint32_t number = 0; Block from : function_[merge.block].predecessors) {
    const Fact* fact = find(after_[from], merge.access);
    build.move_before_terminator(from);
    Value incoming = fact ? value_of(*fact) : build.load(merge.type, place_of(function_[merge.access]));
    function_.operands(merge.phi)[number++] = incoming;
  }
}

void KnownMemory::finish() {
  while (!open_merges_.empty()) {
    MergeId id = open_merges_.back();
    open_merges_.pop_back();
    complete(id);
  }
}

Value KnownMemory::load(Value load) {
  const Instruction& instruction = function_[load];
  ClassSet classes = class_set(instruction.memory_class());
  if (is_trackable(function_, instruction)) {
    uint32_t hash = hash_of(load);
    if (const Fact* fact = find(current_, load, hash)) return value_of(*fact);
    if (instruction.inputs[0] == fresh_ && (still_zero_ & classes)) return function_.constant(instruction.type, 0);
    add({.access = load, .value = load, .hash = hash, .depends_on = classes});
  }
  note_reads(classes);
  return Value::none;
}

void KnownMemory::store(Value store) {
  const Instruction& instruction = function_[store];
  ClassSet classes = class_set(instruction.memory_class());
  Value stored = instruction.inputs[2];
  bool trackable = is_trackable(function_, instruction);
  if (trackable) {
    const Fact* fact = find(current_, store);
    bool zero_again = instruction.inputs[0] == fresh_ && (still_zero_ & classes) && function_.is_constant(stored, 0);
    if (zero_again || (fact && fact->value == stored)) return function_.remove(store);
    if (fact && fact->unread_store != Value::none) function_.remove(fact->unread_store);
  }
  still_zero_ &= ~classes;
  forget_if([&](const Fact& fact) { return (fact.depends_on & classes) && may_overlap(fact.access, instruction); });
  if (!trackable || classes == 0) return;
  add({.access = store, .value = stored, .unread_store = store, .hash = hash_of(store), .depends_on = classes});
  has_unread_stores_ |= classes;
}

Value KnownMemory::other(Value value) {
  const Instruction& instruction = function_[value];
  if (instruction.op == Op::allocate || instruction.op == Op::allocate_array || instruction.op == Op::stack_object) {
    fresh_ = value;
    still_zero_ = instruction.has_flag(Instruction::filled) ? 0 : all_classes;
    return Value::none;
  }
  Effects effects = effects_of(module_, instruction);
  // Two calls that give a pointer might each make a new object.
  if (instruction.op == Op::call && effects.changes_nothing() && instruction.type != Type::ptr) {
    if (const Fact* fact = find(current_, value)) return fact->value;
    add({.access = value, .value = value, .hash = hash_of(value), .depends_on = effects.reads});
  }
  if (effects.reads != 0) note_reads(effects.reads);
  if (effects.writes != 0) forget_if([&](const Fact& fact) { return fact.depends_on & effects.writes; });
  still_zero_ &= ~effects.writes;
  return Value::none;
}

}  // namespace c0n::ir
