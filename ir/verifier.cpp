#include "ir/verifier.h"

#include <algorithm>

#include "ir/analysis/control_flow.h"
#include "ir/fold.h"

namespace c0n::ir {
namespace {

class Verifier {
public:
  Verifier(const Module& module, const Function& function)
      : module_(module), function_(function), position_(function.value_count()) {}

  std::optional<std::string> run() {
    require(function_[Block::entry].predecessors.empty(), "the entry block has a predecessor");
    for (Block block : function_.blocks()) check_list(block);
    for (Block block : function_.blocks()) check_edges(block);
    if (fault_) return fault_;
    flow_.update(function_);
    std::vector<bool> passed(function_.block_count());
    for (Block block : flow_.dominator_order()) {
      require(function_[block].last != Value::none, "an empty block is reachable");
      passed[index_of(block)] = true;
      for (Block successor : function_[block].successors)
        require(!passed[index_of(successor)] || flow_.dominates(successor, block), "the graph is irreducible");
      for (Value value : function_.instructions(block)) check_instruction(value);
    }
    return fault_;
  }

private:
  bool require(bool holds, const char* otherwise) {
    if (holds || fault_) return holds;
    fault_ = otherwise;
    if (current_ != Value::none) *fault_ += std::string(" (at a ") + info(function_[current_].op).name + ")";
    return false;
  }

  void check_list(Block block) {
    Value previous = Value::none;
    uint32_t position = 0;
    for (Value value : function_.instructions(block)) {
      const Instruction& instruction = function_[current_ = value];
      position_[value] = position++;
      require(instruction.block == block && instruction.previous == previous, "a block's list is broken");
      require(!has(instruction.op, OpInfo::floating), "a constant stands in a block");
      require(has(instruction.op, OpInfo::terminator) == (instruction.next == Value::none),
              "a block must end in its only terminator");
      if (has(instruction.op, OpInfo::opener)) {
        require(previous == Value::none || has(function_[previous].op, OpInfo::opener), "an opener stands too late");
        require((instruction.op == Op::phi) != (block == Block::entry), "an opener stands in the wrong block");
      }
      previous = value;
    }
    current_ = Value::none;
    require(function_[block].last == previous, "a block's list is broken");
  }

  void check_edges(Block block) {
    const BlockData& data = function_[block];
    for (Block successor : data.successors) {
      const auto& back = function_[successor].predecessors;
      require(std::ranges::count(back, block) == 1, "an edge is doubled or has no mirror");
      if (!function_.layout.empty())
        require(data.successors.size() == 1 || back.size() == 1, "a critical edge is left");
    }
    for (Block predecessor : data.predecessors)
      require(function_[predecessor].successors.contains(block), "an edge has no mirror");
    if (data.last == Value::none) return;

    const Instruction& terminator = function_[data.last];
    uint32_t count = data.successors.size();
    if (terminator.op != Op::table_jump) {
      require(count == (terminator.op == Op::branch ? 2 : terminator.op == Op::jump), "a block has the wrong exits");
    } else if (require(terminator.subject < function_.jump_tables.size(), "a jump table is missing")) {
      for (uint32_t target : function_.jump_tables[terminator.subject])
        require(target < count, "a jump table names no successor");
    }
  }

  void check_instruction(Value value) {
    const Instruction& instruction = function_[current_ = value];
    auto operands = function_.operands(value);
    const auto& predecessors = function_[instruction.block].predecessors;
    bool is_phi = instruction.op == Op::phi;
    if (is_phi && !require(operands.size() == predecessors.size(), "operands and predecessors differ in number"))
      return;
    for (uint32_t number = 0; Value operand : operands) {
      Block used_in = is_phi ? predecessors[number++] : instruction.block;
      if (!require(index_of(operand) < function_.value_count(), "an operand is missing")) return;
      if (flow_.is_reachable(used_in)) require(is_available(operand, used_in, value), "a use is not dominated");
      require(function_[operand].type != Type::none, "an operand has no value");
    }
    require(function_.layout.empty() || !has(instruction.op, OpInfo::high), "an op was not lowered");
    require(!is_vector(instruction.type) || is_phi || has(instruction.op, OpInfo::lanes) ||
                instruction.op == Op::splat || instruction.op == Op::vector || instruction.op == Op::permute,
            "the op takes no vectors");
    require(is_well_typed(instruction, operands), "the types do not fit");
  }

  bool is_available(Value operand, Block block, Value user) const {
    const Instruction& definition = function_[operand];
    if (definition.block == Block::none) return is_floating(definition.op);
    if (definition.block != block) return flow_.dominates(definition.block, block);
    return function_[user].op == Op::phi || position_[operand] < position_[user];
  }

  bool all_are(std::span<const Value> values, Type type) const {
    return std::ranges::all_of(values, [&](Value value) { return function_[value].type == type; });
  }

