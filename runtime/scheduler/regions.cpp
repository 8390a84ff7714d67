#include "runtime/scheduler/regions.h"

#include "runtime/failure/report.h"
#include "runtime/heap/heap.h"
#include "runtime/scheduler/order.h"
#include "runtime/scheduler/workers.h"

namespace c0n::runtime {

// It lives on the collected heap, since the last member to leave still looks at it when the region may be over.
struct Team {
  Work work;
  Strand* leader;
  uint32_t size;
  uint32_t workers_before;  // member N is the worker with this index plus N
  abi::Totals** parts;
  char padding_before_counts[cache_line];
  Atomic<uint32_t> arrivals;  // at the barrier; see `departure`
  char padding_before_round[cache_line];
  Atomic<uint32_t> round;
  char padding_after[cache_line];

  Strand& member(uint32_t number) const {
    if (number == 0) return *leader;
    Backoff backoff;
    while (worker(workers_before + number) == nullptr) backoff.wait();
    return *worker(workers_before + number);
  }
};

namespace {

// A member that leaves the region adds this to `arrivals`, so that a barrier which it will never reach is noticed.
constexpr uint32_t departure = 1 << 16;
static_assert(most_workers < departure);

void run_member(Strand& self, Team& team, uint32_t number) {
  Work work = team.work;
  work.scope.member = number;
  team.parts[number] = Entered(self, work).run(nullptr, static_cast<int32_t>(number), static_cast<int32_t>(number + 1));
}

// Follows a full_fence().
void wake_members(const Team& team) {
  for (uint32_t number = 0; number < team.size; ++number) team.member(number).sleeper.wake(Sleeper::waiting);
}

void depart(Team& team) {
  uint32_t before = team.arrivals.add(departure, release);  // release: the leader sees all that the member did
  full_fence();                                             // as Sleeper asks
  if (before % departure != 0)
    wake_members(team);
  else if (before / departure + 1 == team.size)
    team.leader->sleeper.wake(Sleeper::waiting);
}

// While spawned work is about, the workers may be busy with it for as long as they like.
uint32_t workers_to_pass_over(const Strand& self) {
  return self.claim.job == nullptr && self.own_newest() == nullptr ? 0 : workers_with_jobs() - 1;
}

}  // namespace

void take_seat(Strand& self) {
  Team& team = *self.seat.exchange(nullptr, acquire);  // acquire: see the team, and all that its leader wrote before
  run_member(self, team, self.index - team.workers_before);
  depart(team);
}

extern "C" {

int32_t c0n_team_size(int32_t wanted) {
  probe_stack();
  if (wanted < 1 || wanted > static_cast<int32_t>(most_workers))
    fail(Signal::abort, "the number of threads must be from 1 to ", most_workers, ", but is ", wanted);
  Strand& self = current_strand();
  if (!self.shares_work() || self.scope.is_in_loop) return 1;
  // A region prints and fails at once, so what was spawned before it must be over. Hence only one runs at a time.
  await_turn();
  self.workers_before_team = workers_to_pass_over(self);
  if (wanted > 1 && !start_threads(self.workers_before_team + wanted))
    fail(Signal::abort, "the system does not allow the ", wanted, " threads of this region");
  return wanted;
}

void c0n_region(const Enter* enter, void* closure, uint32_t size, abi::Totals* totals) {
  Strand& self = current_strand();
  Team& team = *allocate<Team>();
  team.work = describe_work(self, enter, closure);
  team.work.scope.team = &team;
  team.leader = &self;
  team.size = size;
  team.workers_before = self.workers_before_team;
  team.parts = static_cast<abi::Totals**>(allocate(size * sizeof(abi::Totals*), true));
  // Release: pairs with take_seat.
  for (uint32_t number = 1; number < size; ++number) team.member(number).seat.store(&team, release);
  full_fence();  // as Sleeper asks
  for (uint32_t number = 1; number < size; ++number) wake_worker(team.member(number));

  run_member(self, team, 0);
  depart(team);
  wait_until(self.sleeper, [&] { return team.arrivals.load(acquire) == size * departure; });  // acquire: see depart
  if (totals != nullptr) link_parts(totals, team.parts, size);
}

int32_t c0n_thread_index() { return static_cast<int32_t>(current_strand().scope.member); }

int32_t c0n_thread_count() {
  const Team* team = current_strand().scope.team;
  return team == nullptr ? 1 : static_cast<int32_t>(team->size);
}

void c0n_barrier() {
  probe_stack();
  Strand& self = current_strand();
  if (self.scope.team == nullptr) return;
  Team& team = *self.scope.team;
  uint32_t round = team.round.load(relaxed);  // relaxed: it cannot change before this member has arrived
  // Both ways: the last to arrive gathers what all the others did, and hands it on with the next round.
  if (team.arrivals.add(1, acq_rel) + 1 == team.size) {
    team.arrivals.store(0, relaxed);  // relaxed: the others stand still until the next store
    team.round.store(round + 1, release);
    full_fence();  // as Sleeper asks
    return wake_members(team);
  }
  // Acquire, both: pairs with the new round, which a member that has left since has seen too.
  auto is_open = [&] { return team.round.load(acquire) != round; };
  wait_until(self.sleeper, [&] { return is_open() || team.arrivals.load(acquire) >= departure; });
  if (!is_open()) fail(Signal::abort, "this barrier would wait for ever: another thread has left the region");
}
}

}  // namespace c0n::runtime
