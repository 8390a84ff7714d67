// What an entry test needs to compare many objects, and to say why a loop runs in order. If memory runs out, the test
// does not pass.
#include "runtime/failure/trace.h"
#include "runtime/proof/abi.h"
#include "runtime/proof/containers.h"

namespace c0n::runtime {

struct Claims {
  // Rows that were allocated one after another come with rising addresses, and then need no hashing.
  List<WordMap::Entry> rising;
  size_t last_found;
  WordMap others;
  uintptr_t lowest_other;
  uintptr_t highest_other;
  bool has_conflict;

  WordMap seen;
  List<WordMap::Entry> to_visit;  // objects and their ways
  uint64_t visiting;
};

namespace {

// Stands in for a table that could not be made. Nothing changes it.
constinit Claims no_claims = [] {
  Claims claims{};
  claims.has_conflict = true;
  return claims;
}();

const WordMap::Entry* find_rising(Claims& claims, uintptr_t object) {
  const List<WordMap::Entry>& rising = claims.rising;
  if (rising.size() == 0 || object < rising[0].key || object > rising.last().key) return nullptr;
  size_t at = claims.last_found + 1;
  if (at >= rising.size() || rising[at].key < object || rising[at - 1].key >= object) {
    at = 0;
    for (size_t count = rising.size(); count > 1; count -= count / 2)
      if (rising[at + count / 2 - 1].key < object) at += count / 2;
  }
  claims.last_found = rising[at].key == object ? at : at - 1;
  return rising[at].key == object ? &rising[at] : nullptr;
}

SpinLock noted_lock;
WordMap noted_loops;

bool is_first_note(abi::Position loop) {
  Locked locked(noted_lock);
  size_t before = noted_loops.size();
  noted_loops.add(uint64_t{loop.line + 1} << 32 | uint32_t{loop.column} << 16 | loop.file, 0);
  return noted_loops.size() != before;
}

}  // namespace

extern "C" {

Claims* c0n_open_claims() {
  probe_stack();
  auto* claims = static_cast<Claims*>(calloc(1, sizeof(Claims)));
  if (claims == nullptr) return &no_claims;
  claims->lowest_other = UINTPTR_MAX;
  return claims;
}

void c0n_claim(Claims* claims, uintptr_t object, int64_t owner) {
  if (claims->has_conflict) return;
  if (claims->rising.size() == 0 || object > claims->rising.last().key) {
    claims->has_conflict = !claims->rising.add({object, owner});
    return;
  }
  const WordMap::Entry* entry = find_rising(*claims, object);
  if (entry == nullptr) entry = claims->others.add(object, owner);
  claims->has_conflict = entry == nullptr || entry->value != owner;
  claims->lowest_other = smaller(claims->lowest_other, object);
  claims->highest_other = larger(claims->highest_other, object);
}

void c0n_check_claim(Claims* claims, uintptr_t object, int64_t owner) {
  if (claims->has_conflict) return;
  const WordMap::Entry* entry = find_rising(*claims, object);
  if (entry == nullptr && !claims->others.is_empty() && claims->lowest_other <= object &&
      object <= claims->highest_other)
    entry = &claims->others.find(object);
  claims->has_conflict = entry != nullptr && entry->key != 0 && entry->value != owner;
}

int32_t c0n_close_claims(Claims* claims) {
  if (claims == &no_claims) return 0;
  bool passes = !claims->has_conflict;
  claims->rising.release();
  claims->others.release();
  claims->seen.release();
  claims->to_visit.release();
  free(claims);
  return passes;
}

void c0n_reach(Claims* claims, uintptr_t object, uint32_t way) {
  if (object == 0 || claims->has_conflict) return;
  // The object may be a void*, whose tag is still needed.
  size_t before = claims->seen.size();
  WordMap::Entry* entry = claims->seen.add((object & abi::address_mask) | uint64_t{way} << abi::tag_shift, 0);
  claims->has_conflict = entry == nullptr || (claims->seen.size() != before && !claims->to_visit.add({object, way}));
}

int32_t c0n_next_way(Claims* claims) {
  if (claims->has_conflict || claims->to_visit.size() == 0) return -1;
  WordMap::Entry next = claims->to_visit.last();
  claims->to_visit.shorten(claims->to_visit.size() - 1);
  claims->visiting = next.key;
  return static_cast<int32_t>(next.value);
}

uintptr_t c0n_reached(Claims* claims) { return claims->visiting; }

void c0n_note_in_order(String reason) {
  probe_stack();
  Trace trace = Trace::from_call(current_thread(), compiled_caller());
  trace.leave_libraries();
  abi::Position loop = trace.is_done() ? abi::Position{} : trace.current().position;
  if (!is_first_note(loop)) return;
  fflush(standard_output());
  Message message;
  message << loop << ": note: this parallel loop runs in order, since " << reason << "\n";
}
}

}  // namespace c0n::runtime
