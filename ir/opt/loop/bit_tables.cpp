// Replaces an inner loop that moves bits a fixed number of times, as a CRC or a reversal does, with a table for each
// byte that it mixes.
// Needs:  form_loops, and convert_ifs to have left only branches that the counter decides.
// Leaves: the header, with the final values coming in, and the body unreachable.
// Cost:   linear, since the loops are small and short.

#include <bit>
#include <map>

#include "ir/analysis/bit_map.h"
#include "ir/opt/loop/shape.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_tabulated_loop = 32;
constexpr uint32_t most_blocks_run = 200;
constexpr uint32_t most_steps_left_to_vectors = 120;
constexpr uint32_t cost_of_lookup = 8;  // in instructions, allowing for its latency and its share of the cache

// What one byte of an unknown adds to a result.
using ByteFlips = std::span<const uint32_t, 8>;

// How far to the left the byte's bits move, if those that count all move alike. The sign may also spread.
std::optional<int> shift_of(ByteFlips flips, uint32_t first_bit) {
  std::optional<int> shift;
  for (uint32_t bit = first_bit; bit < first_bit + 8; ++bit) {
    const uint32_t flipped = flips[bit - first_bit];
    if (flipped == 0) continue;
    const int distance = std::countr_zero(flipped) - int(bit);
    const bool spreads = bit == 31 && flipped == UINT32_MAX << std::countr_zero(flipped);
    if ((!std::has_single_bit(flipped) && !spreads) || shift.value_or(distance) != distance) return std::nullopt;
    shift = distance;
  }
  return shift.value_or(0);
}

ByteFlips byte_at(const BitMap& map, uint32_t first_bit) { return ByteFlips(&map.flips[first_bit], 8); }

class Tabulator {
public:
  explicit Tabulator(const LoopView& view) : view_(view), function_(view.function), build_(function_) {}

  bool run() {
    if (!run_on_maps() || (steps_ <= most_steps_left_to_vectors && is_in_independent_iteration())) return false;
    uint32_t lookups = 0;
    for (Value phi : function_.phis(view_.loop.header))
      for (uint32_t bit = 0; bit < 32 * unknowns_.size(); bit += 8)
        lookups += !shift_of(byte_at(maps_[phi], bit), bit % 32);
    if (lookups * cost_of_lookup > steps_) return false;

    for (Value phi : function_.phis(view_.loop.header)) {
      Value final = compute(maps_[phi]);
      function_.incoming(phi, view_.loop.preheader) = final;
    }
    keep_only_successor(function_, view_.loop.header, exit_);
    return true;
  }

private:
  // The loop around may then be vectorized once this one is unrolled, which a table would prevent.
  bool is_in_independent_iteration() const {
    if (view_.loop.parent == LoopId::none) return false;
    const Loop& outer = view_.flow[view_.loop.parent];
    for (Value phi : function_.phis(outer.header))
      if (!outer.is_canonical() || !as_induction(function_, view_.flow, outer, phi)) return false;
    return true;
  }

  // Runs the loop to its end, which leaves the header's phis with their last maps.
  bool run_on_maps() {
    Block from = view_.loop.preheader;
    Block block = view_.loop.header;
    for (uint32_t count = 0; view_.flow.contains(view_.loop, block); ++count) {
      if (count == most_blocks_run || !enter(from, block)) return false;
      from = std::exchange(block, run_block(block));
      if (block == Block::none) return false;
    }
    exit_ = block;
    return from == view_.loop.header;
  }

  bool enter(Block from, Block block) {
    std::vector<std::pair<Value, BitMap>> arriving;
    for (Value phi : function_.phis(block)) {
      const BitMap* map = map_of(function_.incoming(phi, from));
      if (!map) return false;
      arriving.emplace_back(phi, *map);
    }
    for (const auto& [phi, map] : arriving) maps_[phi] = map;
    return true;
  }

  // Gives the block that runs next, or `none` if that is not known or a value has no map.
  Block run_block(Block block) {
    for (Value value = function_.first_statement(block);; value = function_[value].next) {
      Instruction instruction = function_[value];
      if (instruction.op == Op::jump) return function_[block].successors[0];
      const bool is_test = instruction.op == Op::branch || instruction.op == Op::check;
      if (is_test) instruction.op = Op::compare;
      std::optional<BitMap> result = map_of_result(instruction);
      ++steps_;
      if (!result || (is_test && !result->is_constant())) return Block::none;
      if (function_[value].op == Op::branch) return function_[block].successors[result->constant ? 0 : 1];
      if (is_test && !result->constant) return Block::none;
      maps_[value] = *result;
    }
  }

