#include "ir/parallel/scheduler.h"

#include "runtime/scheduler/abi.h"

namespace c0n::ir {
namespace {

// No function has the signature that `enter` calls, so the call is never turned into tests and copies of the work.
enum Signature : uint32_t { of_enter = UINT32_MAX - 2, of_work, called_by_enter };

FunctionId define_enter(Module& module) {
  using enum Type;
  FunctionId id = module.add_function(
      {.name = "parallel.enter", .result = ptr, .parameters = {ptr, ptr, i32, i32}, .signature = of_enter});
  Builder build(module[id]);
  Value work = build.parameter(0);
  Value arguments[] = {build.parameter(1), build.parameter(2), build.parameter(3)};
  build.ret(build.call_value(called_by_enter, ptr, work, arguments));
  return id;
}

}  // namespace

Scheduler declare_scheduler(Module& module) {
  using enum Type;
  auto declare = [&](const char* name, Type result, SmallVector<Type, 6> parameters) {
    return module.add_function(
        {.name = name, .result = result, .parameters = std::move(parameters), .linkage = Linkage::external});
  };
  return {.enter = define_enter(module),
          .parallel_for = declare(abi::symbol::parallel_for, none, {ptr, ptr, i32, i32, ptr, i32, ptr}),
          .region = declare(abi::symbol::region, none, {ptr, ptr, i32, ptr}),
          .team_size = declare(abi::symbol::team_size, i32, {i32}),
          .workers = declare(abi::symbol::workers, i32, {}),
          .spawn = declare(abi::symbol::spawn, i64, {ptr, ptr, i64}),
          .sync = declare(abi::symbol::sync, none, {i64}),
          .mark = module.add_memory_class()};
}

FunctionId declare_work(Module& module, const Declaration& owner, Location location) {
  return module.add_function({.name = owner.name,
                              .location = location,
                              .result = Type::ptr,
                              .parameters = {Type::ptr, Type::i32, Type::i32},
                              .in_library = owner.in_library,
                              .signature = of_work});
}

std::vector<Value> find_all(const Function& function, Op op) {
  std::vector<Value> found;
  for (Value value : IdRange<Value>(function.value_count()))
    if (function[value].op == op && function[value].block != Block::none) found.push_back(value);
  return found;
}

}  // namespace c0n::ir
