// Jumps and padding, whose sizes are known only once a function is complete.
//
// Each takes a small gap in the encoder's bytes. At the end every jump starts short and grows if it must, and the
// bytes are copied out with the gaps filled.
#pragma once

#include "codegen-x86/emit/encoder.h"

namespace c0n::x86 {

using regalloc::Label;

class Jumps {
public:
  explicit Jumps(Encoder& encoder) : encoder_(encoder) {}

  // The first labels exist from the start.
  void restart(uint32_t label_count);
  Label make_label() { return labels_.add({}); }
  void bind(Label label) { labels_[label] = {encoder_.offset(), uint32_t(gaps_.size())}; }
  void jump(Label target) { add_gap(Gap::jump, Flags::o, target); }
  void jump_if(Flags flags, Label target);
  // The code from here to `end` is a loop, which should lie in as few fetch blocks as it can.
  void align_loop(Label end) { add_gap(Gap::loop_padding, Flags::o, end); }
  // The code from here to `end` is a jump and what fuses with it, which should not touch the end of a cached line.
  void align_jump(Label end) { add_gap(Gap::jump_padding, Flags::o, end); }

  // Sets the code's bytes and alignment, and brings the offsets of its records up to date.
  void finish(object::FunctionCode& code);
  // After that.
  uint32_t offset_of(Label label) const { return labels_[label].offset + growth_before(labels_[label].gaps_before); }

private:
  struct Place {
    uint32_t offset = 0;  // in the encoder's bytes
    uint32_t gaps_before = 0;
  };
  struct Gap {
    enum Kind : uint8_t { jump, conditional_jump, loop_padding, jump_padding };
    uint32_t offset;
    Label target;
    int32_t growth;  // of this gap and all before it
    Kind kind;
    Flags flags;
    uint8_t size;

    bool is_padding() const { return kind >= loop_padding; }
  };

  void add_gap(Gap::Kind kind, Flags flags, Label target);
  uint32_t growth_before(size_t gap) const { return gap == 0 ? 0 : uint32_t(gaps_[gap - 1].growth); }
  uint32_t start_of(size_t gap) const { return gaps_[gap].offset + growth_before(gap); }
  void place_gaps();
  bool grow_jumps(bool all);
  uint8_t* fill(uint8_t* out, size_t gap) const;
  template <class Record>
  void update_offsets(std::vector<Record>& records) const;

  Encoder& encoder_;
  Table<Label, Place> labels_;
  std::vector<Gap> gaps_;
  uint32_t alignment_ = 1;  // that the padding counts on
};

}  // namespace c0n::x86
