// The half of emission that does not depend on the target: which block is next, and the state of the frame.
#pragma once

#include <utility>

#include "regalloc/recorder.h"
#include "regalloc/symbols.h"

namespace c0n::regalloc {

class Emitter {
public:
  Emitter(const ir::Module& module, const Symbols& symbols) : module_(module), symbols_(symbols), recorder_(module) {}
  virtual ~Emitter() = default;

  virtual object::FunctionCode emit_function(ir::FunctionId id, const Function& function) = 0;
  // Defines Symbols::refill. It is asked for last, and only if some function refers to it.
  virtual object::FunctionCode emit_refill() = 0;

protected:
  using Block = regalloc::Block;
  using Instruction = regalloc::Instruction;

  // Code that is hardly ever run, and so goes after all blocks.
  struct RarePath {
    const Instruction* instruction;
    Label start;
    Label resume;  // `none` for a failed check
    bool framed;
    object::Site site;
  };

  void start_function(ir::FunctionId id, const Function& function) {
    source_ = &module_[id];
    function_ = &function;
    recorder_.start(source_, Symbols::code(id));
    rare_paths_.clear();
    block_ = Block::none;
    framed_ = false;
    depth_ = saved_now_ = 0;
  }

  // Gives whether control can come only from the block emitted just before, so that the flags still mean the same.
  bool enter_block(size_t position) {
    const std::vector<Block>& layout = function_->layout;
    Block previous = std::exchange(block_, layout[position]);
    next_block_ = position + 1 < layout.size() ? layout[position + 1] : Block::none;
    std::span<const Block> predecessors = function_->predecessors(block_);
    return predecessors.size() == 1 && predecessors[0] == previous;
  }

  Label label_of(Block block) const { return Label(function_->blocks[block].destination); }
  bool is_next(Block block) const { return function_->blocks[block].destination == next_block_; }

  // Which successor a conditional jump should aim at. Where neither is next, the likelier gets the single jump.
  struct Branch {
    Block taken;
    Block other;
    bool is_negated;
  };
  Branch plan_branch() const {
    Block first = function_->successors(block_)[0];
    Block second = function_->successors(block_)[1];
    bool is_second_likelier = function_->blocks[second].frequency > function_->blocks[first].frequency;
    if (is_next(first) || (!is_next(second) && is_second_likelier)) return {second, first, true};
    return {first, second, false};
  }

  // The offset is that of the machine instruction that touches memory.
  void note_access(uint32_t offset, const Instruction& instruction) {
    if (instruction.access != ir::Value::none) recorder_.note_site(offset, recorder_.site_of(instruction.access));
  }

  const ir::Module& module_;
  const Symbols& symbols_;
  Recorder recorder_;

  const ir::Function* source_ = nullptr;
  const Function* function_ = nullptr;
  std::vector<RarePath> rare_paths_;
  Block block_ = Block::none;

  bool framed_ = false;
  uint32_t local_bytes_ = 0;  // with padding
  uint32_t depth_ = 0;        // how far sp is below its value on entry
  uint32_t saved_now_ = 0;    // as in object::UnwindRow

private:
  Block next_block_ = Block::none;
};

}  // namespace c0n::regalloc
