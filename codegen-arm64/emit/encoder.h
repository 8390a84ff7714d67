// Turns single instructions into words. This is the only door to asmjit, whose interface changes between versions.
// asmjit knows no symbols and reports a branch that is out of reach too late, so those few words are made here.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "codegen-arm64/instruction.h"
#include "regalloc/machine.h"

namespace c0n::arm64 {

using regalloc::Label;

class Encoder {
public:
  Encoder();
  ~Encoder();

  // The first labels exist from the start.
  void restart(uint32_t label_count);
  uint32_t offset() const;
  std::span<const uint8_t> bytes() const;

  void emit(const Step& step);
  // Gives false if there is no such instruction, which for `emit` is an internal error.
  bool try_emit(const Step& step);
  // A relocation fills in the rest of these two.
  void call_symbol();
  void load_page(Register result);

  Label make_label() { return labels_.add(0); }
  void bind(Label label) { labels_[label] = offset(); }
  uint32_t offset_of(Label label) const { return labels_[label]; }
  void branch(Test test, Label target);

  // Fills in the branches. If one is out of reach this gives false, and the function must be emitted again: branches
  // of that kind will then skip over a `b`, which reaches 128 MiB. That can happen twice at most.
  bool finish();

private:
  struct Backing;
  struct Branch {
    uint32_t offset;
    Label target;
    Test::Kind kind;
  };

  void emit_word(uint32_t word);
  bool patch(const Branch& branch);

  std::unique_ptr<Backing> backing_;
  Table<Label, uint32_t> labels_;
  std::vector<Branch> branches_;
  int too_short_ = 0;  // a displacement of no more than this many bits has been found not to do
};

}  // namespace c0n::arm64
