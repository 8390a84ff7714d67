// Code is not laid out in the source's order, so each line row is traced to its scope by the place that it names.
#include "object/dwarf/scopes.h"

#include <algorithm>
#include <numeric>

namespace c0n::object::dwarf {
namespace {

// The innermost block around a place, from the last that starts at or before it.
uint32_t block_around(const std::vector<Scope>& blocks, uint32_t last, Location place) {
  while (last != 0 && place >= blocks[last].text.end) last = blocks[last].parent;
  return last;
}

uint32_t block_at(const std::vector<Scope>& blocks, Location place) {
  auto after = std::partition_point(blocks.begin() + 1, blocks.end(),
                                    [&](const Scope& block) { return block.text.begin <= place; });
  return block_around(blocks, uint32_t(after - blocks.begin() - 1), place);
}

// Adds them in the order in which they start.
void add_blocks(std::vector<Scope>& blocks, const FunctionCode& function, const DebugInfo& info) {
  auto text_of = [&](uint32_t slot) {
    const DebugVariable& variable = info.variables[function.variables[slot]];
    return Span{variable.scope_begin, variable.scope_end};
  };
  std::vector<uint32_t> slots(function.variables.size());
  std::iota(slots.begin(), slots.end(), 0);
  std::ranges::stable_sort(slots, [&](uint32_t a, uint32_t b) {
    return std::pair(text_of(a).begin, text_of(b).end) < std::pair(text_of(b).begin, text_of(a).end);
  });
  for (uint32_t slot : slots) {
    Span text = text_of(slot);
    if (text.begin != blocks.back().text.begin || text.end != blocks.back().text.end)
      blocks.push_back({.parent = block_around(blocks, uint32_t(blocks.size() - 1), text.begin), .text = text});
    blocks.back().slots.push_back(slot);
  }
}

uint32_t scope_of(InlinedCall call) { return call == InlinedCall::none ? 0 : index_of(call) + 1; }

void add_inlined_calls(std::vector<Scope>& scopes, const FunctionCode& function, const Sources& sources) {
  for (const InlinedCallInfo& call : function.inlined_calls) {
    LineRow caller = users_row(function, {0, call.location, call.parent}, sources);
    scopes.push_back({.parent = scope_of(caller.inlined), .callee = call.callee, .text = {caller.location}});
  }
}

void add_range(std::vector<Scope>& scopes, uint32_t innermost, Scope::Range range) {
  for (uint32_t index = innermost; index != 0; index = scopes[index].parent) {
    std::vector<Scope::Range>& ranges = scopes[index].ranges;
    if (ranges.empty()) scopes[scopes[index].parent].children.push_back(index);
    if (!ranges.empty() && ranges.back().end == range.begin)
      ranges.back().end = range.end;
    else
      ranges.push_back(range);
  }
}

}  // namespace

std::vector<Scope> find_scopes(const FunctionCode& function, const Subject& subject) {
  std::vector<Scope> scopes(1);
  bool has_blocks = !function.variables.empty();
  if (has_blocks)
    add_blocks(scopes, function, subject.debug_info);
  else
    add_inlined_calls(scopes, function, subject.sources);

  const std::vector<LineRow>& rows = function.line_rows;
  for (size_t index = 0; index < rows.size(); ++index) {
    LineRow row = users_row(function, rows[index], subject.sources);
    uint32_t end = index + 1 < rows.size() ? rows[index + 1].offset : size_of(bytes_of(function.bytes));
    if (row.offset < end)
      add_range(scopes, has_blocks ? block_at(scopes, row.location) : scope_of(row.inlined), {row.offset, end});
  }
  return scopes;
}

}  // namespace c0n::object::dwarf
