// Gives IR values their virtual registers, and makes constants.
#include <algorithm>
#include <array>
#include <cstring>

#include "regalloc/select/selector.h"

namespace c0n::regalloc {
namespace {

using ir::Op;
using ir::Type;

constexpr size_t numbers_remembered = 16;
constexpr size_t widest_register = 64;

}  // namespace

// An i32 is kept zero-extended, and a phi with one input is that input.
bool Selector::changes_no_bit(const ir::Instruction& instruction) const {
  if (instruction.op == Op::bitcast) return bank_for(instruction.type) == bank_for(at(instruction.inputs[0]).type);
  if (instruction.op == Op::truncate && instruction.type == Type::i32) {
    const ir::Instruction& wide = at(instruction.inputs[0]);
    return wide.op == Op::shift_right_unsigned && (number(wide.inputs[1]).value_or(0) & 32) != 0;
  }
  return instruction.op == Op::zero_extend;
}

bool Selector::is_constant_data(const ir::Instruction& instruction) const {
  return instruction.op == Op::vector || instruction.op == Op::table ||
         (instruction.op == Op::splat && source_->is_constant(instruction.inputs[0]));
}

Virtual Selector::make_value(ir::Value value) {
  ir::Value original = value;
  while (facts_[original].result == Virtual::none) {
    const ir::Instruction& instruction = at(original);
    if (changes_no_bit(instruction)) {
      original = instruction.inputs[0];
    } else if (instruction.op == Op::phi && output_->blocks[blocks_[instruction.block]].predecessors.size() == 1) {
      const auto& predecessors = (*source_)[instruction.block].predecessors;
      auto reachable = [&](ir::Block from) { return blocks_[from] != Block::none; };
      original = source_->incoming(original, *std::ranges::find_if(predecessors, reachable));
    } else {
      bool is_constant = ir::has(instruction.op, ir::OpInfo::floating) || is_constant_data(instruction);
      facts_[original].result = is_constant ? make_constant(original) : temporary(instruction.type);
    }
  }
  return facts_[value].result = facts_[original].result;
}

Virtual Selector::make_constant(ir::Value value) {
  const ir::Instruction& instruction = at(value);
  switch (instruction.op) {
    case Op::string: return address_constant(symbols_.string(instruction.text()));
    case Op::function_value: return address_constant(Symbols::record(instruction.callee()));
    case Op::zeros: return address_constant(symbols_.zeros);
    case Op::thread_state: return output_->values.add({.constant = ConstantKind::thread_state});
    case Op::code_address: {
      Virtual address = address_constant(Symbols::code(instruction.callee()));
      if (module_[instruction.callee()].linkage == ir::Linkage::external)
        output_->values[address].constant = ConstantKind::import;
      return address;
    }
    case Op::splat: return constant(instruction.type, at(instruction.inputs[0]).bits());
    case Op::vector: {
      std::array<uint8_t, widest_register> bytes;
      return pooled_constant(instruction.type, {bytes.data(), copy_operands(value, bytes.data())});
    }
    case Op::table: {
      uint32_t offset = reserve_in_pool(uint32_t(source_->operands(value).size() * sizeof(int32_t)), sizeof(int32_t));
      copy_operands(value, &output_->pool[offset]);
      return address_constant(object::Symbol::pool, offset);
    }
    default: return make_number(instruction.type, instruction.bits());
  }
}

uint8_t* Selector::copy_operands(ir::Value constants, uint8_t* out) const {
  for (ir::Value operand : source_->operands(constants)) {
    int64_t bits = at(operand).bits();
    uint32_t size = ir::size_of(at(operand).type);
    std::memcpy(std::exchange(out, out + size), &bits, size);
  }
  return out;
}

Virtual Selector::constant(Type type, int64_t bits) {
  for (const Number& known : std::span(numbers_).last(std::min(numbers_.size(), numbers_remembered)))
    if (known.type == type && known.bits == bits) return known.value;
  numbers_.push_back({type, bits, make_number(type, bits)});
  return numbers_.back().value;
}

Virtual Selector::make_number(Type type, int64_t bits) {
  if (type == Type::i32 || type == Type::i8) bits = uint32_t(bits);
  Cost cost = ir::is_vector(type) && bits != 0 ? Cost::pooled : cost_of_number(bank_for(type), bits);
  if (cost != Cost::pooled) {
    Virtual value = temporary(type);
    VirtualInfo& info = output_->values[value];
    info.constant = ConstantKind::number;
    info.is_cheap = cost == Cost::cheap;
    info.bits = bits;
    return value;
  }
  std::array<uint8_t, widest_register> bytes;
  uint32_t lane_size = ir::size_of(ir::lane_type(type));
  for (uint32_t offset = 0; offset < ir::size_of(type); offset += lane_size)
    std::memcpy(&bytes[offset], &bits, lane_size);
  return pooled_constant(type, std::span(bytes).first(ir::size_of(type)));
}

Virtual Selector::pooled_constant(Type type, std::span<const uint8_t> bytes) {
  for (const Number& known : std::span(pooled_).last(std::min(pooled_.size(), numbers_remembered)))
    if (known.type == type && std::equal(bytes.begin(), bytes.end(), output_->pool.begin() + known.bits))
      return known.value;
  uint32_t offset = reserve_in_pool(uint32_t(bytes.size()), uint32_t(bytes.size()));
  std::copy(bytes.begin(), bytes.end(), output_->pool.begin() + offset);
  Virtual value = temporary(type);
  output_->values[value].constant = ConstantKind::pooled;
  output_->values[value].bits = offset;
  pooled_.push_back({type, offset, value});
  return value;
}

Virtual Selector::address_constant(object::Symbol symbol, int64_t addend) {
  return output_->values.add({.constant = ConstantKind::address, .is_cheap = true, .symbol = symbol, .bits = addend});
}

Virtual Selector::jump_table() {
  const ir::Instruction& jump = at(current_);
  const std::vector<uint32_t>& choices = source_->jump_tables[jump.subject];
  std::vector<Block>& edges = output_->edge_pool;
  uint32_t offset = reserve_in_pool(uint32_t(choices.size() * sizeof(int32_t)), sizeof(int32_t));
  output_->jump_tables.push_back({offset, {uint32_t(edges.size()), uint32_t(edges.size() + choices.size())}});
  for (uint32_t choice : choices) edges.push_back(blocks_[(*source_)[jump.block].successors[choice]]);
  return address_constant(object::Symbol::pool, offset);
}

uint32_t Selector::reserve_in_pool(uint32_t bytes, uint32_t alignment) {
  uint32_t offset = (uint32_t(output_->pool.size()) + alignment - 1) & -alignment;
  output_->pool.resize(offset + bytes);
  return offset;
}

}  // namespace c0n::regalloc
