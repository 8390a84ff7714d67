// The border with C, and the other small functions that have no source.
//
// C cannot pass a closure's record, so it gets a thunk that calls one function directly. When the function is not known
// at the call, a selector compares the record with each static record of its type. Selectors are filled in last, once
// all such records are known.
#pragma once

#include <span>
#include <vector>

#include "frontend/lower/symbols.h"
#include "ir/builder.h"

namespace c0n::frontend {

class Foreign {
public:
  Foreign(Program& program, Symbols& symbols)
      : program_(program), types_(program.types), symbols_(symbols), module_(symbols.module()) {}

  // `types` are those of the arguments, which may be more than the parameters.
  ir::Value call(ir::Builder& build, FunctionId callee, std::span<const ir::Value> arguments,
                 std::span<const Type> types);
  ir::Value call_runtime(ir::Builder& build, RuntimeFunction which, ir::Value argument);
  // Makes a fn(void*) -> void* of a fn() -> void.
  ir::Value adapt(ir::Builder& build, ir::Value record);
  void finish();

private:
  struct Selector {
    Type type;
    ir::FunctionId function;
  };

  ir::Value to_c(ir::Builder& build, ir::Value value, Type type);
  ir::Value from_c(ir::Builder& build, ir::Value value, Type type);
  ir::Value function_pointer(ir::Builder& build, ir::Value record, Type type);
  ir::FunctionId thunk(ir::FunctionId target, Type type);
  ir::FunctionId static_adapter(ir::FunctionId target);
  ir::FunctionId closure_adapter();
  ir::FunctionId add_helper(const char* name, Type signature);
  void fill_adapting_selector();
  void fill_selector(const Selector& selector);

  Program& program_;
  Types& types_;
  Symbols& symbols_;
  ir::Module& module_;
  std::vector<Selector> selectors_;
  ir::FunctionId adapting_selector_ = ir::FunctionId::none;
  // No generated function has the id 0, which is main's.
  PairMap<Type, ir::FunctionId, ir::FunctionId> thunks_;
  PairMap<Type, ir::FunctionId, ir::FunctionId> adapters_;
};

}  // namespace c0n::frontend
