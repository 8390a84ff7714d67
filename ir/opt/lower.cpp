// Rewrites the `high` ops, and the shapes that no processor has, in terms of those that a back end accepts. Where it
// can, it leaves a check to the fault of the instruction that follows it.
// Needs:  valid SSA.
// Leaves: no `high` op, only the scales 0, 1, 2, 4 and 8, and no unreachable block.
// Cost:   linear.

#include <algorithm>
#include <bit>

#include "ir/analysis/non_null.h"
#include "ir/edit.h"
#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/opt/passes.h"
#include "runtime/abi.h"

namespace c0n::ir {
namespace {

constexpr int lookahead = 12;

class Lowering {
public:
  explicit Lowering(Context& context)
      : program_(context.program),
        function_(context.function),
        flow_(context.flow()),
        build_(function_),
        non_null_(function_, flow_) {}

  void run() {
    clear_unreachable_blocks(function_, flow_.order());
    for (Block block : flow_.dominator_order()) {
      non_null_.learn_on_entry(block);
      for (Value value : function_.instructions(block)) {
        function_.resolve_operands(value);
        lower(value);
      }
    }
    // Only the phis of a header come before their operands.
    for (const Loop& loop : flow_.loops())
      for (Value phi : function_.phis(loop.header)) function_.resolve_operands(phi);
    function_.forget_replacements();
  }

private:
  void lower(Value value) {
    switch (Op op = function_[value].op) {
      case Op::check: return lower_check(value);
      case Op::store: merge_with_previous(value); [[fallthrough]];
      case Op::load:
      case Op::address: non_null_.learn_from(value); return lower_scale(value);
      default:
        if (has(op, OpInfo::high | OpInfo::fresh)) expand(value);
    }
  }

  void expand(Value value) {
    Instruction instruction = function_[value];
    Value a = instruction.inputs[0];
    build_.move_before(value);
    switch (instruction.op) {
      case Op::check_divide: return lower_check_divide(value);
      case Op::length: return lower_length(value);
      case Op::allocate:
        if (instruction.scale > abi::largest_inline_object)
          function_.replace(value, allocate(instruction.scale, instruction.has_flag(Instruction::pointers)));
        return;
      case Op::allocate_array: {
        abi::Contents contents = instruction.has_flag(Instruction::pointers) ? abi::Contents::pointers
                                 : instruction.has_flag(Instruction::filled) ? abi::Contents::unset
                                                                             : abi::Contents::plain;
        Value arguments[] = {a, build_.i64(instruction.scale), build_.i32(std::to_underlying(contents))};
        return become_call(value, program_.runtime.allocate_array, arguments);
      }
      case Op::closure: return function_.replace(value, make_record(value));
      case Op::tag: {
        Value tagged =
            build_.binary(Op::bit_or, bits_of_pointer(a), int64_t(uint64_t(instruction.subject) << abi::tag_shift));
        Value is_null = build_.compare(Condition::eq, a, build_.null());
        return function_.replace(value, build_.select(is_null, a, build_.unary(Op::bitcast, Type::ptr, tagged)));
      }
      case Op::tag_of: {
        Value tag = build_.binary(Op::shift_right_unsigned, bits_of_pointer(a), abi::tag_shift);
        return function_.replace(value, build_.unary(Op::truncate, Type::i32, tag));
      }
      case Op::untag: {
        Value address = build_.binary(Op::bit_and, bits_of_pointer(a), int64_t(abi::address_mask));
        return function_.replace(value, build_.unary(Op::bitcast, Type::ptr, address));
      }
      case Op::lookup: {
        Value index = build_.binary(Op::bit_and, instruction.inputs[1], UINT8_MAX);
        return function_.replace(value, build_.load(Type::i32, {.base = a, .index = index, .scale = 4}));
      }
      case Op::pin: return function_.replace(value, a);
      default: return;
    }
  }

