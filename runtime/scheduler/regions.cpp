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
  Atomic<uint64_t> attendance;
  char padding_after[cache_line];

  Strand& member(uint32_t number) const {
    if (number == 0) return *leader;
    Backoff backoff;
    while (worker(workers_before + number) == nullptr) backoff.wait();
    return *worker(workers_before + number);
  }
};

namespace {

// A team's attendance is one word, so that a barrier moves one cache line. It counts the members that wait at the
// barrier, those that have left the region, and the barriers that have been passed.
constexpr uint64_t arrival = 1, departure = 1 << 16, passage = uint64_t{1} << 32;
static_assert(most_workers < departure);

uint32_t arrivals(uint64_t attendance) { return attendance % departure; }
uint32_t departures(uint64_t attendance) { return attendance % passage / departure; }
uint32_t passages(uint64_t attendance) { return attendance / passage; }

void run_member(Strand& self, Team& team, uint32_t number) {
  Work work = team.work;
  work.scope.member = number;
  auto low = static_cast<int32_t>(number);
  if (abi::Totals* part = Entered(self, work).run(nullptr, low, low + 1)) team.parts[number] = part;
}

// Follows a full_fence().
void wake_members(const Team& team) {
  for (uint32_t number = 0; number < team.size; ++number) team.member(number).sleeper.wake(Sleeper::waiting);
}

void depart(Team& team) {
  uint64_t before = team.attendance.add(departure, release);  // release: the leader sees all that the member did
  full_fence();                                               // as Sleeper asks
  if (arrivals(before) != 0)
    wake_members(team);
  else if (departures(before) + 1 == team.size)
    team.leader->sleeper.wake(Sleeper::waiting);
}

// While spawned work is about, the workers may be busy with it for as long as they like.
uint32_t workers_to_pass_over(const Strand& self) { return self.is_among_jobs() ? workers_with_jobs() - 1 : 0; }

}  // namespace

void take_seat(Strand& self) {
  Team& team = *self.seat.load(acquire);  // acquire: see the team, and all that its leader wrote before
  self.seat.store(nullptr, relaxed);      // relaxed: the next leader waits for this thread to depart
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
  start_sharing_output();
  // Release: pairs with take_seat.
  for (uint32_t number = 1; number < size; ++number) team.member(number).seat.store(&team, release);
  full_fence();  // as Sleeper asks
  for (uint32_t number = 1; number < size; ++number) wake_worker(team.member(number));

  run_member(self, team, 0);
  depart(team);
  // Acquire: pairs with depart.
  wait_until(self.sleeper, [&] { return departures(team.attendance.load(acquire)) == size; });
  stop_sharing_output(self);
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
  // Release, and then acquire: each member sees what all the others did before they arrived.
  uint64_t before = team.attendance.add(arrival, acq_rel);
  if (arrivals(before) + 1 == team.size) {
    team.attendance.add(passage - team.size * arrival, release);
    full_fence();  // as Sleeper asks
    return wake_members(team);
  }
  uint64_t now;
  wait_until(self.sleeper, [&] {
    now = team.attendance.load(acquire);
    return passages(now) != passages(before) || departures(now) != 0;
  });
  if (passages(now) == passages(before))
    fail(Signal::abort, "this barrier would wait for ever: another thread has left the region");
}
}

}  // namespace c0n::runtime
