// Any bytes in a .o0 file give either one error, or a source that survives being packed again.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "driver/source_archive.h"

namespace c0n::driver {
namespace {

std::optional<std::string> unpack_bytes(std::string_view bytes) {
  static const int file = memfd_create("archive", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  Diagnostics diagnostics;
  std::optional<std::string> text = unpack_source("/proc/self/fd/" + std::to_string(file), diagnostics);
  if (diagnostics.error_count() != (text ? 0 : 1)) std::abort();
  return text;
}

}  // namespace
}  // namespace c0n::driver

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace c0n::driver;
  const std::optional<std::string> text = unpack_bytes({data, size});
  if (text && (interface_of(*text).size() > text->size() + 1 || unpack_bytes(pack_source("a.c0", *text)) != text))
    std::abort();
  return 0;
}
