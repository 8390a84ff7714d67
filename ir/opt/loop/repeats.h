// Finds the work in a loop that mostly does again what it did in the iteration before: inner loops and calls that
// change nothing, and whose inputs are invariant or change seldom, as `k / width` does while k counts.
#pragma once

#include <vector>

#include "ir/analysis/control_flow.h"
#include "ir/module.h"

namespace c0n::ir {

struct Repeat {
  static constexpr uint32_t most_keys = 4;

  LoopId around;
  LoopId loop = LoopId::none;  // or else a call
  Value call = Value::none;
  SmallVector<Value, most_keys> keys{};  // the inputs that may change; with equal keys, the outcome is the same
};

// Plays through two iterations in a row with made-up numbers, so that terms which cancel are seen to.
// One instance serves many loops in turn.
class RepeatFinder {
public:
  RepeatFinder(const Module& module, const Function& function, const ControlFlow& flow)
      : module_(module), function_(function), flow_(flow) {}

  // Those that stand directly in the loop.
  std::vector<Repeat> find(LoopId loop);
  // Whether a call in the loop last searched would bring it a repeated loop, if it were inlined.
  bool hides_repeat(Value call) const;

private:
  // Only `fixed` is certain. `steady` is a guess, and `creeping` moves in small steps.
  enum class Pace : uint8_t { fixed, steady, creeping, wild };
  struct Row {
    Pace pace = Pace::wild;
    uint32_t now = 0;
    uint32_t next = 0;
    uint32_t search = 0;
  };

  static Row made_up(Value value, Pace pace);
  Row row(Value value) const;
  void record(Value value, Row row);
  std::vector<Repeat> walk(std::span<const Block> blocks);
  Row evaluate(Value value) const;
  Row evaluate_phi(Value phi) const;
  Pace guess_pace(const Instruction& instruction, const Row& result) const;
  bool is_repeatable(const Instruction& instruction) const;
  bool add_key(Repeat& repeat, Value input) const;
  bool collect_keys(Repeat& repeat, const Loop& inner) const;

  const Module& module_;
  const Function& function_;
  const ControlFlow& flow_;
  LoopId loop_ = LoopId::none;  // none for the whole of a callee
  ClassSet writes_ = 0;
  Table<LoopId, ClassSet> loop_writes_;
  uint32_t search_ = 0;
  Table<Value, Row> rows_;
};

}  // namespace c0n::ir
