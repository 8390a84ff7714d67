#include "driver/lsp/transport.h"

#include <strings.h>

#include <cstdio>
#include <cstdlib>

#include "driver/output.h"
#include "support/diagnostics.h"

namespace c0n::lsp {
namespace {

constexpr std::string_view length_header = "Content-Length:";
// Room for the largest source, with its escapes.
constexpr size_t max_message_bytes = 2 * max_source_bytes;

}  // namespace

std::optional<std::string> receive() {
  size_t length = 0;
  for (char line[1024];;) {
    if (!std::fgets(line, sizeof line, stdin)) return std::nullopt;
    if (line[0] == '\r' || line[0] == '\n') break;
    if (strncasecmp(line, length_header.data(), length_header.size()) == 0)
      length = std::strtoull(line + length_header.size(), nullptr, 10);
  }
  if (length == 0 || length > max_message_bytes) {
    driver::print_error(fill("c0n: error: a message to the language server needs a Content-Length of at most {} MiB\n",
                             {std::to_string(max_message_bytes >> 20)}));
    return std::nullopt;
  }
  std::string message(length, '\0');
  if (std::fread(message.data(), 1, length, stdin) != length) return std::nullopt;
  return message;
}

// If the editor has gone, the end of the input will soon say so.
void send(const std::string& message) {
  driver::print(fill("{} {}\r\n\r\n", {length_header, std::to_string(message.size())}) + message);
}

}  // namespace c0n::lsp
