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
};

struct TraceNode {
  uint32_t caller;
  uint32_t site;
};

List<SourceSite> sites;
List<TraceNode> traces;  // the first is the root
WordMap extensions;
uint32_t current_trace;

// A cache of `extensions`. Its zeros are right too: no site adds nothing to the root.
struct Extension {
  uint64_t key;
  uint64_t trace;
};
constexpr uint32_t recent_count = 4096;
Extension recent_extensions[recent_count];

uint64_t key_of(uint32_t caller, uint32_t site) { return uint64_t{site} << 32 | caller; }
Extension& recent_extension(uint32_t site) { return recent_extensions[(current_trace * 65 + site) % recent_count]; }
bool is_recent(uint32_t site) { return recent_extension(site).key == key_of(current_trace, site); }

[[gnu::noinline]] uint32_t find_extension(uint32_t caller, uint32_t site) {
  if (site == abi::no_site) return caller;
  if (traces.size() + sites.size() >= 1 << trace_bits) caller = 0;
  int64_t& known = look_up(extensions, key_of(caller, site));
  for (uint32_t above = caller; known < 0 && above != 0; above = traces[above].caller)
    if (traces[above].site == site) known = above;
  if (known < 0) known = append(traces, {caller, site});
  return known;
}

[[gnu::always_inline]] inline uint32_t extend(uint32_t site) {
  if (!is_recent(site)) recent_extension(site) = {key_of(current_trace, site), find_extension(current_trace, site)};
  return recent_extension(site).trace;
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

// Most stamps that an access finds are after the last span, or in the same gap between spans as the one before.
Stamp last_end;
TimeSpan last_gap;

[[gnu::always_inline]] inline bool is_known_to_precede(Stamp stamp) {
  return (stamp - last_end < now + tick - last_end) | (stamp - last_gap.start < last_gap.end - last_gap.start);
}

void note_change_of_spans() {
  __atomic_store_n(&watched, spans.size() != 0 && pauses == 0 ? main_thread : nullptr, relaxed);
  if (spans.size() == 0) return;
  last_end = spans.last().end;
  if (last_gap.end > spans.last().start) last_gap = {};
}

[[gnu::always_inline]] inline bool is_parallel(Stamp stamp) {
  if (stamp >= spans.last().start) return stamp < spans.last().end;
  size_t at = 0;
  for (size_t count = spans.size(); count > 1; count -= count / 2)
    if (spans[at + count / 2].start <= stamp) at += count / 2;
  if (stamp < spans[at].start)
    last_gap = {0, spans[0].start, false};
  else if (stamp >= spans[at].end)
    last_gap = {spans[at].end, spans[at + 1].start, false};
  else
    return true;
  return false;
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

// ---- Shadow memory. Accesses overlap only if they start at one address. Each byte of a word has a plane of its own,
// so only those that a program uses take memory.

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
constexpr size_t plane_count = 8;
constexpr size_t chunk_size = size_t{1} << 17;  // in words

List<Shadow*> planes[plane_count];
uint32_t used_planes;  // a bit for each
List<Use> uses;        // the first ends a list
uint32_t spare_uses;

// Null for memory that is not in the heap.
[[gnu::noinline]] Shadow* add_chunk(size_t word, size_t plane) {
  if (word >= space.used_bytes() / plane_count) return nullptr;
  while (planes[plane].size() <= word / chunk_size) append<Shadow*>(planes[plane], nullptr);
  constexpr size_t bytes = chunk_size * sizeof(Shadow);
  char* memory = map_memory(bytes);
  if (memory == nullptr) run_out();
  prefer_huge_pages(memory, bytes);
  used_planes |= 1 << plane;
  return planes[plane][word / chunk_size] = reinterpret_cast<Shadow*>(memory);
}

[[gnu::always_inline]] inline Shadow* chunk_of(size_t word, size_t plane) {
  return word / chunk_size < planes[plane].size() ? planes[plane][word / chunk_size] : nullptr;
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

[[gnu::noinline]] void access_with_care(size_t word, size_t plane, uint32_t site, bool writes) {
  Shadow* chunk = chunk_of(word, plane);
  if (chunk == nullptr && (chunk = add_chunk(word, plane)) == nullptr) return;
  Shadow& shadow = chunk[word % chunk_size];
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

// If the later of a location's two accesses precedes this one, then so does the earlier, or it has been reported.
[[gnu::always_inline]] inline void access(const char* address, uint32_t site, bool writes) {
  size_t offset = address - space.base();
  size_t word = offset / plane_count;
  size_t plane = offset % plane_count;
  Shadow* chunk = chunk_of(word, plane);
  if (chunk == nullptr || held != 0 || !is_recent(site)) return access_with_care(word, plane, site, writes);
  Shadow& shadow = chunk[word % chunk_size];
  if (!is_known_to_precede(larger(shadow.read, shadow.write))) return access_with_care(word, plane, site, writes);
  (writes ? shadow.write : shadow.read) = now | recent_extension(site).trace;
}

void forget(size_t word, size_t end, size_t plane) {
  while (word < end) {
    size_t stop = smaller(end, (word / chunk_size + 1) * chunk_size);
    for (Shadow* chunk = chunk_of(word, plane); chunk != nullptr && word < stop; ++word) {
      Shadow& shadow = chunk[word % chunk_size];
      for (uint32_t use = shadow.write == Shadow::listed ? shadow.read : 0; use != 0;) {
        uint32_t next = uses[use].next;
        drop_use(use);
        use = next;
      }
      shadow = {};
    }
    word = stop;
  }
}

}  // namespace

extern "C" {

void c0n_race_start(String lines, uint32_t program_has_threads) {
  if (sites.size() != 0) return;
  append(sites, {"", "a library"});
  for (const char* text = lines.c_str(); text < lines.c_str() + lines.size();) {
    const char* position = text + strlen(text) + 1;
    append(sites, {text, position});
    text = position + strlen(position) + 1;
  }
  append(traces, {});
  append(holdings, {});
  append(uses, {});
  has_threads = program_has_threads != 0;
  exit_status = finish;
}

void c0n_race_read(const char* address, uint32_t site) {
  if (is_watched()) access(address, site, false);
}

void c0n_race_write(const char* address, uint32_t site) {
  if (is_watched()) access(address, site, true);
}

void c0n_race_write_all(const char* array, uint32_t size, uint32_t site) {
  for (size_t index = 0, count = is_watched() ? length_of(array) : 0; index < count; ++index)
    c0n_race_write(array + index * size, site);
}

// Objects start on a word.
void c0n_race_forget(const char* object, uint32_t count, uint32_t size) {
  if (!is_watched()) return;
  size_t first = (object - space.base()) / plane_count;
  size_t end = first + (size_t{count} * size + plane_count - 1) / plane_count;
  for (uint32_t left = used_planes; left != 0; left &= left - 1) forget(first, end, __builtin_ctz(left));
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
  note_change_of_spans();
}

void c0n_race_next() {
  if (is_main() && spans.last().is_parallel) last_end = spans.last().end = now += tick;
}

void c0n_race_sync(uint32_t mark) {
  if (!is_main()) return;
  spans.shorten(mark);
  note_change_of_spans();
}

void c0n_race_pause(int32_t change) {
  if (!is_main()) return;
  pauses += change;
  note_change_of_spans();
}
}

}  // namespace c0n::runtime
