// runtime/scheduler/regions.cpp: two members pass two barriers, sleeping at them if they like, and each sees what the
// other wrote before.
#define THREADS 2
#define LOCATIONS 8
#define WRITES 10
#include "memory.pml"
#include "sleeper.pml"

#define arrivals 2
#define round 3
#define data(member, number) (4 + 2 * number + member)

active [2] proctype member() {
  byte number, before, seen;
  for (number : 0 .. 1) {
    store(data(_pid, number), 1, relaxed);
    load(before, round, relaxed);
    assert(before == number);
    add(seen, arrivals, 1, unless_weakened(acq_rel));
    if
    :: seen == 1 -> store(arrivals, 0, relaxed); store(round, before + 1, release); full_fence(); wake(seen, 1 - _pid)
    :: else ->
       do
       :: load(seen, round, acquire);
          if :: seen != before -> break :: else fi;
          lie_down();
          load(seen, round, acquire);
          if :: seen != before -> get_up(seen) :: else -> sleep(seen) fi
       od
    fi;
    read_plainly(data(1 - _pid, number))
  }
}

active proctype observer() { timeout; assert(!is_in_wait[0] && !is_in_wait[1]) }
