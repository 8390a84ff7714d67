#include "codegen-x86/emit/jumps.h"

#include <algorithm>
#include <cstring>

namespace c0n::x86 {
namespace {

constexpr uint8_t gap_size = 2;  // that of a short jump
constexpr int most_rounds = 8;   // before all jumps are made long, so that a chain of them cannot take quadratic time
constexpr uint32_t fetch_block = 64;
constexpr uint32_t decoded_line = 32;
constexpr uint32_t longest_nop = 10;
constexpr uint8_t nops[longest_nop][longest_nop] = {
    {0x90},
    {0x66, 0x90},
    {0x0F, 0x1F, 0x00},
    {0x0F, 0x1F, 0x40, 0x00},
    {0x0F, 0x1F, 0x44, 0x00, 0x00},
    {0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00},
    {0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00},
    {0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00},
    {0x66, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00},
    {0x66, 0x2E, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00},
};

// Pads only where that saves the loop a fetch block, and a long loop has little to gain.
uint8_t padding_for_loop(uint32_t start, uint32_t loop_size) {
  constexpr uint32_t long_loop = 4 * fetch_block;
  uint32_t into = start % fetch_block;
  uint32_t slack = -loop_size % fetch_block;
  return into <= slack || loop_size > long_loop ? 0 : uint8_t(fetch_block - into);
}

uint8_t padding_for_jump(uint32_t start, uint32_t size) {
  uint32_t into = start % decoded_line;
  return into + size < decoded_line ? 0 : uint8_t(-start % decoded_line);
}

}  // namespace

void Jumps::restart(uint32_t label_count) {
  labels_.assign(label_count, {});
  gaps_.clear();
  alignment_ = 1;
}

void Jumps::jump_if(Flags flags, Label target) {
  if (flags == Flags::unordered_or_unequal) {
    jump_if(Flags::ne, target);
    jump_if(Flags::p, target);
  } else if (flags == Flags::ordered_equal) {
    Label unequal = make_label();
    jump_if(Flags::ne, unequal);
    jump_if(Flags::np, target);
    bind(unequal);
  } else {
    add_gap(Gap::conditional_jump, flags, target);
  }
}

void Jumps::add_gap(Gap::Kind kind, Flags flags, Label target) {
  gaps_.push_back({encoder_.offset(), target, 0, kind, flags, kind == Gap::jump_padding ? uint8_t{0} : gap_size});
  encoder_.skip(gap_size);
  if (gaps_.back().is_padding())
    alignment_ = std::max(alignment_, kind == Gap::loop_padding ? fetch_block : decoded_line);
}

void Jumps::finish(object::FunctionCode& code) {
  place_gaps();
  for (int round = 1; grow_jumps(round == most_rounds); ++round) place_gaps();

  std::span<const uint8_t> encoded = encoder_.bytes();
  code.bytes.resize(uint32_t(encoded.size()) + growth_before(gaps_.size()));
  uint8_t* out = code.bytes.data();
  const uint8_t* copied = encoded.data();
  for (size_t gap = 0; gap < gaps_.size(); ++gap) {
    const uint8_t* start = encoded.data() + gaps_[gap].offset;
    out = fill(std::copy(copied, start, out), gap);
    copied = start + gap_size;
  }
  std::copy(copied, encoded.data() + encoded.size(), out);

  code.alignment = std::max(code.alignment, alignment_);
  update_offsets(code.relocations);
  update_offsets(code.sites);
  update_offsets(code.unwind_rows);
  update_offsets(code.line_rows);
}

void Jumps::place_gaps() {
  int32_t growth = 0;
  for (size_t index = 0; index < gaps_.size(); ++index) {
    Gap& gap = gaps_[index];
    if (gap.is_padding()) {
      const Place& end = labels_[gap.target];
      uint32_t size = end.offset - gap.offset - gap_size;
      for (size_t inside = index + 1; inside < end.gaps_before && size <= UINT8_MAX * 2; ++inside)
        size += gaps_[inside].size - gap_size;
      uint32_t start = gap.offset + uint32_t(growth);
      gap.size = gap.kind == Gap::loop_padding ? padding_for_loop(start, size) : padding_for_jump(start, size);
    }
    growth += gap.size - gap_size;
    gap.growth = growth;
  }
}

bool Jumps::grow_jumps(bool all) {
  bool has_grown = false;
  for (size_t index = 0; index < gaps_.size(); ++index) {
    Gap& gap = gaps_[index];
    if (gap.is_padding() || gap.size != gap_size) continue;
    int32_t distance = int32_t(offset_of(gap.target) - start_of(index) - gap_size);
    if (distance == int8_t(distance) && !all) continue;
    gap.size = gap.kind == Gap::jump ? 5 : 6;
    has_grown = true;
  }
  return has_grown;
}

uint8_t* Jumps::fill(uint8_t* out, size_t index) const {
  const Gap& gap = gaps_[index];
  if (gap.is_padding()) {
    for (uint32_t rest = gap.size; rest > 0;) {
      uint32_t size = std::min(rest, longest_nop);
      out = std::copy_n(nops[size - 1], size, out);
      rest -= size;
    }
    return out;
  }
  int32_t distance = int32_t(offset_of(gap.target) - start_of(index) - gap.size);
  if (gap.size == gap_size) {
    *out++ = gap.kind == Gap::jump ? 0xEB : 0x70 | uint8_t(gap.flags);
    *out++ = uint8_t(distance);
    return out;
  }
  if (gap.kind != Gap::jump) *out++ = 0x0F;
  *out++ = gap.kind == Gap::jump ? 0xE9 : 0x80 | uint8_t(gap.flags);
  std::memcpy(out, &distance, sizeof distance);
  return out + sizeof distance;
}

template <class Record>
void Jumps::update_offsets(std::vector<Record>& records) const {
  size_t passed = 0;
  for (Record& record : records) {
    while (passed < gaps_.size() && gaps_[passed].offset < record.offset) ++passed;
    record.offset += growth_before(passed);
  }
}

}  // namespace c0n::x86
