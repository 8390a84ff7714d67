// A thread as the scheduler knows it.
#pragma once

#include "runtime/scheduler/forecast.h"
#include "runtime/scheduler/job.h"
#include "runtime/scheduler/sleeper.h"

namespace c0n::runtime {

struct Strand {
  enum class Role : uint8_t {
    outsider,  // the program made it; its own constructs run on it alone
    worker,    // the main thread is worker 0
    lookout,   // see lookout.h
  };

  // These are fixed before other threads can find the strand.
  Role role;
  uint32_t index;  // of a worker
  Thread* thread;
  char padding_before_own[cache_line];

  // Only the thread itself uses these.
  Scope scope;
  Position claim;
  uint64_t jobs_made;
  uint32_t appetite;   // how many jobs it likes to have on offer
  uint32_t restraint;  // nanoseconds between its looks for work
  bool has_turn;       // it is known that nothing unfinished comes before its position
  HeldText* open_text;
  uint32_t workers_before_team;  // for the region that it is about to start
  uint32_t wasted_deferrals;
  Forecasts forecasts;
  char padding_before_offers[cache_line];

  // Threads that look for work read this.
  Atomic<Job*> newest;  // its jobs that it has not joined yet
  char padding_before_mail[cache_line];

  // Other threads write these, or read them when it sleeps.
  Atomic<Team*> seat;
  Atomic<Job*> overdue;
  Atomic<uint64_t> awaited;  // the number of the first job that it is joining
  Sleeper sleeper;
  char padding_after[cache_line];

  // Relaxed: only this thread writes it.
  Job* own_newest() const { return newest.load(relaxed); }
  Position position() const { return position_in(claim, own_newest()); }
  void forget_turn() {
    has_turn = false;
    open_text = nullptr;
  }

  bool is_among_jobs() const { return claim.job != nullptr || own_newest() != nullptr; }
  // Whether the workers may take what it starts here.
  bool shares_work() const { return role != Role::outsider && scope.team == nullptr && scope.helpers == nullptr; }

  // Relaxed: the flag only picks between two correct ways to spawn, and idle threads clear one that is stale.
  // Gives whether that changed it.
  bool set_has_enough(bool enough) const {
    if (__atomic_load_n(&thread->has_enough_on_offer, relaxed) == enough) return false;
    __atomic_store_n(&thread->has_enough_on_offer, enough, relaxed);
    return true;
  }
};

Strand& make_strand(Strand::Role role);
// Makes it the calling thread's.
Strand& adopt(Strand& strand);

inline Strand& current_strand() {
  Thread& thread = current_thread();
  if (thread.hooks.strand != nullptr) return *thread.hooks.strand;
  return adopt(make_strand(&thread == main_thread ? Strand::Role::worker : Strand::Role::outsider));
}

// While it lasts, the thread may run `work`, from the function that holds it.
class Entered {
public:
  [[gnu::always_inline]] Entered(Strand& self, const Work& work)
      : self_(self), work_(work), link_(work.link), outer_scope_(self.scope) {
    link_.boundary = stack_pointer();
    Hooks& hooks = current_thread().hooks;
    outer_link_ = hooks.trace_link;
    hooks.trace_link = &link_;
    hooks.is_input_forbidden = work.scope.is_in_loop;
    self.scope = work.scope;
  }
  Entered(const Entered&) = delete;

  [[gnu::always_inline]] ~Entered() {
    if (self_.scope.team != outer_scope_.team || self_.scope.helpers != outer_scope_.helpers)
      self_.set_has_enough(false);
    Hooks& hooks = current_thread().hooks;
    hooks.trace_link = outer_link_;
    hooks.is_input_forbidden = outer_scope_.is_in_loop;
    self_.scope = outer_scope_;
  }

  [[gnu::always_inline]] abi::Totals* run(abi::Totals* totals, int32_t low, int32_t high) const {
    return work_.enter->code(work_.closure, totals, low, high);
  }

private:
  Strand& self_;
  const Work& work_;
  TraceLink link_;
  const TraceLink* outer_link_;
  Scope outer_scope_;
};

// The main thread prints with no detour, and no lock, while no other thread has work that might print too.
void start_sharing_output();
void stop_sharing_output(const Strand& self);

// For the entry points that compiled code calls.
Work describe_work(const Strand& self, const Enter* enter, void* closure);

// Links the parts to the caller's totals, in order.
void link_parts(abi::Totals* totals, abi::Totals* const* parts, uint32_t count);

}  // namespace c0n::runtime
