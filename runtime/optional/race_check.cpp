// The race detector behind --race-check. The program runs depth first on one thread, against a clock that ticks at each
// fork. Then what is parallel with the present is a few spans of past time: the finished children that have not been
// synced, and the earlier iterations of the open loops. These spans play the part of the P-bags of SP-bags.
//
// Each location remembers its last write, and one read. A read replaces only one that it surely follows, which keeps
// the one that stays parallel longest. A location that is used under a lock keeps one for each set of locks, as in
// ALL-SETS.
#include "runtime/failure/report.h"
#include "runtime/heap/space.h"
#include "runtime/program.h"
#include "runtime/proof/abi.h"
#include "runtime/proof/containers.h"

namespace c0n::runtime {
namespace {

constexpr int status_after_races = 66;

[[noreturn]] void run_out() { give_up("the race check has run out of memory"); }

template <class T>
uint32_t append(List<T>& list, const T& item) {
  if (!list.add(item)) run_out();
  return list.size() - 1;
}

// Gives -1 for a new key.
int64_t& look_up(WordMap& map, uint64_t key) {
  WordMap::Entry* entry = map.add(key, -1);
  if (entry == nullptr) run_out();
  return entry->value;
}

// ---- Stack traces, as a tree of sites. A recursion leads back to its first call, so the tree stays small.

constexpr int trace_bits = 24;

struct SourceSite {
  const char* function;
  const char* position;
  uint32_t last_caller;  // with `last_trace`, a cache of extend()
  uint32_t last_trace;
};

struct TraceNode {
  uint32_t caller;
  uint32_t site;
};

List<SourceSite> sites;
List<TraceNode> traces;  // the first is the root
WordMap extensions;
uint32_t current_trace;

[[gnu::noinline]] uint32_t find_extension(uint32_t caller, uint32_t site) {
  if (site == abi::no_site) return caller;
  if (traces.size() + sites.size() >= 1 << trace_bits) caller = 0;
  int64_t& known = look_up(extensions, uint64_t{site} << 32 | caller);
  for (uint32_t above = caller; known < 0 && above != 0; above = traces[above].caller)
    if (traces[above].site == site) known = above;
  if (known < 0) known = append(traces, {caller, site});
  return known;
}

[[gnu::always_inline]] inline uint32_t extend(uint32_t site) {
  SourceSite& cache = sites[site];
  if (cache.last_caller != current_trace) {
    cache.last_trace = find_extension(current_trace, site);
    cache.last_caller = current_trace;
  }
  return cache.last_trace;
}

// ---- Time

// When and where an access was: the time in the high bits, and a trace in the low ones. 0 is none.
using Stamp = uint64_t;
constexpr Stamp tick = Stamp{1} << trace_bits;

struct TimeSpan {
  Stamp start;
  Stamp end;
  bool is_parallel;  // if not, it stays empty
};

Stamp now = tick;
List<TimeSpan> spans;
int32_t pauses;
// The thread whose accesses are of interest now, or null.
const Thread* watched;

bool is_main() { return &current_thread() == main_thread; }
bool is_watched() { return &current_thread() == __atomic_load_n(&watched, relaxed); }
void update_watch() { __atomic_store_n(&watched, spans.size() != 0 && pauses == 0 ? main_thread : nullptr, relaxed); }

[[gnu::always_inline]] inline bool is_parallel(Stamp stamp) {
  if (stamp >= spans.last().start) return stamp < spans.last().end;
  if (stamp < spans[0].start) return false;
  size_t at = 0;
  for (size_t count = spans.size(); count > 1; count -= count / 2)
    if (spans[at + count / 2].start <= stamp) at += count / 2;
  return stamp < spans[at].end;
}

// ---- Reports

WordMap reported;
uint64_t last_pair;
bool has_threads;

void write_access(Message& message, const char* which, Stamp stamp, bool writes) {
  message << "  " << which << (writes ? " write\n" : " read\n");
  for (uint32_t trace = stamp % tick; trace != 0; trace = traces[trace].caller)
    message << "    at " << sites[traces[trace].site].function << " (" << sites[traces[trace].site].position << ")\n";
}

[[gnu::noinline]] void report(Stamp earlier, bool earlier_writes, Stamp later, bool later_writes) {
  uint64_t first = traces[earlier % tick].site;
  uint64_t second = traces[later % tick].site;
  uint64_t pair = (smaller(first, second) + 1) << 32 | larger(first, second);
  if (pair == last_pair) return;
  last_pair = pair;
  if (look_up(reported, pair)++ >= 0) return;
  fflush(standard_output());
  Message message;
  message << sites[second].position << ": race: this " << (later_writes ? "write" : "read") << " and the "
          << (earlier_writes ? "write" : "read") << " at " << sites[first].position << " can happen in either order\n";
  write_access(message, "this", later, later_writes);
  write_access(message, "the other", earlier, earlier_writes);
}

int finish() {
  if (reported.is_empty() && !has_threads) return 0;
  Message message;
  message << "c0n: the race check found " << static_cast<int64_t>(reported.size())
          << (reported.size() == 1 ? " race" : " races")
          << " in parallel loops and spawns; it does not check parallel regions, threads or pool tasks\n";
  return reported.is_empty() ? 0 : status_after_races;
}

// ---- Locks

// A set of locks, as an interned list. A lock that is held across a fork does not keep the two sides apart, so from
// then on it carries the time of that fork, which both sides share.
struct Holding {
  uintptr_t mutex;
  Stamp fork;
  uint32_t rest;
};

List<Holding> holdings;  // the first is the empty set
WordMap mutex_numbers;
WordMap holding_numbers;
uint32_t held;

uint32_t with_lock(uint32_t rest, uintptr_t mutex, Stamp fork) {
  if (fork != 0) return append(holdings, {mutex, fork, rest});
  int64_t& number = look_up(mutex_numbers, mutex);
  if (number < 0) number = mutex_numbers.size();
  int64_t& known = look_up(holding_numbers, number << 32 | rest);
  if (known < 0) known = append(holdings, {mutex, fork, rest});
  return known;
}

uint32_t without_lock(uint32_t set, uintptr_t mutex) {
  Holding first = holdings[set];
  if (set == 0 || first.mutex == mutex) return first.rest;
  return with_lock(without_lock(first.rest, mutex), first.mutex, first.fork);
}

uint32_t across_fork(uint32_t set) {
  Holding first = holdings[set];
  return set == 0 || first.fork != 0 ? set : with_lock(across_fork(first.rest), first.mutex, now);
}

const Holding* find_lock(uint32_t set, uintptr_t mutex) {
  while (set != 0 && holdings[set].mutex != mutex) set = holdings[set].rest;
  return set == 0 ? nullptr : &holdings[set];
}

bool exclude_each_other(uint32_t a, uint32_t b) {
  for (; a != 0; a = holdings[a].rest)
    if (const Holding* common = find_lock(b, holdings[a].mutex))
      if (common->fork == 0 || common->fork != holdings[a].fork) return true;
  return false;
}

bool is_subset(uint32_t a, uint32_t b) {
  for (; a != 0 && a != b; a = holdings[a].rest)
    if (const Holding* common = find_lock(b, holdings[a].mutex); common == nullptr || common->fork != holdings[a].fork)
      return false;
  return true;
}

// ---- Shadow memory. The three sizes of access never share a location, so each has its own.

struct Shadow {
  static constexpr Stamp listed = UINT64_MAX;

