#include "regalloc/symbols.h"

#include "runtime/abi.h"

namespace c0n::regalloc {

Symbols::Symbols(const ir::Module& module, object::Program& program, RegisterSet c_clobbers)
    : first_string_(2 * module.function_count()), clobbers_(module.function_count(), c_clobbers) {
  using object::SymbolKind;
  constexpr uint32_t fixed_symbols = 5;
  program.symbols.reserve(first_string_ + module.strings.size() + fixed_symbols);
  for (ir::FunctionId id : module.functions()) {
    const ir::Function& function = module[id];
    SymbolKind kind = function.linkage == ir::Linkage::external ? SymbolKind::import : SymbolKind::function;
    program.symbols.add({kind, function.name, function.location});
    program.symbols.add({SymbolKind::record, function.name, function.location, code(id)});
  }
  for (const std::string& text : module.strings) program.symbols.add({SymbolKind::string, text});

  zeros = program.symbols.add({SymbolKind::import, abi::symbol::zeros});
  thread = program.symbols.add({SymbolKind::import, abi::symbol::thread});
  current_thread = program.symbols.add({SymbolKind::import, abi::symbol::current_thread});
  alloc_slow = program.symbols.add({SymbolKind::import, abi::symbol::alloc_slow});
  refill = program.symbols.add({SymbolKind::function, "c0n_refill"});

  if (module.main != ir::FunctionId::none) program.main = code(module.main);
  for (ir::StringId name : module.tag_names) program.tag_names.push_back(module.strings[name]);
  program.functions.reserve(module.emission_order.size() + 1);
}

}  // namespace c0n::regalloc
