#include "ir/opt/loop/contents.h"

#include <algorithm>

namespace c0n::ir {

Value PlaceContents::at_start(Block block, bool may_add_phi) const {
  Function& function = view_.function;
  SmallVector<Value, 4> incoming;
  for (Block from : function[block].predecessors) incoming.push_back(at_end(from));
  if (incoming.contains(Value::none)) return Value::none;
  if (std::ranges::all_of(incoming, [&](Value value) { return value == incoming[0]; })) return incoming[0];
  for (Value phi : function.phis(block))
    if (std::equal(incoming.begin(), incoming.end(), function.operands(phi).begin())) return phi;
  return may_add_phi ? Builder(function).phi(block, function[incoming[0]].type, incoming) : Value::none;
}

Value PlaceContents::at_end(Block block) const {
  auto blocks = view_.blocks();
  return at_end_[uint32_t(std::ranges::find(blocks, block) - blocks.begin())];
}

}  // namespace c0n::ir
