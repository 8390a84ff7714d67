#include "driver/embedded.h"

namespace c0n::driver {

struct EmbeddedFile {
  const char* path;
  size_t path_size;
  const char* contents;
  size_t size;
};

extern "C" const EmbeddedFile c0n_embedded_files[], c0n_embedded_files_end[];

namespace {

std::span<const EmbeddedFile> files() { return {c0n_embedded_files, c0n_embedded_files_end}; }

std::string_view runtime_file(Target target, std::string_view name) {
  std::string path = fill("build/runtime/{}/{}", {name_of(target), name});
  for (const EmbeddedFile& file : files())
    if (path == std::string_view(file.path, file.path_size)) return {file.contents, file.size};
  return {};
}

}  // namespace

std::vector<frontend::Library> embedded_libraries() {
  constexpr std::string_view folder = "runtime/lib/", extension = ".c0n";
  std::vector<frontend::Library> libraries;
  libraries.reserve(files().size());
  for (const EmbeddedFile& file : files()) {
    std::string_view path(file.path, file.path_size);
    if (!path.starts_with(folder)) continue;
    path.remove_prefix(folder.size());
    path.remove_suffix(extension.size());
    libraries.push_back({path, {file.contents, file.size}});
  }
  return libraries;
}

std::optional<EmbeddedRuntime> embedded_runtime(Target target) {
  EmbeddedRuntime runtime{runtime_file(target, "core.image"), runtime_file(target, "full.image"),
                          runtime_file(target, "runtime.o")};
  if (runtime.core_image.empty()) return std::nullopt;
  return runtime;
}

}  // namespace c0n::driver
