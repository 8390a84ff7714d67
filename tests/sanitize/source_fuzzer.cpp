// Any bytes, read as C0 and as c0n, give either errors that can be shown or valid SSA. An editor can ask
// about any place in them.
#include <cstdlib>

#include "driver/embedded.h"
#include "frontend/query.h"
#include "ir/verifier.h"

namespace c0n {
namespace {

void compile_as(const char* path, std::string_view text, bool strictly) {
  static const std::vector<frontend::Library> libraries = driver::embedded_libraries();
  frontend::Options options;
  options.inputs.push_back({path, std::string(text)});
  options.embedded_libraries = libraries;
  options.warnings = {strictly, strictly, strictly, strictly};
  options.check_contracts = options.dump_ast = strictly;
  Sources sources;
  if (strictly) frontend::query(options, uint32_t(text.size() * 2 / 3), sources);
  sources = {};
  Diagnostics diagnostics;
  ir::Module module;
  const bool succeeded = frontend::compile(options, sources, diagnostics, module).succeeded;
  if (diagnostics.render(sources, false).empty() && !succeeded) std::abort();
  if (!succeeded) return;
  for (const ir::FunctionId id : module.functions())
    if (module[id].has_body() && ir::verify(module, module[id])) std::abort();
}

}  // namespace
}  // namespace c0n

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string_view text(data, size);
  // A mutated `#use "file"` would read whatever lies on this machine.
  for (size_t at = text.find("#use"); at != text.npos; at = text.find("#use", at + 1))
    if (text.substr(at, 6) != "#use <") return -1;
  c0n::compile_as("a.c0", text, false);
  c0n::compile_as("a.c0n", text, true);
  return 0;
}
