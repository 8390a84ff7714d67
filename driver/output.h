// Writing files and standard output, so that a failure is reported and loses nothing.
#pragma once

#include <signal.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace c0n::driver {

// These two give what went wrong, or nothing.

// Writes a new file beside the path and then renames it, so that the path holds the old file or the whole new one,
// even while the old one is running. A device or a pipe is simply written to.
std::string write_file(const std::string& path, std::span<const std::string_view> pieces, bool executable = false);
std::string print(std::string_view text);

void print_error(std::string_view text);

// Holds back interrupts while there are temporary files to remove.
class InterruptsDeferred {
public:
  InterruptsDeferred();
  ~InterruptsDeferred() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

private:
  sigset_t before_;
};

// For the files that pass to and from another program. It goes with all that `file` has named.
class TemporaryFolder {
public:
  TemporaryFolder();
  ~TemporaryFolder();

  std::string file(std::string_view name);

  std::string problem;  // if it could not be made

private:
  InterruptsDeferred deferred_;
  std::string path_;
  std::vector<std::string> files_;
};

// Makes a closed pipe or a file size limit fail the write, instead of ending c0n without a word.
void report_write_signals_as_errors();

}  // namespace c0n::driver
