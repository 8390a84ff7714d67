// Calls of the runtime functions in runtime/proof/abi.h, each declared by its first call.
#pragma once

#include <map>

#include "ir/builder.h"
#include "ir/module.h"

namespace c0n::ir::proof {

class RuntimeCalls {
public:
  explicit RuntimeCalls(Module& module) : module_(module) {}

  // They keep their order, but touch none of the program's memory.
  Value operator()(Builder& build, const char* name, Type result, std::initializer_list<Value> arguments) {
    auto [entry, is_new] = declared_.try_emplace(name);
    if (is_new) {
      entry->second = module_.add_function({.name = name,
                                            .result = result,
                                            .parameters = {},
                                            .linkage = Linkage::external,
                                            .effects = {.uses_system = true}});
      for (Value argument : arguments) module_[entry->second].parameters.push_back(build.type_of(argument));
    }
    return build.call(entry->second, result, {arguments.begin(), arguments.size()});
  }

private:
  Module& module_;
  std::map<std::string_view, FunctionId> declared_;
};

}  // namespace c0n::ir::proof