  bool is_well_typed(const Instruction& instruction, std::span<const Value> operands) const {
    using enum Type;
    Type type = instruction.type;
    Type lane = lane_type(type);
    Type a = operands.empty() ? none : function_[operands[0]].type;
    Type b = operands.size() < 2 ? none : function_[operands[1]].type;
    bool same_lanes = lane_count(a) == lane_count(type);
    bool comparable = a == b && (lane_type(a) != f64 || !is_unsigned(instruction.condition));
    if (is_shift(instruction.op)) return a == type && is_integer(lane) && (b == i32 || (is_vector(type) && b == type));
    switch (instruction.op) {
      case Op::parameter:
        return instruction.subject < function_.parameters.size() &&
               fits(type, function_.parameters[instruction.subject]);
      case Op::phi: return all_are(operands, type);
      case Op::add:
      case Op::sub:
      case Op::mul:
      case Op::div: return all_are(operands, type) && lane != ptr;
      case Op::negate:
      case Op::absolute:
      case Op::square_root:
      case Op::floor:
      case Op::ceil: return a == type && lane == f64;
      case Op::sign_extend:
      case Op::zero_extend: return lane_type(a) == i32 && lane == i64 && same_lanes;
      case Op::truncate: return lane_type(a) == i64 && lane == i32 && same_lanes;
      case Op::to_double: return is_integer(lane_type(a)) && lane == f64 && same_lanes;
      case Op::to_integer: return lane_type(a) == f64 && is_integer(lane) && same_lanes;
      case Op::bitcast: return size_of(a) == 8 && size_of(type) == 8 && type != none;
      case Op::compare: return comparable && same_lanes && (is_vector(type) ? is_integer(lane) : type == i32);
      case Op::check: return comparable && instruction.failure != abi::Failure::none;
      case Op::branch: return comparable && !is_vector(a);
      case Op::check_divide: return a == b && is_integer(a);
      case Op::select:
        return all_are(operands.subspan(1), type) && same_lanes &&
               (is_vector(type) ? size_of(a) == size_of(type) : a == i32);
      case Op::table: return type == ptr && operands.size() == 256 && all_are(operands, i32);
      case Op::lookup: return function_[operands[0]].op == Op::table && b == i32 && type == i32;
      case Op::equal_bytes:
      case Op::greater_bytes: return all_are(operands, type) && is_vector(type) && lane == i32;
      case Op::splat: return a == lane;
      case Op::vector: return operands.size() == lane_count(type) && all_are(operands, lane);
      case Op::permute: return a == type && is_vector(type);
      case Op::reduce: return lane_type(a) == type && (instruction.lane_op() != Op::mul || type == i32);
      case Op::top_bit: return a == i32 && type == i32;
      case Op::any_lane: return is_vector(a) && type == i32;
      case Op::load_masked: return a == ptr && is_vector(b) && size_of(b) == size_of(type);
      case Op::gather:
        return a == ptr && is_integer(lane_type(b)) && lane_count(b) == lane_count(type) &&
               size_of(function_[operands[2]].type) == size_of(type);
      case Op::store_masked: return a == ptr && is_vector(b) && size_of(b) == size_of(function_[operands[2]].type);
      case Op::load: return a == ptr && is_integer(b) && type != none;
      case Op::store: return a == ptr && is_integer(b) && type == none;
      case Op::address: return a == ptr && is_integer(b) && type == ptr;
      case Op::length:
      case Op::tag_of: return a == ptr && type == i32;
      case Op::tag:
      case Op::untag:
      case Op::pin: return a == ptr && type == ptr;
      case Op::atomic_load:
      case Op::atomic_store:
      case Op::atomic_add:
      case Op::atomic_cas:
        return a == ptr && all_are(operands.subspan(1), b == ptr && instruction.op != Op::atomic_add ? ptr : i32);
      case Op::allocate_array: return a == i32 && type == ptr;
      case Op::table_jump: return a == i32;
      case Op::call: return fits_callee(instruction, operands);
      case Op::call_closure: return a == ptr && fits_callee(instruction, operands.subspan(1));
      case Op::call_value: return a == ptr;
      case Op::ret: return operands.size() <= 1 && fits(a, function_.result);
      default:
        if (has(instruction.op, OpInfo::fresh) || instruction.op == Op::own_record) return type == ptr;
        return instruction.op >= Op::keep_alive || (all_are(operands, type) && is_integer(lane));
    }
  }

  static bool fits(Type value, Type declared) { return value == (declared == Type::i8 ? Type::i32 : declared); }

  bool fits_callee(const Instruction& call, std::span<const Value> arguments) const {
    const Function& callee = module_[call.callee()];
    size_t count = callee.parameters.size();
    if (callee.variadic ? arguments.size() < count : arguments.size() != count) return false;
    for (uint32_t number = 0; number < count; ++number)
      if (!fits(function_[arguments[number]].type, callee.parameters[number])) return false;
    return fits(call.type, callee.result);
  }

  const Module& module_;
  const Function& function_;
  ControlFlow flow_;
  Table<Value, uint32_t> position_;
  Value current_ = Value::none;
  std::optional<std::string> fault_;
};

}  // namespace

std::optional<std::string> verify(const Module& module, const Function& function) {
  return Verifier(module, function).run();
}

}  // namespace c0n::ir
