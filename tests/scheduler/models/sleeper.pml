// runtime/scheduler/sleeper.h. The state of thread N's sleeper is location N.

#define awake 0
#define asleep 1

View mutexes[THREADS];
bool is_in_wait[THREADS];

inline lie_down() { store(_pid, asleep, release); full_fence() }

inline get_up(was) { replace(was, _pid, asleep, awake, acquire) }

// Looking at the state and entering pthread_cond_wait happen under the mutex, so they are one step.
inline sleep(state) {
  do
  :: atomic {
       atomic { learn(own, mutexes[_pid]) };
       load(state, _pid, acquire);
       is_in_wait[_pid] = state != awake
     }
     if :: state == awake -> break :: else -> end_asleep: !is_in_wait[_pid] fi
  od
}

// `was` is `asleep` if this call ended the sleep.
inline wake(was, thread) {
  load(was, thread, acquire);
  if :: was == asleep -> replace(was, thread, asleep, awake, release) :: else fi;
  if
  :: was == asleep -> atomic { learn(mutexes[thread], own) }; is_in_wait[thread] = false
  :: else
  fi
}
