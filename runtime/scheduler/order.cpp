#include "runtime/scheduler/order.h"

#include "runtime/heap/heap.h"
#include "runtime/output.h"
#include "runtime/scheduler/jobs.h"

namespace c0n::runtime {

// Prints that wait for their turn. Their thread goes on adding to them, with no lock, until they are written.
struct HeldText {
  static constexpr uint32_t written = 1U << 31;

  char* bytes;
  uint32_t capacity;
  Atomic<uint32_t> size;  // with `written`
  Stream stream;

  // Guarded by order_lock. A job holds one list of texts for each chunk, in the order of the chunks.
  HeldText* next;
  HeldText* last;  // this and the rest count only in the first of a list
  HeldText* next_list;
  uint32_t chunk;

  bool append(Stream to, const char* more, size_t count) {
    uint32_t used = size.load(relaxed);  // relaxed: this thread wrote it, or the swap fails
    if (to != stream || count == 0 || used >= written || count > capacity - used) return false;
    memcpy(bytes + used, more, count);
    return size.replace(used, used + count, release);  // release: pairs with write_texts
  }
};

namespace {

constexpr size_t least_text = 64;
constexpr size_t usual_text = 16 * kibibyte;
// With more than this waiting, a thread that prints is paused until its turn.
constexpr size_t most_held_bytes = 64 * mebibyte;

SpinLock order_lock;
Atomic<size_t> held_bytes;  // relaxed throughout: the limit need not be exact

// Its holder may be stuck in a write to a full pipe, so those who wait must not spin for long.
class OrderLocked {
public:
  OrderLocked() {
    for (Spin spin; !order_lock.try_lock();) {
      if (spin.is_time_to_sleep())
        spin.nap();
      else
        spin.relax();
    }
  }
  OrderLocked(const OrderLocked&) = delete;
  ~OrderLocked() { order_lock.unlock(); }
};

HeldText* join_lists(HeldText* first, HeldText* second) {
  if (first == nullptr) return second;
  first->last->next = second;
  first->last = second->last;
  return first;
}

void hold(Job& job, uint32_t chunk, HeldText* list) {
  HeldText** link = &job.held;
  while (*link != nullptr && (*link)->chunk < chunk) link = &(*link)->next_list;
  if (*link != nullptr && (*link)->chunk == chunk) {
    join_lists(*link, list);
    return;
  }
  list->chunk = chunk;
  list->next_list = *link;
  *link = list;
}

void advance_turn(Job& job) {
  while (job.turn < job.chunk_count) {
    uint32_t index = job.turn / job.share_size;
    Share& share = job.shares()[index];
    if (job.held != nullptr && index >= job.watched_shares) {
      share.claims.add(Share::watched, acquire);  // acquire: pairs with the claim that follows each finished chunk
      job.watched_shares = index + 1;
    }
    // Acquire: what the chunks wrote themselves comes before what is written next.
    uint32_t finished = share.finished[job.turn % job.share_size].load(acquire);
    if (finished == 0) return;
    job.turn += finished;
  }
}

HeldText* take_due_texts(Job& job) {
  HeldText* due = nullptr;
  while (job.held != nullptr && job.held->chunk <= job.turn) {
    HeldText* list = job.held;
    job.held = list->next_list;
    due = join_lists(due, list);
  }
  return due;
}

void write_texts(HeldText* list) {
  for (HeldText* text = list; text != nullptr; text = text->next) {
    write_through(text->stream, text->bytes, text->size.add(HeldText::written, acquire));  // acquire: see the bytes
    held_bytes.add(-(text->capacity + sizeof(HeldText)), relaxed);
  }
}

// Carries `texts`, which may be null, and all that has become due, as far out as they can go. Gives whether the
// position has the turn.
bool pass_outwards(Position position, HeldText* texts) {
  OrderLocked locked;
  bool is_first = true;
  for (; position.job != nullptr; position = position_of(*position.job)) {
    Job& job = *position.job;
    if (texts != nullptr) hold(job, position.chunk, texts);
    advance_turn(job);
    is_first &= position.chunk <= job.turn;
    texts = take_due_texts(job);
    if (texts == nullptr && !is_first) return false;
  }
  write_texts(texts);
  return is_first;
}

bool knows_turn(Strand& self) {
  if (!self.has_turn) self.has_turn = has_turn(self.position());
  return self.has_turn;
}

// An empty text stands for a flush.
HeldText* make_text(const HeldText* previous, Stream stream, const char* bytes, size_t size) {
  bool goes_on = previous != nullptr && previous->stream == stream;
  size_t room = size == 0 ? 0 : larger(size, goes_on ? smaller(2 * previous->capacity, usual_text) : least_text);
  HeldText* text = allocate<HeldText>();
  text->bytes = static_cast<char*>(allocate(room, false));
  text->capacity = room;
  text->stream = stream;
  text->last = text;
  text->append(stream, bytes, size);
  held_bytes.add(room + sizeof(HeldText), relaxed);
  return text;
}

Job* earliest_waiting_child(Position position) {
  Job* earliest = nullptr;
  for (; position.job != nullptr; position = position_of(*position.job))
    if (position.job->is_spawn && position.chunk == after_spawn && position.job->is_on_offer()) earliest = position.job;
  return earliest;
}

}  // namespace

void print_in_order(Stream stream, const char* bytes, size_t size) {
  Strand& self = current_strand();
  if (self.open_text != nullptr && self.open_text->append(stream, bytes, size)) return;
  if (!knows_turn(self) && held_bytes.load(relaxed) + size > most_held_bytes) await_turn();
  if (self.has_turn) return write_through(stream, bytes, size);
  self.open_text = make_text(self.open_text, stream, bytes, size);
  self.has_turn = pass_outwards(self.position(), self.open_text);
}

void release_text(Job& job) { pass_outwards({&job, job.chunk_count + 1}, nullptr); }

bool has_turn(Position position) { return position.job == nullptr || pass_outwards(position, nullptr); }

// It polls, so that finishing a chunk never has to wake anyone: waiting here is rare, and seldom short.
void await_turn() {
  Strand& self = current_strand();
  for (Spin spin; !knows_turn(self);) {
    // A thread whose stack has overflowed leaves the children before it to the others.
    Job* child = current_thread().has_used_reserve ? nullptr : earliest_waiting_child(self.position());
    if (child != nullptr)
      help_with(self, *child);
    else
      spin.nap();
  }
}

}  // namespace c0n::runtime