  std::optional<BitMap> map_of_result(const Instruction& instruction) {
    if (instruction.is_variadic() || info(instruction.op).operand_count == 0) return std::nullopt;
    const BitMap* operands[3];
    for (uint32_t number = 0; number < 3; ++number)
      if (!(operands[number] = map_of(instruction.input_or(number, instruction.inputs[0])))) return std::nullopt;
    return map_bits(instruction, *operands[0], *operands[1], *operands[2]);
  }

  const BitMap* map_of(Value operand) {
    const Value value = function_.resolve(operand);
    if (auto found = maps_.find(value); found != maps_.end()) return &found->second;
    if (function_[value].type != Type::i32) return nullptr;
    if (function_.is_constant(value)) return &(maps_[value] = {uint32_t(function_[value].bits())});
    if (unknowns_.size() == BitMap::most_unknowns) return nullptr;
    unknowns_.push_back(value);
    return &(maps_[value] = BitMap::of_unknown(unknowns_.size() - 1));
  }

  Value compute(const BitMap& map) {
    build_.move_before_terminator(view_.loop.preheader);
    Value result = build_.i32(map.constant);
    for (uint32_t first = 0; Value unknown : unknowns_) {
      std::map<int, uint32_t> moved_by;
      for (uint32_t bit = 0; bit < 32; bit += 8) {
        const ByteFlips flips = byte_at(map, first + bit);
        if (std::optional<int> shift = shift_of(flips, bit)) {
          for (uint32_t place = 0; place < 8; ++place) moved_by[*shift] |= uint32_t(flips[place] != 0) << (bit + place);
        } else {
          result = build_.binary(Op::bit_xor, result, look_up(flips, unknown, bit));
        }
      }
      for (auto [shift, mask] : moved_by) {
        const Op right = std::has_single_bit(map.flips[first + 31]) ? Op::shift_right_unsigned : Op::shift_right;
        const Value moved = build_.binary(Op::bit_and, unknown, int32_t(mask));
        result = build_.binary(Op::bit_xor, result,
                               build_.binary(shift < 0 ? right : Op::shift_left, moved, std::abs(shift)));
      }
      first += 32;
    }
    return result;
  }

  Value look_up(ByteFlips flips, Value unknown, uint32_t first_bit) {
    std::array<uint32_t, 256> bits{};
    std::array<Value, 256> entries;
    for (uint32_t byte = 0; byte < bits.size(); ++byte) {
      if (byte != 0) bits[byte] = bits[byte & (byte - 1)] ^ flips[std::countr_zero(byte)];
      entries[byte] = build_.i32(bits[byte]);
    }
    Builder at_entry(function_);
    at_entry.move_before(function_.first_statement(Block::entry));
    const Value table = at_entry.emit({.op = Op::table, .type = Type::ptr}, entries);
    const Value byte = build_.binary(Op::shift_right_unsigned, unknown, first_bit);
    return build_.emit({.op = Op::lookup, .type = Type::i32, .inputs = Builder::inputs(table, byte)});
  }

  const LoopView& view_;
  Function& function_;
  Builder build_;
  std::map<Value, BitMap> maps_;
  SmallVector<Value, BitMap::most_unknowns> unknowns_;
  uint32_t steps_ = 0;
  Block exit_ = Block::none;
};

bool may_move_bits(const LoopView& view) {
  const Instruction& test = view.function.terminator(view.loop.header);
  return test.op == Op::branch && view.function.is_constant(test.inputs[1]) &&
         !view.contains(OpInfo::reads | OpInfo::writes | OpInfo::calls) && view.size() <= largest_tabulated_loop;
}

}  // namespace

bool tabulate_bit_loops(Context& context) {
  bool changed = false;
  for (const LoopView& view : hot_inner_loops(context.function, context.flow())) {
    Value test = context.function[view.loop.header].last;
    if (!context.is_hot(view.loop) || !may_move_bits(view) || !Tabulator(view).run()) continue;
    context.remark(test, "the loop became shifts and tables");
    changed = true;
  }
  return changed;
}

}  // namespace c0n::ir
