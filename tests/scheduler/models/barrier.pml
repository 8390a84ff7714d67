// runtime/scheduler/regions.cpp: two members pass two barriers, sleeping at them if they like, and each sees what the
// other wrote before.
#define THREADS 2
#define LOCATIONS 7
#define WRITES 10
#include "memory.pml"
#include "sleeper.pml"

#define attendance 2
#define passage 16
#define data(member, number) (3 + 2 * number + member)

active [2] proctype member() {
  byte number, before, seen;
  for (number : 0 .. 1) {
    store(data(_pid, number), 1, relaxed);
    add(before, attendance, 1, unless_weakened(acq_rel));
    if
    :: before % passage == 1 -> add(seen, attendance, passage - 2, release); full_fence(); wake(seen, 1 - _pid)
    :: else ->
       do
       :: load(seen, attendance, acquire);
          if :: seen / passage != before / passage -> break :: else fi;
          lie_down();
          load(seen, attendance, acquire);
          if :: seen / passage != before / passage -> get_up(seen) :: else -> sleep(seen) fi
       od
    fi;
    read_plainly(data(1 - _pid, number))
  }
}

active proctype observer() { timeout; assert(!is_in_wait[0] && !is_in_wait[1]) }
