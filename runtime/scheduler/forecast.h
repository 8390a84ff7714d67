// Some loops are over before another processor could even fetch their data. Nothing in the source says which, so each
// thread remembers how the last runs of a loop went. A loop that is often short on several threads is tried on one, and
// stays there for as long as it is quick. Each disappointment makes the next trial wait longer.
#pragma once

#include <stdint.h>

#include "runtime/arithmetic.h"

namespace c0n::runtime {

class Forecast {
public:
  // About what it takes to hand work to another thread and to get the results back.
  static constexpr uint64_t break_even_nanoseconds = 3000;

  explicit Forecast(const void* code = nullptr) : code_(code) {}
  bool is_about(const void* code) const { return code_ == code; }

  bool favours_running_alone(uint32_t iterations) const { return iterations <= quick_iterations_; }

  void note_run_together(uint32_t iterations, uint64_t nanoseconds) {
    short_runs_ = nanoseconds < 3 * break_even_nanoseconds ? short_runs_ + 1 : 0;
    if (short_runs_ < least_wait + distrust_) return;
    short_runs_ = 0;
    trial_runs_ = runs_to_warm_cache;
    quick_iterations_ = larger(iterations, quick_iterations_);
  }

  void note_run_alone(uint32_t iterations, uint64_t nanoseconds) {
    if (nanoseconds < break_even_nanoseconds) {
      trial_runs_ = 0;
      distrust_ -= distrust_ != 0;
      if (2 * nanoseconds < break_even_nanoseconds) quick_iterations_ = larger(2 * iterations, quick_iterations_);
    } else if (trial_runs_ != 0 && nanoseconds < 3 * break_even_nanoseconds) {
      --trial_runs_;
    } else {
      trial_runs_ = 0;
      quick_iterations_ = iterations * break_even_nanoseconds / nanoseconds / 2;
      distrust_ = smaller(4 * distrust_ + 16, most_distrust);
    }
  }

private:
  static constexpr uint32_t least_wait = 4;
  static constexpr uint32_t most_distrust = 4096;
  static constexpr uint32_t runs_to_warm_cache = 3;

  const void* code_;
  uint32_t quick_iterations_ = 0;  // up to this many are expected to be quicker alone
  uint32_t short_runs_ = 0;
  uint32_t trial_runs_ = 0;
  uint32_t distrust_ = 0;
};

class Forecasts {
public:
  // Loops that share a row take it from each other, and so always run together.
  Forecast& of(const void* code) {
    Forecast& row = rows_[reinterpret_cast<uintptr_t>(code) * 0x9E3779B97F4A7C15 >> (64 - row_bits)];
    if (!row.is_about(code)) row = Forecast(code);
    return row;
  }

private:
  static constexpr int row_bits = 8;
  Forecast rows_[1 << row_bits];
};

}  // namespace c0n::runtime
