// Turns a chain of tests of one value against constants that lie close together into a jump through a table.
// Needs:  simplify_branches.
// Leaves: the rest of each chain unreachable.
// Cost:   linear.

#include <algorithm>

#include "ir/builder.h"
#include "ir/edit.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr size_t fewest_cases = 5;
constexpr int64_t most_entries_per_case = 8;

struct Case {
  int64_t key;
  Block test;
  int side;  // of the successor for the key
};

std::optional<Case> case_in(const Function& function, Block block) {
  const Instruction& test = function.terminator(block);
  if (test.op != Op::branch || !is_equality(test.condition) || function[test.inputs[0]].type != Type::i32)
    return std::nullopt;
  auto key = function.constant_bits(test.inputs[1]);
  return key ? std::optional(Case{*key, block, test.condition == Condition::eq ? 0 : 1}) : std::nullopt;
}

std::vector<Case> chain_from(const Function& function, Case first) {
  Value tested = function.terminator(first.test).inputs[0];
  std::vector<Case> chain{first};
  for (;;) {
    Block next = function[chain.back().test].successors[1 - chain.back().side];
    const BlockData& data = function[next];
    auto found = data.first == data.last && data.predecessors.size() == 1 ? case_in(function, next) : std::nullopt;
    if (!found || function[data.last].inputs[0] != tested) return chain;
    chain.push_back(*found);
  }
}

void make_table(Function& function, const std::vector<Case>& chain, int64_t lowest, int64_t highest) {
  // Each way out gets a block of its own, which keeps its phi operands whatever leads to it.
  auto way_out = [&](Block test, int side) { return function.split_edge(test, function[test].successors[side]); };
  std::vector<Block> targets{way_out(chain.back().test, 1 - chain.back().side)};
  std::vector<uint32_t> table(size_t(highest - lowest + 1), 0);
  for (const Case& entry : chain) {
    uint32_t& slot = table[size_t(entry.key - lowest)];
    if (slot != 0) continue;
    slot = uint32_t(targets.size());
    targets.push_back(way_out(entry.test, entry.side));
  }

  Block head = chain[0].test;
  Value old_test = function[head].last;
  Builder build(function);
  build.speak_for(old_test);
  while (!function[head].successors.empty()) function.remove_edge(head, function[head].successors.back());
  function.remove(old_test);
  for (const Case& entry : std::span(chain).subspan(1)) clear_block(function, entry.test);

  Block dispatch = function.add_block();
  build.move_to_end(head);
  Value index = build.binary(Op::sub, function[old_test].inputs[0], lowest);
  build.branch(Condition::ule, index, build.i32(highest - lowest), dispatch, targets[0]);
  build.move_to_end(dispatch);
  build.emit(
      {.op = Op::table_jump, .inputs = Builder::inputs(index), .subject = uint32_t(function.jump_tables.size())});
  for (Block target : targets) function.add_edge(dispatch, target);
  function.jump_tables.push_back(std::move(table));
}

}  // namespace

bool make_jump_tables(Context& context) {
  Function& function = context.function;
  if (function.block_count() < fewest_cases) return false;
  Table<Block, uint8_t> seen(function.block_count());
  bool changed = false;
  for (Block block : context.order().blocks()) {
    auto first = seen[block] ? std::nullopt : case_in(function, block);
    if (!first) continue;
    std::vector<Case> chain = chain_from(function, *first);
    for (const Case& entry : chain) seen[entry.test] = true;
    auto [lowest, highest] =
        std::minmax_element(chain.begin(), chain.end(), [](Case a, Case b) { return a.key < b.key; });
    if (chain.size() < fewest_cases || highest->key - lowest->key >= int64_t(chain.size()) * most_entries_per_case)
      continue;
    make_table(function, chain, lowest->key, highest->key);
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
