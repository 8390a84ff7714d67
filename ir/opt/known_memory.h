// What memory is known to hold at the current point of a walk in dominator order. Each block has a short list of
// places and their values. Where paths disagree, the phi that joins them is made only if a load asks for it; a path
// that lost the value then loads it again. Across a back edge, this keeps a loop's variable in a register.
#pragma once

#include <vector>

#include "ir/analysis/control_flow.h"
#include "ir/module.h"

namespace c0n::ir {

class KnownMemory {
public:
  KnownMemory(const Module& module, Function& function, const ControlFlow& flow);

  void enter(Block block);
  void leave(Block block);
  // Gives the new phis their operands, once the walk is over.
  void finish();

  // Gives the value that the load would give, or `none` after noting the load itself.
  Value load(Value load);
  // Removes this store if it changes nothing, or an earlier one that nobody could have read.
  void store(Value store);
  // Gives an earlier call that must have the same result, or `none` after noting what this instruction does.
  Value other(Value value);

private:
  enum class MergeId : uint32_t { none = UINT32_MAX };

  struct Fact {
    Value access;  // a load, store or call that stands for the place
    Value value;   // `none` if it comes from a merge
    MergeId merge = MergeId::none;
    Value unread_store = Value::none;  // in the current block
    uint32_t hash = 0;
    ClassSet depends_on;
  };
  struct Merge {
    Block block;
    Value access;
    Type type;
    uint32_t depth;  // of the merges that it is made from
    Value phi = Value::none;
  };
  // A run of `facts_`. Most searches find nothing, and the filter ends most of those at once.
  struct List {
    uint32_t start = 0;
    uint32_t count = 0;
    uint64_t filter = 0;  // has the bit of each fact's hash
  };

  std::span<Fact> facts_of(List list) { return {facts_.data() + list.start, list.count}; }
  uint32_t hash_of(Value access) const;
  const Fact* find(List list, Value access, uint32_t hash) const;
  const Fact* find(List list, Value access) const { return find(list, access, hash_of(access)); }
  bool same_place(Value a, Value b) const;
  bool may_overlap(Value access, const Instruction& store) const;
  void copy_to_end();
  void add(Fact fact);
  template <class Test>
  void forget_if(Test test);
  void note_reads(ClassSet classes);
  void enter_merge(Block block);
  void enter_loop(const Loop& loop, LoopId id);
  bool is_stored_in(const Loop& loop, Value access) const;
  Fact merged(Block block, const Fact& fact, uint32_t depth);
  uint32_t depth_of(const Fact& fact) const;
  Value value_of(const Fact& fact);
  void complete(MergeId id);

  const Module& module_;
  Function& function_;
  const ControlFlow& flow_;
  Table<LoopId, ClassSet> loop_writes_;
  std::vector<Fact> facts_;
  // A block shares its list with earlier ones until it forgets a fact, or adds one away from the end of `facts_`.
  List current_;
  bool is_own_ = false;  // and so at the end of `facts_`
  ClassSet has_unread_stores_ = 0;
  Table<Block, List> after_;
  Table<MergeId, Merge> merges_;
  std::vector<MergeId> open_merges_;
  // The latest object made in this block, and the classes in which it must still be zero.
  Value fresh_ = Value::none;
  ClassSet still_zero_ = 0;
};

}  // namespace c0n::ir
