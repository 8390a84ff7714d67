// Notes where a function's machine code came from: its line rows, and the sites of its calls and checks.
#pragma once

#include "ir/module.h"
#include "object/code.h"
#include "regalloc/machine.h"

namespace c0n::regalloc {

class Recorder {
public:
  explicit Recorder(const ir::Module& module) : module_(module) {}

  // Empties the record, which is then filled in order of offset.
  void start(const ir::Function* source, object::Symbol symbol);
  object::FunctionCode& code() { return code_; }

  void note_line(uint32_t offset, ir::Value origin) {
    if (origin == ir::Value::none) return;
    const ir::Instruction& instruction = (*source_)[origin];
    if (instruction.location == Location::none || instruction.location == last_location_) return;
    last_location_ = instruction.location;
    code_.line_rows.push_back({offset, instruction.location, inlined_call(instruction.frame)});
  }
  // A site with the place, failure and text of an instruction. The caller adds the operands and the offset.
  object::Site site_of(ir::Value origin);
  void note_site(uint32_t offset, object::Site site) {
    site.offset = offset;
    code_.sites.push_back(site);
  }
  void note_frame(uint32_t offset, uint32_t size, uint32_t saved);

  // Copies the pool, with the offset of each block that a jump table names filled in.
  template <class OffsetOf>
  void copy_pool(const Function& function, OffsetOf offset_of) {
    code_.pool = function.pool;
    code_.pool_alignment = function.widest_vector > 16 ? function.widest_vector : 16;
    for (const JumpTable& table : function.jump_tables) {
      uint8_t* entry = code_.pool.data() + table.pool_offset;
      for (Block target : table.targets.of(function.edge_pool)) {
        uint32_t offset = offset_of(function.blocks[target].destination);
        for (int shift = 0; shift < 32; shift += 8) *entry++ = uint8_t(offset >> shift);
      }
    }
  }

private:
  object::InlinedCall inlined_call(ir::Frame frame);

  const ir::Module& module_;
  const ir::Function* source_ = nullptr;
  object::FunctionCode code_;  // keeps its memory; a finished function is copied out at its exact size
  Location last_location_ = Location::none;
  Table<ir::Frame, object::InlinedCall> inlined_;
  std::vector<ir::Frame> unknown_;
};

}  // namespace c0n::regalloc
