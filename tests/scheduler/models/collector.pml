// runtime/heap/world.cpp: the collector sees the stack of a thread that it has stopped or held, and that thread, which
// may fall asleep meanwhile, goes on afterwards and sees the collection's work.
#define THREADS 2
#define LOCATIONS 6
#define WRITES 6
#include "memory.pml"

#define request 0
#define answer 1
#define state 2
#define is_asleep 3
#define stack 4
#define heap 5

#define running 0
#define blocked 1
#define held 2

// A signal stays pending until it is taken, and passes through the kernel, which orders it after what came before.
bool is_signalled, is_over;
View kernel;
inline send_signal() { atomic { learn(kernel, own); is_signalled = true } }
inline take_signal() { atomic { is_signalled; is_signalled = false; learn(own, kernel) } }

inline stay_stopped() {
  do
  :: load(seen, request, acquire);
     if :: !seen -> break :: else fi;
     store(answer, 1, release);
     store(is_asleep, 1, relaxed);
     full_fence();
     load(seen, request, relaxed);
     if :: seen -> take_signal() :: else fi;
     store(is_asleep, 0, relaxed)
  od
}

active proctype thread() {
  byte seen;
  store(stack, 1, relaxed);
  if
  :: store(state, blocked, release); latest(state) != held; replace(seen, state, blocked, running, acquire);
     if :: seen == held -> latest(state) == blocked; replace(seen, state, blocked, running, acquire) :: else fi
  :: skip
  fi;
  if :: take_signal(); stay_stopped() :: is_over && latest(answer) == 0 fi;
  read_plainly(heap)
}

active proctype collector() {
  byte seen;
  replace(seen, state, blocked, held, acquire);
  if
  :: seen != blocked ->
     store(request, 1, release);
     send_signal();
     latest(answer) == 1;
     do :: load(seen, answer, acquire); if :: seen -> break :: else fi od
  :: else
  fi;
  read_plainly(stack);
  store(heap, 1, relaxed);
  replace(seen, state, held, blocked, release);
  store(request, 0, release);
  needed_fence();
  load(seen, is_asleep, relaxed);
  if :: seen -> send_signal() :: else fi;
  is_over = true
}
