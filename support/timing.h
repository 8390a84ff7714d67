// The stopwatch behind --time-passes. Until timing is switched on, a timer costs one test.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace c0n {

// Marks a scope as one stage of the compile. Its time, less that of the stages inside it, is added to the row of
// that name. An internal error names the innermost stage and its function. Any thread may make one.
class Stage {
public:
  // Both views must last until the compile ends.
  explicit Stage(std::string_view name, std::string_view function = {})
      : name_(name), function_(function), outer_(current_) {
    if (function.empty() && outer_) function_ = outer_->function_;
    current_ = this;
    if (timing_) start();
  }
  ~Stage() {
    if (timing_) stop();
    current_ = outer_;
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  static void start_timing() { timing_ = true; }
  // A row for each name, in order of first use.
  static std::string timing_report();

  static const Stage* current() { return current_; }
  std::string_view name() const { return name_; }
  std::string_view function() const { return function_; }

private:
  void start();
  void stop();

  static inline constinit bool timing_ = false;
  static inline constinit thread_local Stage* current_ = nullptr;

  std::string_view name_;
  std::string_view function_;
  Stage* outer_;
  int64_t started_ = 0;
  int64_t inner_nanoseconds_ = 0;
};

}  // namespace c0n
