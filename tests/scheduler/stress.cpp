// Drives the scheduler as compiled code would, for ThreadSanitizer. All data is plain, so a hand-over that lacks an
// ordering shows as a race. Each "print" is a number, and they must come out counting up.
#include "runtime/failure/message.h"
#include "runtime/heap/heap.h"
#include "runtime/output.h"
#include "runtime/scheduler/entry_points.h"
#include "runtime/scheduler/order.h"

namespace c0n::runtime {
namespace {

using abi::Split;
using abi::Totals;

void require(bool condition, const char* what) {
  if (condition) return;
  Message() << "wrong: " << what << "\n";
  _exit(1);
}

struct Closure {
  Totals* (*call)(const Closure&, Totals*, int32_t, int32_t);
};

template <class Body>
struct ClosureOf : Closure {
  Body body;
};

template <class Body>
Closure* close(Body body) {
  auto call = [](const Closure& self, Totals* totals, int32_t low, int32_t high) -> Totals* {
    return static_cast<const ClosureOf<Body>&>(self).body(totals, low, high);
  };
  ClosureOf<Body> closure{{call}, body};
  return static_cast<Closure*>(memcpy(allocate(sizeof closure, true), &closure, sizeof closure));
}

const Enter enter{[](void* pointer, Totals* totals, int32_t low, int32_t high) {
  const auto& closure = *static_cast<Closure*>(pointer);
  return closure.call(closure, totals, low, high);
}};

struct Sum : Totals {
  int64_t value;
};

template <class Body>
Closure* close_summing(Body body) {
  return close([=](Totals* given, int32_t low, int32_t high) {
    Sum* sum = given != nullptr ? static_cast<Sum*>(given) : allocate<Sum>();
    for (int32_t k = low; k < high; ++k) sum->value += body(k);
    return sum;
  });
}

int64_t total_of(const Sum& first) {
  int64_t total = 0;
  for (const Totals* part = &first; part != nullptr; part = part->next) total += static_cast<const Sum*>(part)->value;
  return total;
}

// A pool that has a new thread for each task.
const PlainFunction<void(void*, Job*)> invite{[](void*, Job* job) {
  auto help = [](void* pointer) -> void* {
    c0n_help_with(static_cast<Job*>(pointer));
    return nullptr;
  };
  ThreadHandle handle;
  pthread_create(&handle, nullptr, help, job);
}};
const Helpers pool{nullptr, &invite, 3};

constexpr int32_t cell_count = 3000;
int32_t cells[cell_count];
int32_t next_print;

uint32_t mix(uint32_t x) {
  x = (x ^ x >> 16) * 0x85EBCA6BU;
  return (x ^ x >> 13) * 0xC2B2AE35U >> 8;
}

int64_t visit_cell(int32_t cell, uint32_t seed) {
  ++cells[cell];
  if (mix(seed) % 1500 == 0) usleep(400);  // long enough for the others to fall asleep
  if (mix(seed) % 1500 == 1) {
    await_turn();  // as a failure would
    require(next_print == cell, "the turn came too early");
  }
  print_in_order(mix(seed) % 50 == 0 ? Stream::error : Stream::output, reinterpret_cast<char*>(&cell), sizeof cell);
  return cell;
}

// Visits the cells in low..high through a random nest of constructs, and adds up their numbers.
int64_t visit(int32_t low, int32_t high, uint32_t seed) {
  if (high - low == 1) return visit_cell(low, seed);
  uint32_t choice = mix(seed);
  auto parts = static_cast<int32_t>(smaller(choice % 7 == 0 ? 200 : 2 + choice % 5, high - low));
  auto part = [=](int32_t k) {
    return visit(low + (high - low) * k / parts, low + (high - low) * (k + 1) / parts, mix(seed + k + 1));
  };
  if (choice % 16 < 8) {
    Sum sum{};
    Split split = choice % 16 == 0 ? Split::never : choice % 16 < 3 ? Split::in_fixed_groups : Split::freely;
    bool uses_pool = choice % 64 == 7 && high - low < 40;
    c0n_parallel_for(&enter, close_summing(part), 0, parts, &sum, split, uses_pool ? &pool : nullptr);
    return total_of(sum);
  }
  auto* results = static_cast<int64_t*>(allocate(parts * sizeof(int64_t), false));
  uint64_t mark = 0;
  for (int32_t k = 0; k + 1 < parts; ++k) {
    auto child = [=](Totals*, int32_t, int32_t) -> Totals* {
      results[k] = part(k);
      return nullptr;
    };
    mark = c0n_spawn(&enter, close(child), mark);
  }
  int64_t total = part(parts - 1);
  c0n_sync(mark);
  for (int32_t k = 0; k + 1 < parts; ++k) total += results[k];
  return total;
}

// Each member passes a number round the team, a step at each barrier.
void run_region(int32_t size) {
  constexpr int32_t steps = 20;
  auto member = [=](int32_t number) {
    require(c0n_thread_index() == number && c0n_thread_count() == size, "a member's number");
    int32_t held = number;
    for (int32_t step = 0; step < steps; ++step) {
      cells[number] = held;
      if (step == number) usleep(300);
      c0n_barrier();
      held = cells[(number + 1) % size];
      c0n_barrier();
    }
    require(held == (number + steps) % size, "the number passed round");
    cells[number] = 0;
    return held;
  };
  Sum sum{};
  c0n_region(&enter, close_summing(member), c0n_team_size(size), &sum);
  require(total_of(sum) == size * (size - 1) / 2, "a region's total");
}

void run_round(uint32_t seed) {
  next_print = 0;
  require(visit(0, cell_count, seed) == cell_count * (cell_count - 1) / 2, "the total");
  require(next_print == cell_count, "some text was not written");
  for (int32_t& cell : cells) require(--cell == 0, "a cell was not visited once");
}

}  // namespace

void write_through(Stream, const char* bytes, size_t size) {
  for (size_t at = 0; at < size; at += sizeof(int32_t))
    require(memcmp(bytes + at, &next_print, sizeof(int32_t)) == 0 && ++next_print != 0, "the order of the text");
}

}  // namespace c0n::runtime

int main() {
  using namespace c0n::runtime;
  main_thread = &current_thread();
  constexpr int32_t crews[] = {2, 3, 8, 1, 24, 2};
  uint32_t seed = 0;
  for (int32_t threads : crews) {
    c0n_set_workers(threads);
    for (int round = 0; round < 4; ++round) run_round(++seed);
    run_region(threads + 1);
  }
  _exit(0);
}
