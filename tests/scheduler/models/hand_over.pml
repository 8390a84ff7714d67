// runtime/scheduler/jobs.cpp: a job runs once, its thief sees what the owner wrote before, and the owner, who may fall
// asleep at any moment, wakes and sees what the thief wrote.
#define THREADS 2
#define LOCATIONS 6
#define WRITES 6
#include "memory.pml"
#include "sleeper.pml"

#define newest 1
#define claims 2
#define finished 3
#define arguments 4
#define result 5

byte runs;

active proctype owner() {
  byte seen;
  store(arguments, 1, relaxed);
  store(newest, 1, release);
  full_fence();
  add(seen, claims, 1, release);
  if
  :: seen == 0 -> runs++
  :: else ->
     do
     :: load(seen, finished, acquire);
        if :: seen -> break :: else fi;
        lie_down();
        load(seen, finished, acquire);
        if :: seen -> get_up(seen) :: else -> sleep(seen) fi
     od;
     read_plainly(result)
  fi;
  assert(runs == 1)
}

active proctype thief() {
  byte seen;
  load(seen, newest, acquire);
  if :: seen -> add(seen, claims, 1, release) :: else -> seen = 1 fi;
  if
  :: seen == 0 ->
     read_plainly(arguments);
     runs++;
     store(result, 1, relaxed);
     add(seen, finished, 1, release);
     needed_fence();
     wake(seen, 0)
  :: else
  fi
}

active proctype observer() { timeout; assert(!is_in_wait[0]) }
