#include "driver/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "support/diagnostics.h"

namespace c0n::driver {
namespace {

void block_signals(std::initializer_list<int> numbers, sigset_t* before) {
  sigset_t signals;
  sigemptyset(&signals);
  for (int number : numbers) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, before);
}

// The functions here give 0 or an errno value.
int write_all(int file, std::span<const std::string_view> pieces) {
  std::vector<iovec> rows;
  rows.reserve(pieces.size());
  for (std::string_view piece : pieces)
    if (!piece.empty()) rows.push_back({const_cast<char*>(piece.data()), piece.size()});
  for (size_t next = 0; next < rows.size();) {
    ssize_t result = writev(file, &rows[next], static_cast<int>(std::min<size_t>(rows.size() - next, IOV_MAX)));
    if (result < 0 && errno != EINTR) return errno;
    size_t written = std::max<ssize_t>(result, 0);
    for (; next < rows.size() && written >= rows[next].iov_len; ++next) written -= rows[next].iov_len;
    if (written > 0) rows[next] = {static_cast<char*>(rows[next].iov_base) + written, rows[next].iov_len - written};
  }
  return 0;
}

int write_and_close(int file, std::span<const std::string_view> pieces) {
  if (file < 0) return errno;
  int error = write_all(file, pieces);
  return close(file) != 0 && error == 0 ? errno : error;
}

// Renaming over a file makes ext4 write the new one to the disk at once, which takes longer than a small compile.
// Exchanging the two does not, where the file system can do it.
int move_into_place(const std::string& from, const std::string& to, bool replaces) {
  if (replaces && renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_EXCHANGE) == 0) {
    unlink(from.c_str());
    return 0;
  }
  return rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

int write_through_temporary(const std::string& path, std::span<const std::string_view> pieces, mode_t mode,
                            bool replaces) {
  InterruptsDeferred deferred;
  std::string temporary;
  int file = -1;
  for (int number = getpid(); file < 0; ++number) {
    temporary = path.substr(0, path.rfind('/') + 1) + ".c0n-" + std::to_string(number);
    file = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0 && errno != EEXIST) return errno;
  }
  int error = write_and_close(file, pieces);
  if (error == 0) error = move_into_place(temporary, path, replaces);
  if (error != 0) unlink(temporary.c_str());
  return error;
}

int write_to_path(std::string path, std::span<const std::string_view> pieces, mode_t mode) {
  struct stat status{};
  bool exists = lstat(path.c_str(), &status) == 0;
  if (exists && S_ISLNK(status.st_mode)) {
    char target[PATH_MAX];
    exists = stat(path.c_str(), &status) == 0;
    if (exists && S_ISREG(status.st_mode) && realpath(path.c_str(), target)) path = target;
  }
  if (exists && !S_ISREG(status.st_mode)) return write_and_close(open(path.c_str(), O_WRONLY | O_CLOEXEC), pieces);
  return write_through_temporary(path, pieces, mode, exists);
}

}  // namespace

std::string write_file(const std::string& path, std::span<const std::string_view> pieces, bool executable) {
  int error = write_to_path(path, pieces, executable ? 0777 : 0666);
  return error == 0 ? "" : fill("cannot write '{}': {}", {path, std::strerror(error)});
}

std::string print(std::string_view text) {
  int error = write_all(STDOUT_FILENO, {&text, 1});
  return error == 0 ? "" : fill("cannot write to standard output: {}", {std::strerror(error)});
}

void print_error(std::string_view text) { write_all(STDERR_FILENO, {&text, 1}); }

InterruptsDeferred::InterruptsDeferred() { block_signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT}, &before_); }

TemporaryFolder::TemporaryFolder() {
  const char* base = std::getenv("TMPDIR");
  path_ = std::string(base && *base ? base : "/tmp") + "/c0n-XXXXXX";
  if (!mkdtemp(path_.data())) problem = fill("cannot make the folder '{}': {}", {path_, std::strerror(errno)});
}

TemporaryFolder::~TemporaryFolder() {
  if (!problem.empty()) return;
  for (const std::string& path : files_) unlink(path.c_str());
  rmdir(path_.c_str());
}

std::string TemporaryFolder::file(std::string_view name) { return files_.emplace_back((path_ + '/').append(name)); }

void report_write_signals_as_errors() { block_signals({SIGPIPE, SIGXFSZ}, nullptr); }

}  // namespace c0n::driver
