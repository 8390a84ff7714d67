// What the scheduler hands out. A job is a loop cut into chunks, or a spawned call, which is a loop of one chunk.
//
// Jobs live on the collected heap, so a thread may look at one however late. Only while it holds a claim may it follow
// the job's pointers into the stack of its owner, who waits for every claim.
#pragma once

#include "runtime/scheduler/abi.h"
#include "runtime/thread.h"
#include "runtime/values.h"

namespace c0n::runtime {

struct Job;
struct HeldText;
struct Team;

using Enter = PlainFunction<abi::Totals*(void* closure, abi::Totals* totals, int32_t low, int32_t high)>;

// The pool of `parallel(pool) for`, as lib/thread.c0n fills it in.
struct Helpers {
  void* pool;
  const PlainFunction<void(void* pool, Job* job)>* invite;  // has one of its threads call c0n_help_with(job)
  int32_t threads;
};

// What the constructs around a piece of code decide for it.
struct Scope {
  Team* team;
  const Helpers* helpers;
  uint32_t member;  // of the team
  bool is_in_loop;
};

// Compiled code, with all that it must find on whichever thread runs it.
struct Work {
  const Enter* enter;
  void* closure;
  Scope scope;
  TraceLink link;
};

// A place in the order that the program would have without threads. With no job, nothing unfinished comes before it.
struct Position {
  Job* job;
  uint32_t chunk;

  bool operator==(const Position& other) const { return job == other.job && chunk == other.chunk; }
};

// In that order, what follows a spawn is a second chunk of its job.
constexpr uint32_t after_spawn = 1;

// Consecutive chunks, which one thread claims from the front until others run out of their own. It fills a cache line.
struct Share {
  static constexpr uint32_t most_chunks = 48;
  // Set in `claims` when text waits for this share's chunks, so that whoever finishes one learns of it for free.
  static constexpr uint32_t watched = 1U << 31;

  Atomic<uint32_t> claims;
  Atomic<uint8_t> finished[most_chunks];  // at the first chunk of a finished claim, how many it had
  char padding[12];
};

struct Job {
  // These are fixed before the job is on offer.
  Work work;
  Strand* owner;
  Position within;  // the claim that the owner was running
  uint64_t number;  // among the owner's jobs, from 1
  uint32_t depth;   // of jobs around this one
  bool is_spawn;
  uint64_t deferred_at;  // a spawn's, in rough nanoseconds
  int32_t low;
  int32_t high;
  uint32_t chunk_size;
  uint32_t chunk_count;
  uint32_t share_size;
  uint32_t share_count;
  uint32_t shares_per_thread;
  abi::Totals** groups;  // if the totals are grouped by chunk, a slot for each

  Atomic<Job*> older;  // in the owner's list
  Atomic<bool> is_exhausted;
  Atomic<uint32_t> finished_chunks;
  Atomic<abi::Totals*> parts;  // the helpers' totals

  // Guarded by the lock of order.cpp.
  uint32_t turn;  // no chunk before this one is unfinished
  uint32_t watched_shares;
  HeldText* held;

  Share* shares() { return reinterpret_cast<Share*>(this + 1); }
  // Relaxed: only a hint, since it is the claim that decides.
  bool is_on_offer() const { return !is_exhausted.load(relaxed); }
};

// Where a thread is that runs `claim`, and whose newest job is `newest`.
inline Position position_in(Position claim, Job* newest) {
  return newest != nullptr && newest->is_spawn && newest->within == claim ? Position{newest, after_spawn} : claim;
}

// Acquire: a spawn leaves its owner's list when it has finished, and then all that it printed must be seen.
inline Position position_of(const Job& job) { return position_in(job.within, job.older.load(acquire)); }

}  // namespace c0n::runtime
