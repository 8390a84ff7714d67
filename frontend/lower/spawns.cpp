// Lowers `spawn` and `sync`. A variable that receives a spawn's result lives in the spawn frame.
#include <algorithm>

#include "frontend/lower/lowerer.h"
#include "frontend/tree/operators.h"

namespace c0n::frontend {

using ir::Op;
using ir::Value;

std::optional<ir::Place> Lowerer::receiving_slot(VariableId variable) {
  const std::span<const VariableId> receivers = program_[function_.receivers];
  const auto found = std::lower_bound(receivers.begin(), receivers.end(), variable);
  if (found == receivers.end() || *found != variable) return std::nullopt;
  return slot(spawn_frame_, found - receivers.begin());
}

Value Lowerer::read_in_frame(VariableId variable) {
  const std::optional<ir::Place> place = receiving_slot(variable);
  return place ? build_.load(ir_type(program_[variable].type), *place) : definitions_[variable];
}

void Lowerer::write_in_frame(VariableId variable, Value value) {
  const std::optional<ir::Place> place = receiving_slot(variable);
  definitions_[variable] = place ? Value::none : value;
  if (place && value != Value::none) build_.store(*place, value);
}

void Lowerer::open_spawn_frame() {
  note_parallel_function();
  const auto size = uint32_t(ir::total_offset(program_[function_.receivers].size()));
  spawn_frame_ = build_.emit({.op = Op::spawn_frame, .type = ir::Type::ptr, .scale = size});
}

// A call of C, or of a built-in, simply runs at once.
void Lowerer::lower_spawn(const Node& spawn) {
  const Node& statement = node(spawn.first);
  // A debugger is shown the result at the sync, since the child must be no more than a call and a store.
  const bool shows_variables = std::exchange(shows_variables_, false);
  lower_statement(statement);
  shows_variables_ = shows_variables;
  if (shows_variables && statement.kind == NodeKind::declare) show(statement.variable, Value::none);
  const Node* call = statement.kind == NodeKind::declare  ? &node(statement.first)
                     : statement.kind == NodeKind::assign ? &node(statement.second)
                                                          : &statement;
  if (call->kind == NodeKind::convert) call = &node(call->first);
  const bool is_compiled = call->kind == NodeKind::call && program_[call->function].kind != FunctionKind::external;
  if (!is_compiled && call->kind != NodeKind::call_value) return;

  const ir::Function& function = build_.function();
  const ir::Block block = build_.block();
  Value child = function[block].last;
  while (!ir::has(function[child].op, ir::OpInfo::calls)) child = function[child].previous;
  build_.move_before(child);
  build_.emit({.op = Op::spawn, .inputs = ir::Builder::inputs(spawn_frame_)});
  build_.move_to_end(block);
  build_.emit({.op = Op::spawn_end, .inputs = ir::Builder::inputs(spawn_frame_)});
  synced_in_ = Block::none;
}

void Lowerer::sync() {
  if (spawn_frame_ == Value::none || !is_reachable_ || synced_in_ == build_.block()) return;
  build_.emit({.op = Op::sync, .inputs = ir::Builder::inputs(spawn_frame_)});
  synced_in_ = build_.block();
  if (!shows_variables_) return;
  for (const VariableId receiver : program_[function_.receivers])
    if (symbols_.describer().knows(receiver)) show(receiver, read(receiver));
}

}  // namespace c0n::frontend
