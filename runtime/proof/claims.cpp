// The table through which an entry test compares many objects. If memory runs out, the test does not pass.
//
// Each claimed object sets a bit. A clear bit shows that an object is new, which is the usual case, and only a set one
// makes the table look for the claim itself. The bits are costly to map and cheap to clear, so tables are reused.
#include "runtime/proof/abi.h"
#include "runtime/proof/containers.h"
#include "runtime/thread.h"

namespace c0n::runtime {

struct Claims {
  uint64_t* bits;
  List<WordMap::Entry> made;  // objects and their owners
  size_t last_found;
  WordMap places;  // in `made`, for the first `indexed` of them
  size_t indexed;
  bool has_conflict;

  WordMap seen;
  List<WordMap::Entry> to_visit;  // objects and their ways
  uint64_t visiting;
};

namespace {

// Objects share a bit only if they are 2 GB apart. Pages that no bit is set in take no memory.
constexpr size_t bytes_per_bit = 8;
constexpr size_t word_count = size_t{1} << 22;

// Stands in for a table that could not be made. Nothing changes it.
constinit Claims no_claims = [] {
  Claims claims{};
  claims.has_conflict = true;
  return claims;
}();

constexpr int spare_bits = 6;
Padded<Atomic<Claims*>> spares[1 << spare_bits];

// Threads may share a place, so each table is handed over with release and acquire.
Claims* swap_spare(Claims* claims) {
  size_t place = reinterpret_cast<uintptr_t>(&current_thread()) * 0x9E3779B97F4A7C15 >> (64 - spare_bits);
  return spares[place].value.exchange(claims, acq_rel);
}

uint64_t& word_of(Claims& claims, uintptr_t object) { return claims.bits[object / bytes_per_bit / 64 % word_count]; }
uint64_t bit_of(uintptr_t object) { return uint64_t{1} << (object / bytes_per_bit % 64); }

// Objects that come a second time mostly come in the same order, and then need no hashing.
const WordMap::Entry* find(Claims& claims, uintptr_t object) {
  constexpr size_t nearby = 4;
  const List<WordMap::Entry>& made = claims.made;
  for (size_t step = 0; step < nearby && claims.last_found + step < made.size(); ++step)
    if (made[claims.last_found + step].key == object) return &made[claims.last_found += step];
  if (made.last().key == object) return &made.last();
  for (; claims.indexed < made.size(); ++claims.indexed) {
    if (claims.places.add(made[claims.indexed].key, claims.indexed) != nullptr) continue;
    claims.has_conflict = true;
    return nullptr;
  }
  const WordMap::Entry& place = claims.places.find(object);
  return place.key == 0 ? nullptr : &made[claims.last_found = place.value];
}

[[gnu::noinline]] void claim_with_care(Claims& claims, uintptr_t object, int64_t owner, bool enters) {
  const WordMap::Entry* earlier = word_of(claims, object) & bit_of(object) ? find(claims, object) : nullptr;
  if (earlier != nullptr) claims.has_conflict = earlier->value != owner;
  if (earlier != nullptr || !enters) return;
  if (claims.made.add({object, owner}))
    word_of(claims, object) |= bit_of(object);
  else
    claims.has_conflict = true;
}

void discard(Claims* claims) {
  unmap_memory(reinterpret_cast<char*>(claims->bits), word_count * sizeof(uint64_t));
  claims->made.release();
  free(claims);
}

}  // namespace

extern "C" {

Claims* c0n_open_claims() {
  probe_stack();
  if (Claims* spare = swap_spare(nullptr)) return spare;
  auto* claims = static_cast<Claims*>(calloc(1, sizeof(Claims)));
  if (claims == nullptr) return &no_claims;
  claims->bits = reinterpret_cast<uint64_t*>(map_memory(word_count * sizeof(uint64_t)));
  if (claims->bits != nullptr) return claims;
  free(claims);
  return &no_claims;
}

void c0n_claim(Claims* claims, uintptr_t object, int64_t owner) {
  if (claims->has_conflict) return;
  uint64_t& word = word_of(*claims, object);
  if ((word & bit_of(object)) != 0 || claims->made.is_full()) return claim_with_care(*claims, object, owner, true);
  word |= bit_of(object);
  claims->made.add_within_capacity({object, owner});
}

void c0n_check_claim(Claims* claims, uintptr_t object, int64_t owner) {
  if (!claims->has_conflict && (word_of(*claims, object) & bit_of(object)) != 0)
    claim_with_care(*claims, object, owner, false);
}

int32_t c0n_close_claims(Claims* claims) {
  if (claims == &no_claims) return 0;
  bool passes = !claims->has_conflict;
  for (size_t at = 0; at < claims->made.size(); ++at) word_of(*claims, claims->made[at].key) = 0;
  claims->made.shorten(0);
  claims->places.release();
  claims->seen.release();
  claims->to_visit.release();
  Claims emptied{};
  emptied.bits = claims->bits;
  emptied.made = claims->made;
  *claims = emptied;
  if (Claims* displaced = swap_spare(claims)) discard(displaced);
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
}

}  // namespace c0n::runtime
