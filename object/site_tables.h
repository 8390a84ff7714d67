// Builds abi::Tables, from which the runtime words a failure and walks the stack.
#pragma once

#include <span>

#include "object/assemble.h"

namespace c0n::object {

// `starts` holds each function's offset in the code. The size of `out` must be a multiple of 4.
void append_site_tables(Bytes& out, const Program& program, std::span<const uint32_t> starts, const Sources& sources,
                        const AssemblyOptions& options);

}  // namespace c0n::object
