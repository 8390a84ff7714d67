// C++'s memory model, less load buffering, which is weaker than AArch64 in all that the runtime relies on.
//
// A location keeps all its writes. A thread's view says which of them it can no longer read past, and a load may give
// any later one. A releasing write carries its thread's view, and an acquiring read takes that on. A model defines
// THREADS, LOCATIONS and WRITES before it includes this; its threads are its first processes.

#define relaxed 0
#define acquire 1
#define release 2
#define acq_rel 3

// The test builds each model once more with -DWEAKENED, which must then go wrong.
#ifdef WEAKENED
#define unless_weakened(order) relaxed
#define needed_fence() skip
#else
#define unless_weakened(order) order
#define needed_fence() full_fence()
#endif

typedef View { byte at[LOCATIONS] }
typedef Location { byte last; byte values[WRITES]; View views[WRITES] }

Location memory[LOCATIONS];
View views[THREADS];
View fenced;  // what all full fences so far have seen
byte each;  // 0 between steps

#define own views[_pid]
#define latest(place) memory[place].values[memory[place].last]

inline learn(into, from) {
  for (each : 0 .. LOCATIONS - 1) { into.at[each] = (from.at[each] > into.at[each] -> from.at[each] : into.at[each]) };
  each = 0
}

inline take_on(place, order) {
  if :: order & acquire -> learn(own, memory[place].views[own.at[place]]) :: else fi
}

inline append(place, value, order) {
  memory[place].last++;
  memory[place].values[memory[place].last] = value;
  own.at[place] = memory[place].last;
  if :: order & release -> learn(memory[place].views[memory[place].last], own) :: else fi
}

inline load(result, place, order) {
  atomic {
    do :: own.at[place] < memory[place].last -> own.at[place]++ :: break od;
    atomic { result = memory[place].values[own.at[place]]; take_on(place, order) }
  }
}

inline store(place, value, order) { atomic { append(place, value, order) } }

// A read-modify-write always sees the last write, and carries on what that released.
inline modify(old, place, value, order) {
  old = latest(place);
  own.at[place] = memory[place].last;
  take_on(place, order);
  append(place, value, order);
  learn(memory[place].views[memory[place].last], memory[place].views[memory[place].last - 1])
}

inline add(old, place, amount, order) { atomic { modify(old, place, (old + amount) & 255, order) } }

// `old` equals `expected` if it succeeded.
inline replace(old, place, expected, desired, order) {
  atomic {
    if
    :: latest(place) == expected -> modify(old, place, desired, order)
    :: else -> old = latest(place); own.at[place] = memory[place].last
    fi
  }
}

inline full_fence() { atomic { learn(own, fenced); learn(fenced, own) } }

// Plain data: to be able to read anything but the last write is a race.
inline read_plainly(place) { assert(own.at[place] == memory[place].last) }
