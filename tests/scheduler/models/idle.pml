// runtime/scheduler/workers.cpp: no offer is left lying while an idle worker sleeps. The owner offers a job of two
// chunks and takes no part, and a worker that claims a chunk never comes back, so both workers must end up with one.
// Worker 1 is asleep before the others start, unless THOROUGH is defined; that takes two million states.
#define THREADS 3
#define LOCATIONS 5
#define WRITES 8
#include "memory.pml"

#define offered 2
#define searchers 3  // less the two that there are at the start
#define sleepers 4
#define is_positive(count) ((count) % 256 > 0 && (count) % 256 < 128)

byte claims;
#ifdef THOROUGH
bool may_start = true;
#else
bool may_start;
#endif

// The other models check the sleeper in full. Here it leaves out the mutex, and orders less than it really does.
#define awake 0
#define asleep 1
inline lie_down() { atomic { store(_pid, asleep, relaxed); full_fence() } }
inline get_up(was) { replace(was, _pid, asleep, awake, acquire) }
inline sleep() { atomic { latest(_pid) == awake; own.at[_pid] = memory[_pid].last; take_on(_pid, acquire) } }
inline wake(was, thread) {
  atomic { load(was, thread, relaxed); if :: was == asleep -> replace(was, thread, asleep, awake, release) :: else fi }
}

inline count(place, amount) { atomic { add(seen, place, amount, relaxed); seen = 0 } }
inline count_as_awake() { count(searchers, 1); count(sleepers, -1) }

inline wake_idle_workers() {
  load(seen, sleepers, relaxed);
  if :: is_positive(seen) -> load(seen, searchers, relaxed); seen = (seen + 2) % 256 :: else -> seen = 1 fi;
  if
  :: is_positive(seen)
  :: else -> for (other : 0 .. 1) { wake(seen, other); if :: seen == asleep -> count_as_awake() :: else fi }
  fi;
  seen = 0
}

// A thread's view no longer matters once it has done, and forgetting it merges many states.
inline retire() { atomic { for (other : 0 .. LOCATIONS - 1) { own.at[other] = 0 }; seen = 0 } }

active [2] proctype worker() {
  byte seen, other;
  _pid == 1 || may_start;
  do
  :: load(seen, offered, acquire);
     if :: seen -> break :: else fi;
     count(sleepers, 1);
     count(searchers, -1);
     lie_down();
     load(seen, offered, acquire);
     if
     :: seen -> get_up(seen); if :: seen == asleep -> count_as_awake() :: else fi
     :: else -> may_start = true; sleep()
     fi
  od;
  atomic { claims++; seen = claims };
  if :: seen == 1 -> count(searchers, -1); full_fence(); wake_idle_workers() :: else fi;
  retire()
}

active proctype owner() {
  byte seen, other;
  may_start;
  store(offered, 1, release);
  needed_fence();
  wake_idle_workers();
  retire();
  claims == 2
}
