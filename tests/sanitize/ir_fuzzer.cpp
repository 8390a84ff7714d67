// Any bytes give either an error within the text, or a module whose printed form parses again.
#include <cstdlib>

#include "ir/text/parser.h"
#include "ir/text/printer.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace c0n::ir;
  const std::string text(data, size);
  Module module;
  if (const std::optional<ParseError> error = parse(text, module)) {
    if (error->offset > size) std::abort();
    return 0;
  }
  Module again;
  if (parse(print(module), again)) std::abort();
  return 0;
}
