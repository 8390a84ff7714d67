// What compiled code calls: the symbols of scheduler/abi.h, and those behind <parallel> and <thread>.
#pragma once

#include "runtime/scheduler/job.h"

namespace c0n::runtime {
extern "C" {

void c0n_parallel_for(const Enter* enter, void* closure, int32_t low, int32_t high, abi::Totals* totals,
                      abi::Split split, const Helpers* helpers);
void c0n_help_with(Job* job);

uint64_t c0n_spawn(const Enter* enter, void* closure, uint64_t mark);
void c0n_sync(uint64_t mark);

int32_t c0n_team_size(int32_t wanted);
void c0n_region(const Enter* enter, void* closure, uint32_t size, abi::Totals* totals);
int32_t c0n_thread_index();
int32_t c0n_thread_count();
void c0n_barrier();

int32_t c0n_workers();
const void* c0n_worker_count();  // where that number is kept
void c0n_set_workers(int32_t count);
}
}  // namespace c0n::runtime
