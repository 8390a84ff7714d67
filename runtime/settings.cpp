#include "runtime/settings.h"

#include "runtime/failure/message.h"

namespace c0n::runtime {

Settings settings;

size_t number_from_environment(const char* name, size_t otherwise) {
  const char* text = getenv(name);
  if (text == nullptr) return otherwise;
  size_t number = 0;
  const char* next = text;
  for (; *next >= '0' && *next <= '9' && next - text < 18; ++next) number = number * 10 + (*next - '0');
  if (next != text && *next == '\0') return number;
  Message() << "c0n: ignoring " << name << "=" << text << ", which is not a whole number\n";
  return otherwise;
}

void read_settings() {
  settings.array_limit = number_from_environment("C0_MAX_ARRAYSIZE", size_t{1} << 30);
  settings.trace_limit = number_from_environment("C0_BACKTRACE_LIMIT", 20);
  settings.is_fancy = number_from_environment("C0_ENABLE_FANCY_OUTPUT", 1) != 0;
  settings.stress_interval = number_from_environment("C0N_GC_STRESS", 0);
}

}  // namespace c0n::runtime
