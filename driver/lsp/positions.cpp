#include "driver/lsp/positions.h"

#include <cctype>
#include <charconv>
#include <filesystem>

namespace c0n::lsp {
namespace {

constexpr std::string_view file_scheme = "file://";

// Each character of UTF-8 is counted at its first byte.
uint32_t units_of(unsigned char byte) { return (byte & 0xC0) == 0x80 ? 0 : byte >= 0xF0 ? 2 : 1; }

}  // namespace

uint32_t offset_of(std::string_view text, Position position) {
  uint32_t offset = 0;
  for (uint32_t line = 0; line < position.line && offset < text.size(); ++offset) line += text[offset] == '\n';
  for (uint32_t units = 0; offset < text.size() && text[offset] != '\n' && text[offset] != '\r'; ++offset) {
    units += units_of(text[offset]);
    if (units > position.character) break;
  }
  return offset;
}

Position position_of(const Sources& sources, Location location) {
  const c0n::Position found = sources.position(location);
  const char* line = sources.line(found.file, found.line).data();
  Position position{found.line - 1, 0};
  for (const char byte : std::string_view(line, sources.text(Span{location, location}).data()))
    position.character += units_of(byte);
  return position;
}

std::string path_of(std::string_view uri) {
  if (!uri.starts_with(file_scheme)) return std::string(uri);
  std::string path;
  for (size_t at = uri.find('/', file_scheme.size()); at < uri.size(); ++at) {
    uint8_t byte = uri[at];
    if (byte == '%' && at + 2 < uri.size())
      at = std::from_chars(&uri[at + 1], &uri[at + 2] + 1, byte, 16).ptr - 1 - &uri[0];
    path += char(byte);
  }
  return std::filesystem::path(path).lexically_normal();
}

std::string uri_of(std::string_view path) {
  constexpr std::string_view digits = "0123456789ABCDEF", unreserved = "/-._~";
  std::string uri(file_scheme);
  for (const unsigned char byte : std::filesystem::path(path).lexically_normal().string()) {
    if (std::isalnum(byte) || unreserved.contains(char(byte)))
      uri += char(byte);
    else
      uri += {'%', digits[byte >> 4], digits[byte & 15]};
  }
  return uri;
}

}  // namespace c0n::lsp
