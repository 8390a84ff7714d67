// What a pass is given: one function, with analyses that refresh themselves, and what is known of the whole program.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/analysis/call_graph.h"
#include "ir/analysis/control_flow.h"
#include "ir/opt/known_arguments.h"
#include "ir/parallel/scheduler.h"
#include "ir/pipeline.h"

namespace c0n::ir {

// The jobs that `simplify` does in one walk, and those that several passes share. Each can be switched off like a pass.
struct EnabledParts {
  bool value_numbering = true;
  bool memory = true;
  bool ranges = true;
  bool thread_jumps = true;
  bool direct_calls = true;
  bool inlining = true;
  bool vectors = true;
};

struct FunctionSummary {
  uint32_t size = 0;      // in instructions that cost something
  bool prepared = false;  // it has been through the passes that come before inlining it
  bool hot = false;       // it is called in a loop or a recursion
  bool has_loop = false;
  bool calls_itself = false;
  uint64_t escaping_parameters = ~uint64_t(0);  // the last bit stands for the closure's record
};

// The functions of the runtime that lowering calls.
struct RuntimeFunctions {
  FunctionId allocate = FunctionId::none;
  FunctionId allocate_array = FunctionId::none;
};

struct Program {
  Module& module;
  const Target target;
  EnabledParts parts;
  const CallGraph* calls = nullptr;
  Table<FunctionId, FunctionSummary> summaries{};
  Table<FunctionId, KnownArguments> known_arguments{};  // found before inlining, and again after it
  ArrayMakers array_makers{};
  RuntimeFunctions runtime{};
  Scheduler scheduler{};
  bool has_threads = true;  // or may have, since it calls C
};

class Context {
public:
  Context(Program& program, FunctionId id, std::vector<Remark>* remarks)
      : program(program), module(program.module), id(id), function(program.module[id]), remarks_(remarks) {}

  // As of now. It stays readable, though stale, while the pass changes edges.
  const ControlFlow& flow() {
    flow_.update(function);
    return flow_;
  }

  const BlockOrder& order() {
    flow_.update_order(function);
    return flow_.order();
  }

  // Whether the loop is likely to be entered many times, and so worth growing.
  bool is_hot(const Loop& loop) const { return loop.depth > 1 || program.summaries[id].hot; }

  // As of the latest flow().
  bool is_hot(Block block) const { return flow_.loop_depth(block) > 0 || program.summaries[id].hot; }

  bool explains() const { return remarks_ != nullptr; }
  // Tells the user, under --explain, what became of the source behind an instruction.
  void remark(Value about, std::string_view text, std::string_view subject = {});

  Program& program;
  const Module& module;
  const FunctionId id;
  Function& function;
  std::optional<uint32_t> formed_version;  // of the edges, as form_loops last left them

private:
  ControlFlow flow_;
  std::vector<Remark>* remarks_;
};

}  // namespace c0n::ir
