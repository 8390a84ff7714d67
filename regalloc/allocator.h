// Gives selected code its registers, slots and frame. One allocator serves many functions, reusing its memory.
#pragma once

#include <string>

#include "regalloc/checker.h"
#include "regalloc/frame.h"
#include "regalloc/scan/scan.h"

namespace c0n::regalloc {

class Allocator {
public:
  explicit Allocator(const RegisterFile& registers)
      : registers_(registers), scan_(registers_, liveness_, groups_), frames_(registers_) {}

  void allocate(Function& function) {
    for (Block block : function.blocks.ids()) {
      uint32_t position = 0;
      for (Block predecessor : function.predecessors(block)) function.blocks[predecessor].position = position++;
    }
    liveness_.compute(function);
    groups_.compute(function, liveness_);
    scan_.run(function);
    frames_.run(function, groups_);
  }

  // Gives the first fault in the result, or an empty string.
  std::string allocate_and_check(Function& function) {
    std::vector<Operand> selected = function.operand_pool;
    allocate(function);
    return check_allocation(function, selected, registers_);
  }

private:
  RegisterFile registers_;
  Liveness liveness_;
  Groups groups_;
  Scan scan_;
  FramePlanner frames_;
};

}  // namespace c0n::regalloc
