#include "driver/source_archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "driver/files.h"

namespace c0n::driver {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

// tar on macOS adds a "._NAME" member beside each file.
bool holds_source(archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  return archive_entry_filetype(entry) == AE_IFREG && !(name && file_name(name).starts_with("._"));
}

// Gives what is wrong, or nothing.
std::string unpack(const std::string& bytes, std::string& text) {
  constexpr int most_members = 16;
  const char* damaged = "it is damaged, or is not a gzipped tar archive";
  Archive in(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(in.get());
  archive_read_support_format_tar(in.get());
  if (archive_read_open_memory(in.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) return damaged;

  archive_entry* entry = nullptr;
  for (int member = 0; member < most_members; ++member) {
    int status = archive_read_next_header(in.get(), &entry);
    if (status == ARCHIVE_EOF) break;
    if (status < ARCHIVE_WARN) return damaged;
    la_int64_t size = archive_entry_size(entry);
    if (size < 0 || size > max_source_bytes)
      return fill("it holds a file of more than {} MiB", {std::to_string(max_source_bytes >> 20)});
    if (!holds_source(entry)) continue;
    text.resize(size);
    return size == 0 || archive_read_data(in.get(), text.data(), text.size()) == size ? "" : damaged;
  }
  return "it holds no source file";
}

la_ssize_t append_block(archive*, void* bytes, const void* block, size_t size) {
  static_cast<std::string*>(bytes)->append(static_cast<const char*>(block), size);
  return static_cast<la_ssize_t>(size);
}

}  // namespace

bool is_source_archive(std::string_view path) { return path.ends_with(".o0") || path.ends_with(".o1"); }

std::optional<std::string> unpack_source(const std::string& path, Diagnostics& diagnostics) {
  std::optional<std::string> bytes = read_input(path, diagnostics);
  if (!bytes) return std::nullopt;
  std::string text;
  std::string problem = unpack(*bytes, text);
  if (problem.empty()) return text;
  diagnostics.error(Span{}, fill("cannot unpack '{}': {}", {path, problem}));
  return std::nullopt;
}

std::string pack_source(std::string_view name, std::string_view text) {
  std::string bytes;
  Archive out(archive_write_new(), archive_write_free);
  archive_write_add_filter_gzip(out.get());
  archive_write_set_filter_option(out.get(), "gzip", "timestamp", nullptr);
  archive_write_set_format_gnutar(out.get());
  archive_write_set_bytes_in_last_block(out.get(), 1);
  archive_write_open(out.get(), &bytes, nullptr, append_block, nullptr);

  archive_entry* entry = archive_entry_new();
  archive_entry_set_pathname(entry, std::string(name).c_str());
  archive_entry_set_mode(entry, AE_IFREG | 0644);
  archive_entry_set_size(entry, static_cast<la_int64_t>(text.size()));
  archive_write_header(out.get(), entry);
  archive_entry_free(entry);
  archive_write_data(out.get(), text.data(), text.size());
  archive_write_close(out.get());
  return bytes;
}

std::string interface_of(std::string_view text) {
  std::string lines;
  bool inside = false;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    inside = inside ? !line.contains("End") : line.contains("Interface");
    if (inside) lines.append(line).push_back('\n');
  }
  return lines;
}

}  // namespace c0n::driver
