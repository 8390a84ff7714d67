// Renumbers a function's values and blocks without gaps. They keep their order, which canonical forms rely on.
#include "ir/function.h"

namespace c0n::ir {
namespace {

// The new id of each row that is kept. Ids are looked up plus one, which takes `none` to a row that says `none`.
template <class Id>
class Renumbering {
public:
  template <class IsKept>
  Renumbering(uint32_t old_count, IsKept is_kept) : ids_(old_count + 1, Id::none) {
    for (uint32_t number = 0; number < old_count; ++number) {
      bool keeps = is_kept(Id(number));
      ids_[number + 1] = keeps ? Id(count_) : Id::none;
      count_ += keeps;
    }
  }

  Id operator[](Id old) const { return ids_[index_of(old) + 1]; }
  uint32_t count() const { return count_; }

private:
  std::vector<Id> ids_;
  uint32_t count_ = 0;
};

}  // namespace

void Function::compact() {
  assert(variable_area == Value::none && layout.empty());
  apply_replacements();
  const Renumbering<Block> new_block(block_count(), [&](Block block) { return blocks_[block].first != Value::none; });
  const Renumbering<Value> new_value(value_count(), [&](Value value) {
    const Instruction& instruction = instructions_[value];
    return instruction.block != Block::none || is_floating(instruction.op);
  });

  Table<Value, Instruction> old_instructions = std::exchange(instructions_, {});
  instructions_.reserve(new_value.count());
  for (Value old : old_instructions.ids()) {
    if (new_value[old] == Value::none) continue;
    Value value = instructions_.add(old_instructions[old]);
    Instruction& instruction = instructions_[value];
    instruction.block = new_block[instruction.block];
    instruction.previous = new_value[instruction.previous];
    instruction.next = new_value[instruction.next];
    for (Value& operand : operands(value)) operand = new_value[operand];
  }
  for (Value& mention : mentions_) mention = new_value[mention];
  std::erase(mentions_, Value::none);
  constants_.rename([&](Value old) { return new_value[old]; });

  Table<Block, BlockData> old_blocks = std::exchange(blocks_, {});
  blocks_.reserve(new_block.count());
  for (BlockData& data : old_blocks) {
    if (data.first == Value::none) continue;
    data.first = new_value[data.first];
    data.last = new_value[data.last];
    for (Block& predecessor : data.predecessors) predecessor = new_block[predecessor];
    for (Block& successor : data.successors) successor = new_block[successor];
    blocks_.add(std::move(data));
  }
  ++edge_version_;
}

}  // namespace c0n::ir
