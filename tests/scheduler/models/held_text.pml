// runtime/scheduler/order.cpp: text that waits for a chunk is written, after that chunk's own output, although the
// thread that finishes the chunk uses no fence and takes the lock only if its next claim says so.
#define THREADS 2
#define LOCATIONS 3
#define WRITES 4
#include "memory.pml"

#define claims 0
#define finished 1
#define output 2
#define watched 128

View lock;
bool is_locked, is_held, is_watched, is_written;

inline pass_outwards(has_text) {
  atomic { !is_locked; is_locked = true; learn(own, lock) };
  is_held = is_held || has_text;
  if :: is_held && !is_watched -> add(seen, claims, watched, unless_weakened(acquire)); is_watched = true :: else fi;
  load(seen, finished, acquire);
  if :: seen && is_held -> read_plainly(output); is_held = false; is_written = true :: else fi;
  atomic { learn(lock, own); is_locked = false }
}

active proctype finisher() {
  byte seen;
  store(output, 1, relaxed);
  store(finished, 1, release);
  add(seen, claims, 1, release);
  if :: seen & watched -> pass_outwards(false) :: else fi
}

active proctype printer() {
  byte seen;
  pass_outwards(true);
  is_written
}