  // One store stands for the same store under two classes. A back end moves no access past the runtime's.
  void merge_with_previous(Value value) {
    Instruction& store = function_[value];
    if (store.previous == Value::none) return;
    const Instruction& previous = function_[store.previous];
    if (previous.op != Op::store || previous.inputs != store.inputs || previous.bits() != store.bits() ||
        previous.flags != store.flags || previous.failure != abi::Failure::none)
      return;
    function_.remove(store.previous);
    store.subject = index_of(MemoryClass::runtime);
  }

  Value bits_of_pointer(Value pointer) { return build_.unary(Op::bitcast, Type::i64, pointer); }

  void become_call(Value value, FunctionId callee, std::span<const Value> arguments) {
    Value call = build_.call(callee, Type::ptr, arguments);
    non_null_.learn(call, build_.block());
    function_.replace(value, call);
  }

  Value allocate(uint32_t size, bool pointers) {
    if (size <= abi::largest_inline_object) return build_.allocate(size, pointers);
    Value arguments[] = {build_.i64(size), build_.i32(pointers)};
    return build_.call(program_.runtime.allocate, Type::ptr, arguments);
  }

  Value make_record(Value closure) {
    SmallVector<Value, 8> captures(function_.operands(closure));
    bool pointers = false;
    for (Value capture : captures) pointers |= function_[capture].type == Type::ptr;
    uint32_t size = uint32_t(capture_offset(captures.size()));
    bool on_stack = function_[closure].has_flag(Instruction::on_stack);
    Value record =
        on_stack ? build_.emit({.op = Op::stack_object, .type = Type::ptr, .scale = size}) : allocate(size, pointers);
    build_.store({.base = record}, build_.code_address(function_[closure].callee()));
    for (uint32_t number = 0; number < captures.size(); ++number)
      build_.store({.base = record, .offset = capture_offset(number)}, captures[number]);
    if (!on_stack) build_.emit({.op = Op::publish});
    return record;
  }

  // The first instruction after this one that `matters`, if it comes soon and no effect comes before it.
  template <class Predicate>
  Value next_that(Value value, Predicate matters) {
    for (int distance = 0; distance < lookahead; ++distance) {
      value = function_[value].next;
      function_.resolve_operands(value);
      if (matters(function_[value])) return value;
      if (function_[value].has_effect() || has(function_[value].op, OpInfo::guarded)) break;
    }
    return Value::none;
  }

  void hand_over(Value check, Value successor, abi::Failure failure) {
    function_[successor].failure = failure;
    function_[successor].location = function_[check].location;
    function_[successor].frame = function_[check].frame;
  }

  void lower_check(Value check) {
    non_null_.learn_from(check);
    if (function_[check].failure != abi::Failure::null_pointer) return;
    Value pointer = function_[check].inputs[0];
    Value access = next_that(check, [&](const Instruction& later) {
      return (later.op == Op::load || later.op == Op::store) && later.inputs[0] == pointer;
    });
    if (access == Value::none || function_[access].scale != 0 || uint32_t(function_[access].offset) >= abi::null_guard)
      return;
    hand_over(check, access, abi::Failure::null_pointer);
    function_.remove(check);
  }

  void lower_check_divide(Value check) {
    Value a = function_[check].inputs[0];
    Value b = function_[check].inputs[1];
    Value division = next_that(check, [&](const Instruction& later) {
      return (later.op == Op::div || later.op == Op::rem) && later.inputs[0] == a && later.inputs[1] == b;
    });
    if (division != Value::none && program_.target.divide_traps) {
      hand_over(check, division, abi::Failure::divide);
    } else {
      Type type = function_[a].type;
      Value zero = build_.constant(type, 0);
      build_.check(Condition::ne, b, zero, abi::Failure::divide_by_zero);
      Value is_smallest = build_.binary(Op::bit_xor, a, smallest(type));
      Value overflows = build_.binary(Op::bit_or, is_smallest, build_.binary(Op::add, b, 1));
      build_.check(Condition::ne, overflows, zero, abi::Failure::divide_overflow);
    }
    function_.remove(check);
  }

