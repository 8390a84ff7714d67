// Lays out the frame, and decides on which paths it exists.
#pragma once

#include "regalloc/groups.h"

namespace c0n::regalloc {

class FramePlanner {
public:
  explicit FramePlanner(const RegisterFile& registers) : registers_(registers) {}

  // Sets the values' slots, Function::frame, Function::clobbered and the blocks' `framed` marks.
  void run(Function& function, const Groups& groups);

private:
  struct Tenant {
    Range range;
    Virtual group;
  };
  enum Mark : uint8_t { after_need = 1, before_need = 2 };

  bool survey(Block block);
  bool note(Place place, RegisterSet& registers);
  void share_slots();
  void spread(Mark mark);
  void shrink_wrap();
  bool is_wrapping_worthwhile() const;

  const RegisterFile& registers_;
  Function* function_ = nullptr;
  const Groups* groups_ = nullptr;
  std::vector<Tenant> tenants_;
  std::vector<Tenant> by_end_;
  std::vector<Block> needy_;
  std::vector<Block> work_;
  Table<Block, uint8_t> marks_;
};

}  // namespace c0n::regalloc
