// The protocol's framing on standard input and output: a Content-Length header, an empty line, and that many bytes.
#pragma once

#include <optional>
#include <string>

namespace c0n::lsp {

// Nothing once the input ends, or after saying what is wrong with it.
std::optional<std::string> receive();
void send(const std::string& message);

}  // namespace c0n::lsp
