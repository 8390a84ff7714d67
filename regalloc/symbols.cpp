#include "regalloc/symbols.h"

#include "runtime/abi.h"

namespace c0n::regalloc {

Symbols::Symbols(const ir::Module& module, object::Program& program, const Crew& crew, RegisterSet c_clobbers)
    : crew_(crew),
      c_clobbers_(c_clobbers),
      first_string_(2 * module.function_count()),
      callees_(module.function_count()) {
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
  for (uint32_t job = 0; job < module.emission_order.size(); ++job) callees_[module.emission_order[job]].job = job;
}

RegisterSet Symbols::clobbers(ir::FunctionId caller, ir::FunctionId callee) const {
  if (callees_[callee].job >= callees_[caller].job) return c_clobbers_;
  crew_.wait_for(callees_[callee].job);
  return callees_[callee].clobbers;
}

}  // namespace c0n::regalloc