  Stamp write;  // or `listed`, and then `read` is the first of its uses
  Stamp read;
};

struct Use {
  Stamp stamp;
  uint32_t locks;
  uint32_t next : 31;
  uint32_t writes : 1;
};

constexpr uint32_t most_uses_of_a_kind = 8;
constexpr int chunk_bits = 17;  // of locations
constexpr size_t chunk_size = size_t{1} << chunk_bits;

List<Shadow*> chunks[4];  // by the shift of the access
List<Use> uses;           // the first ends a list
uint32_t spare_uses;

// Null for memory that is not in the heap.
[[gnu::noinline]] Shadow* add_chunk(size_t location, uint32_t shift) {
  if (location >= space.used_bytes() >> shift) return nullptr;
  while (chunks[shift].size() <= location >> chunk_bits) append<Shadow*>(chunks[shift], nullptr);
  constexpr size_t bytes = chunk_size * sizeof(Shadow);
  char* memory = map_memory(bytes);
  if (memory == nullptr) run_out();
  prefer_huge_pages(memory, bytes);
  return chunks[shift][location >> chunk_bits] = reinterpret_cast<Shadow*>(memory);
}

[[gnu::always_inline]] inline Shadow* chunk_of(size_t location, uint32_t shift) {
  return location >> chunk_bits < chunks[shift].size() ? chunks[shift][location >> chunk_bits] : nullptr;
}

uint32_t add_use(Stamp stamp, uint32_t locks, bool writes, uint32_t next) {
  uint32_t use = spare_uses != 0 ? spare_uses : append(uses, {});
  spare_uses = uses[use].next;
  uses[use] = {stamp, locks, next, writes};
  return use;
}

void drop_use(uint32_t use) {
  uses[use].next = spare_uses;
  spare_uses = use;
}

[[gnu::noinline]] void access_with_locks(Shadow& shadow, Stamp stamp, bool writes) {
  if (shadow.write != Shadow::listed) {
    uint32_t first = shadow.read == 0 ? 0 : add_use(shadow.read, 0, false, 0);
    shadow = {Shadow::listed, shadow.write == 0 ? first : add_use(shadow.write, 0, true, first)};
  }
  bool is_covered = false;
  uint32_t count = 0;
  for (uint32_t at = shadow.read, before = 0; at != 0;) {
    Use use = uses[at];
    bool meets = is_parallel(use.stamp);
    if (meets && (writes || use.writes) && !exclude_each_other(use.locks, held))
      report(use.stamp, use.writes, stamp, writes);
    is_covered |= meets && use.writes == writes && is_subset(use.locks, held);
    bool is_outdated = !meets && use.writes == writes && is_subset(held, use.locks);
    if (is_outdated || (use.writes == writes && use.locks != 0 && ++count == most_uses_of_a_kind)) {
      if (before == 0)
        shadow.read = use.next;
      else
        uses[before].next = use.next;
      drop_use(at);
    } else {
      before = at;
    }
    at = use.next;
  }
  if (!is_covered) shadow.read = add_use(stamp, held, writes, shadow.read);
}

[[gnu::always_inline]] inline void access(const char* address, uint32_t shift, uint32_t site, bool writes) {
  size_t location = static_cast<size_t>(address - space.base()) >> shift;
  Shadow* chunk = chunk_of(location, shift);
  if (chunk == nullptr && (chunk = add_chunk(location, shift)) == nullptr) return;
  Shadow& shadow = chunk[location % chunk_size];
  Stamp stamp = now | extend(site);
  if (held != 0 || shadow.write == Shadow::listed) return access_with_locks(shadow, stamp, writes);
  if (is_parallel(shadow.write)) report(shadow.write, true, stamp, writes);
  if (!is_parallel(shadow.read)) {
    if (!writes) shadow.read = stamp;
  } else if (writes) {
    report(shadow.read, false, stamp, true);
  }
  if (writes) shadow.write = stamp;
}

void forget(size_t location, size_t end, uint32_t shift) {
  while (location < end) {
    size_t stop = smaller(end, (location / chunk_size + 1) * chunk_size);
    for (Shadow* chunk = chunk_of(location, shift); chunk != nullptr && location < stop; ++location) {
      Shadow& shadow = chunk[location % chunk_size];
      for (uint32_t use = shadow.write == Shadow::listed ? shadow.read : 0; use != 0;) {
        uint32_t next = uses[use].next;
        drop_use(use);
        use = next;
      }
      shadow = {};
    }
    location = stop;
  }
}

}  // namespace

extern "C" {

void c0n_race_start(String lines, uint32_t program_has_threads) {
  if (sites.size() != 0) return;
  append(sites, {"", "a library", UINT32_MAX, 0});
  for (const char* text = lines.c_str(); text < lines.c_str() + lines.size();) {
    const char* position = text + strlen(text) + 1;
    append(sites, {text, position, UINT32_MAX, 0});
    text = position + strlen(position) + 1;
  }
  append(traces, {});
  append(holdings, {});
  append(uses, {});
  has_threads = program_has_threads != 0;
  exit_status = finish;
}

void c0n_race_read(const char* address, uint32_t shift, uint32_t site) {
  if (is_watched()) access(address, shift, site, false);
}

void c0n_race_write(const char* address, uint32_t shift, uint32_t site) {
  if (is_watched()) access(address, shift, site, true);
}

void c0n_race_write_all(const char* array, uint32_t shift, uint32_t site) {
  for (size_t index = 0, count = is_watched() ? length_of(array) : 0; index < count; ++index)
    c0n_race_write(array + (index << shift), shift, site);
}

void c0n_race_forget(const char* object, uint32_t count, uint32_t size) {
  if (!is_watched()) return;
  size_t start = object - space.base();
  for (uint32_t shift = 0; shift < 4; ++shift)
    if (chunks[shift].size() != 0) forget(start >> shift, (start + size_t{count} * size) >> shift, shift);
}

uint32_t c0n_race_enter(uint32_t site) {
  if (!is_main()) return 0;
  uint32_t outer = current_trace;
  current_trace = extend(site);
  return outer;
}

void c0n_race_leave(uint32_t outer) {
  if (is_main()) current_trace = outer;
}

void c0n_race_lock(uintptr_t mutex) {
  if (is_main()) held = with_lock(held, mutex, 0);
}

void c0n_race_unlock(uintptr_t mutex) {
  if (is_main()) held = without_lock(held, mutex);
}

uint32_t c0n_race_mark() { return is_main() ? spans.size() : 0; }

void c0n_race_fork(uint32_t is_parallel) {
  if (!is_main()) return;
  now += tick;
  append(spans, {now, now, is_parallel != 0});
  held = across_fork(held);
  update_watch();
}

void c0n_race_next() {
  if (is_main() && spans.last().is_parallel) spans.last().end = now += tick;
}

void c0n_race_sync(uint32_t mark) {
  if (!is_main()) return;
  spans.shorten(mark);
  update_watch();
}

void c0n_race_pause(int32_t change) {
  if (!is_main()) return;
  pauses += change;
  update_watch();
}
}

}  // namespace c0n::runtime
