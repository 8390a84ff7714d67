// Stops the compiler over a mistake of its own.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace c0n {

[[noreturn, gnu::cold]] inline void internal_fault(std::string_view what) {
  std::fprintf(stderr, "c0n: %.*s\n", int(what.size()), what.data());
  std::abort();
}

}  // namespace c0n
