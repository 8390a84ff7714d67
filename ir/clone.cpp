#include "ir/clone.h"

#include "ir/builder.h"

namespace c0n::ir {

void Cloner::start(const Function& source) {
  for (Value value : mapped_values_) values_[value] = Value::none;
  for (Block block : mapped_blocks_) blocks_[block] = Block::none;
  mapped_values_.clear();
  mapped_blocks_.clear();
  first_frame_ = 0;
  if (values_.size() < source.value_count()) values_.resize(source.value_count(), Value::none);
  if (blocks_.size() < source.block_count()) blocks_.resize(source.block_count(), Block::none);
}

void Cloner::map(Value original, Value copy) {
  values_[original] = copy;
  mapped_values_.push_back(original);
}

Value Cloner::translate(const Function& source, Value operand) {
  operand = source.resolve(operand);
  if (&source != &function_ && values_[operand] == Value::none) map(operand, function_.intern(source[operand]));
  return (*this)[operand];
}

// The copy has the original's operands, unless it is a phi.
Value Cloner::copy_instruction(const Function& source, Value value) {
  Instruction instruction = source[value];
  instruction.frame = Frame(first_frame_ + index_of(instruction.frame));
  if (instruction.op == Op::table_jump) {
    function_.jump_tables.push_back(source.jump_tables[instruction.subject]);
    instruction.subject = uint32_t(function_.jump_tables.size() - 1);
  }
  SmallVector<Value, 8> operands;
  if (instruction.is_variadic() && instruction.op != Op::phi) operands.append(source.operands(value));
  map(value, instruction.is_variadic() ? function_.create(instruction, operands) : function_.create(instruction));
  return values_[value];
}

void Cloner::translate_operands(const Function& source, Value copy) {
  // Interning a constant may move the operands, so each is looked up anew.
  for (size_t number = 0, count = function_.operands(copy).size(); number < count; ++number) {
    Value operand = translate(source, function_.operands(copy)[number]);
    function_.operands(copy)[number] = operand;
  }
}

void Cloner::copy_blocks(const Function& source, std::span<const Block> blocks) {
  for (Block block : blocks) {
    Block copy = blocks_[block] = function_.add_block();
    mapped_blocks_.push_back(block);
    function_[copy].cold = source[block].cold;
    function_[copy].few_iterations = source[block].few_iterations;
    for (Value value : source.instructions(block))
      if (values_[value] == Value::none) function_.insert(copy_instruction(source, value), copy, Value::none);
  }
  for (Block block : blocks)
    for (Value value : function_.instructions(blocks_[block])) translate_operands(source, value);
  for (Block block : blocks) copy_edges(source, block);
}

void Cloner::copy_edges(const Function& source, Block block) {
  for (Block successor : source[block].successors) {
    uint32_t position = source.predecessor_number(block, successor);
    function_.add_edge(blocks_[block], (*this)[successor]);
    for (Value phi : source.phis(successor))
      function_.add_operand((*this)[phi], translate(source, source.operands(phi)[position]));
  }
}

void Cloner::copy(std::span<const Block> blocks) {
  start(function_);
  copy_blocks(function_, blocks);
}

void Cloner::enter_copy(Block from, Block original) {
  for (Value phi : function_.phis(original)) function_.add_operand(values_[phi], function_.incoming(phi, from));
  function_.redirect_edge(from, original, blocks_[original]);
}

void Cloner::start_body(const Function& source, Value record, std::span<const Value> arguments,
                        const InlinedCall& call) {
  start(source);
  for (Value value : source.instructions(Block::entry)) {
    if (!has(source[value].op, OpInfo::opener)) break;
    map(value, source[value].op == Op::parameter ? arguments[source[value].subject] : record);
  }
  first_frame_ = function_.frames.size();
  for (Frame frame : source.frames.ids()) {
    InlinedCall inner = source.frames[frame];
    inner.caller = Frame(first_frame_ + index_of(inner.caller));
    function_.frames.add(frame == Frame::own ? call : inner);
  }
}

Block Cloner::copy_body(const Function& source, Value record, std::span<const Value> arguments,
                        const InlinedCall& call) {
  start_body(source, record, arguments, call);
  SmallVector<Block, 16> blocks;
  for (Block block : source.blocks())
    if (source[block].first != Value::none) blocks.push_back(block);
  copy_blocks(source, blocks);
  return blocks_[Block::entry];
}

Value Cloner::splice_body(const Function& source, Value record, std::span<const Value> arguments,
                          const InlinedCall& call, Value before) {
  start_body(source, record, arguments, call);
  Value value = source.first_statement(Block::entry);
  for (; source[value].op != Op::ret; value = source[value].next) {
    Value copy = copy_instruction(source, value);
    translate_operands(source, copy);
    function_.insert(copy, function_[before].block, before);
  }
  return source.operands(value).empty() ? Value::none : translate(source, source.operands(value)[0]);
}

namespace {

// Every way from a region to a block outside passes a gate: the dominator of that block whose own immediate dominator
// is in the region. A phi at the gate stands for the value from there on.
class RegionCloser {
public:
  RegionCloser(Function& function, const ControlFlow& flow, std::span<const std::span<const Block>> regions)
      : function_(function), flow_(flow), region_of_(function.block_count(), no_region), gates_(regions.size()) {
    for (uint32_t region = 0; region < regions.size(); ++region)
      for (Block block : regions[region]) region_of_[block] = region;
    for (Block block : flow.dominator_order().subspan(1)) {
      uint32_t above = region_of_[flow.immediate_dominator(block)];
      if (above != no_region && above != region_of_[block]) gates_[above].push_back(block);
    }
  }