  void lower_length(Value length) {
    Value array = function_[length].inputs[0];
    Value check = Value::none;
    if (!non_null_.holds(array, build_.block())) {
      check = next_that(length, [&](const Instruction& later) {
        return later.failure == abi::Failure::index && later.inputs[1] == length;
      });
      if (check == Value::none)
        array = build_.select(build_.compare(Condition::eq, array, build_.null()), build_.zeros(), array);
    }
    Value load = build_.load(Type::i32, {.base = array, .offset = abi::length_offset});
    if (check != Value::none) {
      hand_over(check, load, abi::Failure::default_array);
      non_null_.learn_from(load);
    }
    function_.replace(length, load);
  }

  // The index is below the length, so scaling it cannot overflow 64 bits.
  void lower_scale(Value access) {
    Instruction instruction = function_[access];
    if (instruction.scale <= 8 && (instruction.scale & (instruction.scale - 1)) == 0) return;
    build_.move_before(access);
    if (!program_.target.index_with_offset && share_element(access)) return;
    uint32_t kept = std::min(8u, 1u << std::countr_zero(instruction.scale));
    Value index = instruction.inputs[1];
    uint32_t factor = instruction.scale / kept;
    Scaled& last = last_scaled_;
    if (last.index != index || last.factor != factor || last.block != instruction.block) {
      Value wide = function_[index].type == Type::i32 ? build_.unary(Op::zero_extend, Type::i64, index) : index;
      last = {instruction.block, index, factor, build_.binary(Op::mul, wide, factor)};
    }
    function_[access].inputs[1] = last.product;
    function_[access].scale = kept;
  }

  // The accesses to the fields of one element go through one address. That lies inside the array, so it keeps it alive.
  bool share_element(Value access) {
    Instruction field = function_[access];
    auto [base, index, unused] = field.inputs;
    if (field.op == Op::address || function_.is_constant(index) || uint32_t(field.offset) >= field.scale) return false;
    auto known = std::ranges::find_if(elements_, [&](const Element& element) {
      if (element.base != base || element.index != index || element.scale != field.scale) return false;
      return flow_.loop_of(element.block) == flow_.loop_of(field.block) && flow_.dominates(element.block, field.block);
    });
    if (known == elements_.end()) {
      known = std::shift_left(elements_.begin(), elements_.end(), 1);
      *known = {field.block, base, index, field.scale, build_.address({base, index, field.scale})};
      if (function_[known->address].op == Op::address) lower_scale(known->address);
    }
    Value no_index = build_.i32(0);
    function_[access].inputs[0] = known->address;
    function_[access].inputs[1] = no_index;
    function_[access].scale = 0;
    return true;
  }

  struct Element {
    Block block = Block::none;
    Value base = Value::none;
    Value index = Value::none;
    uint32_t scale = 0;
    Value address = Value::none;
  };
  std::array<Element, 4> elements_;  // the latest

  // The fields of one element tend to be used together.
  struct Scaled {
    Block block = Block::none;
    Value index;
    uint32_t factor;
    Value product;
  } last_scaled_{};

  Program& program_;
  Function& function_;
  const ControlFlow& flow_;
  Builder build_;
  NonNull non_null_;
};

}  // namespace

RuntimeFunctions declare_runtime_functions(Module& module) {
  auto declare = [&](const char* name, SmallVector<Type, 6> parameters) {
    return module.add_function({.name = name,
                                .result = Type::ptr,
                                .parameters = std::move(parameters),
                                .linkage = Linkage::external,
                                .effects = {}});
  };
  return {declare(abi::symbol::alloc, {Type::i64, Type::i32}),
          declare(abi::symbol::alloc_array, {Type::i32, Type::i64, Type::i32})};
}

bool lower(Context& context) {
  Lowering(context).run();
  return true;
}

}  // namespace c0n::ir
