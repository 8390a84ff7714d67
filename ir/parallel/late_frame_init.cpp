// Keeps a function that spawns from setting up its frame until a child is really handed to the scheduler. Such a child
// gets a frame on the heap for its result, which the sync copies back. Nothing else then knows of the function's own
// frame, so it dissolves into registers. What follows a spawn is copied, if it is short, so that the path on which the
// child was a plain call tests nothing at its sync and is the function as it would be without `spawn`.
// Needs:  `split-spawns`.
// Leaves: an ordinary object in place of the spawn_frame.
// Cost:   linear, since the receivers and the copies are both bounded.

#include "ir/clone.h"
#include "ir/edit.h"
#include "ir/opt/passes.h"

namespace c0n::ir {
namespace {

constexpr uint32_t largest_frame = 128;
constexpr uint32_t most_copied_values = 240;
constexpr size_t most_copied_spawns = 4;

class FrameDelayer {
public:
  FrameDelayer(Context& context, Value frame)
      : context_(context),
        function_(context.function),
        build_(function_),
        frame_(frame),
        size_(function_[frame].scale) {}

  void run() {
    std::vector<Value> spawns = find_all(function_, Op::spawn);
    for (Value spawn : spawns) redirect_result(spawn);
    for (Value sync : find_all(function_, Op::sync)) copy_results_back(sync);
    function_[frame_].op = Op::allocate;
    function_[frame_].scale = 2 * size_;
    function_[frame_].flags |= Instruction::pointers;
    for (Value spawn : spawns) context_.remark(spawn, "the spawn is a plain call unless a thread needs work");
    if (spawns.size() > most_copied_spawns) return;
    for (Value spawn : spawns) copy_continuation(function_[spawn].block);
  }

private:
  struct Receiver {
    Place place;
    Type type;
  };

  // Where the frame notes the heap frame that a receiver's value is on its way to.
  Place link_of(const Place& receiver) const {
    return {.base = frame_, .offset = receiver.offset + int32_t(size_), .memory = receiver.memory};
  }

  void redirect_result(Value spawn) {
    Value store = function_[spawn].next;
    while (function_[function_[store].next].op != Op::spawn_end) store = function_[store].next;
    if (function_[store].op != Op::store || function_[store].inputs[0] != frame_) return;
    Receiver receiver{place_of(function_[store]), build_.type_of(function_[store].inputs[2])};
    build_.move_before(spawn);
    Value on_heap = build_.allocate(size_, receiver.type == Type::ptr);
    build_.store(link_of(receiver.place), on_heap);
    function_[store].inputs[0] = on_heap;
    for (const Receiver& known : receivers_)
      if (known.place.offset == receiver.place.offset) return;
    receivers_.push_back(receiver);
  }

  void copy_results_back(Value sync) {
    for (const Receiver& receiver : receivers_) {
      Block block = function_[sync].block;
      Block rest = split_before(function_, function_[sync].next);
      Block copy = function_.add_block();
      function_[rest].cold = function_[copy].cold = true;
      build_.speak_for(sync);
      build_.move_to_end(block);
      Place result = receiver.place;
      result.base = build_.load(Type::ptr, link_of(receiver.place));
      build_.branch(Condition::eq, result.base, build_.null(), rest, copy);
      build_.move_to_end(copy);
      build_.store(receiver.place, build_.load(receiver.type, result));
      build_.store(link_of(receiver.place), build_.null());
      build_.jump(rest);
    }
  }

  void copy_continuation(Block deferring) {
    const ControlFlow& flow = context_.flow();
    Block rest = function_[deferring].successors[0];
    std::vector<Block> region;
    uint32_t size = 0;
    for (Block block : flow.dominator_order()) {
      if (!flow.dominates(rest, block)) continue;
      if (flow.loop_depth(block) > 0) return;
      region.push_back(block);
      for ([[maybe_unused]] Value value : function_.instructions(block)) ++size;
    }
    if (region.empty() || size > allowance_) return;
    allowance_ -= size;
    std::span<const Block> regions[] = {region};
    close_regions(function_, flow, regions);
    Cloner cloner(function_);
    cloner.copy(region);
    cloner.enter_copy(deferring, rest);
  }

  Context& context_;
  Function& function_;
  Builder build_;
  Value frame_;
  uint32_t size_;
  std::vector<Receiver> receivers_;
  uint32_t allowance_ = most_copied_values;
};

}  // namespace

bool delay_spawn_frame(Context& context) {
  std::vector<Value> frames = find_all(context.function, Op::spawn_frame);
  if (frames.empty() || context.function[frames[0]].scale > largest_frame) return false;
  FrameDelayer(context, frames[0]).run();
  return true;
}

}  // namespace c0n::ir
