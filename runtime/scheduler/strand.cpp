#include "runtime/scheduler/strand.h"

#include "runtime/failure/trace.h"
#include "runtime/heap/heap.h"
#include "runtime/scheduler/jobs.h"
#include "runtime/scheduler/order.h"

namespace c0n::runtime {

Strand& make_strand(Strand::Role role) {
  Strand& strand = *allocate<Strand>();
  strand.role = role;
  strand.appetite = largest_appetite;
  strand.sleeper.prepare();
  return strand;
}

Strand& adopt(Strand& strand) {
  strand.thread = &current_thread();
  Hooks& hooks = strand.thread->hooks;
  hooks.strand = &strand;
  if (strand.thread != main_thread) start_sharing_output();
  hooks.await_turn_to_fail = await_turn;
  return strand;
}

void start_sharing_output() { current_thread().hooks.divert_output = print_in_order; }

void stop_sharing_output(const Strand& self) {
  if (self.thread == main_thread && !self.is_among_jobs() && self.scope.team == nullptr)
    self.thread->hooks.divert_output = nullptr;
}

Work describe_work(const Strand& self, const Enter* enter, void* closure) {
  const Thread& thread = current_thread();
  return {enter, closure, self.scope, {nullptr, compiled_caller(), thread.stack_top, thread.hooks.trace_link}};
}

void link_parts(abi::Totals* totals, abi::Totals* const* parts, uint32_t count) {
  for (uint32_t number = 0; number < count; ++number) totals = totals->next = parts[number];
}

}  // namespace c0n::runtime