  void run() {
    function_.apply_replacements();
    links_.reserve(function_.value_count() * 9 / 8 + 8);
    links_.resize(function_.value_count());
    Table<Value, uint32_t> made_in(function_.value_count(), no_region);
    for (Block block : flow_.dominator_order())
      if (region_of_[block] != no_region)
        for (Value value : function_.instructions(block)) made_in[value] = region_of_[block];
    for (Block block : flow_.dominator_order()) {
      for (Value value : function_.instructions(block)) {
        if (!made_in.contains(value)) continue;  // a new phi, which is closed below
        // A phi uses its operands at the ends of other blocks, which may lie outside the region.
        uint32_t here = function_[value].op == Op::phi ? no_region : region_of_[block];
        auto is_foreign = [&](Value operand) { return (made_in[operand] != no_region) & (made_in[operand] != here); };
        if (function_.any_operand(value, is_foreign)) close_operands(value);
      }
    }
    while (!new_phis_.empty()) {
      Value phi = new_phis_.back();
      new_phis_.pop_back();
      close_operands(phi);
    }
  }

private:
  static constexpr uint32_t no_region = UINT32_MAX;

  // The phis that stand for a value form a list.
  struct Links {
    Value latest_phi = Value::none;
    Value earlier_phi = Value::none;
  };

  void close_operands(Value user) {
    Block block = function_[user].block;
    bool is_phi = function_[user].op == Op::phi;
    for (uint32_t number = 0; number < function_.operands(user).size(); ++number) {
      Value operand = function_.operands(user)[number];
      operand = seen_from(is_phi ? function_[block].predecessors[number] : block, operand);
      function_.operands(user)[number] = operand;
    }
  }

  Value seen_from(Block block, Value value) {
    for (;;) {
      Block home = function_[value].block;
      uint32_t region = home == Block::none ? no_region : region_of_[home];
      if (region == no_region || region == region_of_[block] || !flow_.is_reachable(block)) return value;
      const Block* gate = gates_[region].begin();
      while (!flow_.dominates(*gate, block)) ++gate;
      value = phi_at(*gate, value);
    }
  }

  Value phi_at(Block gate, Value value) {
    for (Value phi = links_[value].latest_phi; phi != Value::none; phi = links_[phi].earlier_phi)
      if (function_[phi].block == gate) return phi;
    SmallVector<Value, 4> operands;
    while (operands.size() < function_[gate].predecessors.size()) operands.push_back(value);
    Value phi = Builder(function_).phi(gate, function_[value].type, operands);
    links_.resize(function_.value_count());
    links_[phi].earlier_phi = std::exchange(links_[value].latest_phi, phi);
    new_phis_.push_back(phi);
    return phi;
  }

  Function& function_;
  const ControlFlow& flow_;
  Table<Block, uint32_t> region_of_;
  std::vector<SmallVector<Block, 2>> gates_;
  Table<Value, Links> links_;
  SmallVector<Value, 64> new_phis_;
};

}  // namespace

void close_regions(Function& function, const ControlFlow& flow, std::span<const std::span<const Block>> regions) {
  if (!regions.empty()) RegionCloser(function, flow, regions).run();
}

}  // namespace c0n::ir
