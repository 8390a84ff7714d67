// Lowers outlined blocks to the forms of ir/parallel/constructs.h.
#include <algorithm>

#include "frontend/lower/lowerer.h"
#include "frontend/tree/operators.h"

namespace c0n::frontend {

using ir::Op;
using ir::Value;

ir::Place Lowerer::slot(Value record, uint32_t number) {
  const int32_t offset = ir::total_offset(number);
  return {.base = record, .offset = offset, .memory = symbols_.memory_class(Type::void_, false, offset)};
}

// To a variable or an element that needs no check.
void Lowerer::write_back(const Node& place, Value value) {
  if (place.kind == NodeKind::variable) return write(place.variable, value);
  Access target = access(place);
  build_.store(checked_place(target, place.type), value);
}

void Lowerer::note_parallel_function() {
  auto& functions = symbols_.module().parallel_functions;
  const ir::FunctionId id = symbols_.function(id_);
  if (functions.empty() || functions.back() != id) functions.push_back(id);
}

// ---- Outlined blocks, from outside

ir::FunctionId Lowerer::outlined_function(const Node& construct) {
  const ir::FunctionId id = symbols_.function(construct.function);
  symbols_.module()[id].name = build_.function().name;
  return id;
}

Value Lowerer::allocate_record(uint32_t slots) {
  return slots == 0 ? build_.null() : build_.allocate(ir::total_offset(slots), true);
}

void Lowerer::lower_captured(const Node& block) {
  const std::span<const VariableId> carried = program_[program_[block.function].carried];
  const ir::FunctionId body = outlined_function(block);
  const Values captures = values(block.third);
  const Value record = allocate_record(carried.size());
  for (uint32_t number = 0; number < carried.size(); ++number)
    if (const Value value = read(carried[number]); value != Value::none) build_.store(slot(record, number), value);

  // A call with no location is left out of stack traces, where the block stands for this function.
  build_.set_location(Location::none);
  if (captures.empty())
    build_.call(body, ir::Type::none, Values{build_.i32(0), record});
  else
    build_.emit({.op = Op::call_closure, .subject = index_of(body)},
                Values{build_.closure(body, captures), build_.i32(0), record});
  locate(block);
  for (uint32_t number = 0; number < carried.size(); ++number)
    write(carried[number], build_.load(ir_type(program_[carried[number]].type), slot(record, number)));
}

ir::ParallelLoop Lowerer::describe(const Node& construct) {
  using Kind = ir::ParallelLoop::Kind;
  const auto name_of = [&](VariableId variable) { return std::string(program_.names.text(program_[variable].name)); };
  ir::ParallelLoop loop;
  if (construct.kind == NodeKind::region) loop.kind = Kind::region;
  for (const Node& clause : program_.list(construct.second)) {
    if (clause.kind == NodeKind::unchecked) loop.kind = Kind::unchecked;
    if (clause.kind == NodeKind::num_threads) loop.has_size = true;
    if (clause.kind != NodeKind::reduction) continue;
    const bool is_array = types_.is(clause.type, TypeKind::array);
    const Type number = is_array ? types_.element(clause.type) : clause.type;
    loop.reductions.push_back({.op = ir_op(clause.op),
                               .type = ir_type(number),
                               .is_array = is_array,
                               .total = slot(Value::none, loop.reductions.size()).memory,
                               .elements = is_array ? symbols_.memory_class(number, true, 0) : ir::MemoryClass(),
                               .name = name_of(clause.variable)});
  }
  if (construct.kind == NodeKind::region) return loop;

  const Node& plain = node(construct.first);
  loop.counter_name = name_of(node(node(plain.first).third).variable);
  loop.names_element = plain.kind == NodeKind::for_each;
  return loop;
}

// Gives the code that the plain loop would repeat.
ir::CodeRange Lowerer::lower_loop_bounds(const Node& loop, Values& operands) {
  using namespace ir::loop_operand;
  const Node& head = node(loop.first);
  const Node& source = node(head.first);
  ir::CodeRange repeated;
  if (loop.kind == NodeKind::for_range) {
    operands[low] = value(source.first);
    const Value first = next_value();
    operands[high] = value(source.second);
    if (source.has(Node::implicit)) repeated = code_since(first);
  } else {
    operands[high] = build_.length(definitions_[Variable::array(node(head.third).variable)] = value(source));
  }
  if (head.second != NodeId::none && program_.options.check_contracts) operands[may_split] = build_.i32(0);
  return repeated;
}

void Lowerer::open_clause(const Node& clause, Values& operands, uint32_t& total_count) {
  if (clause.kind == NodeKind::num_threads) operands[ir::loop_operand::high] = value(clause.first);
  if (clause.kind == NodeKind::firstprivate) write(clause.variable, value(clause.first));
  if (clause.kind == NodeKind::reduction)
    build_.store(slot(operands[ir::loop_operand::totals], total_count++), value(clause.first));
  if (clause.kind != NodeKind::shared) return;
  const Layout layout = types_.layout(clause.type);
  definitions_[Variable::array(clause.variable)] =
      build_.allocate_array(build_.i32(1), layout.size, layout.has_pointers);
  definitions_[Variable::index(clause.variable)] = build_.i32(0);
  build_.store(shared_place(clause), value(clause.first));
}

ir::Place Lowerer::shared_place(const Node& clause) {
  Access cell{.place = {.base = definitions_[Variable::array(clause.variable)],
                        .index = build_.i32(0),
                        .scale = types_.layout(clause.type).size},
              .root = clause.type};
  return checked_place(cell, clause.type);
}

void Lowerer::close_clause(const Node& clause, Value totals, uint32_t& total_count) {
  if (clause.kind == NodeKind::shared)
    write_back(node(clause.first), build_.load(ir_type(clause.type), shared_place(clause)));
  if (clause.kind != NodeKind::reduction) return;
  const Value total = definitions_[clause.variable] = build_.load(ir_type(clause.type), slot(totals, total_count++));
  if (is_number(clause.type)) write_back(node(clause.first), total);
}

void Lowerer::lower_parallel(const Node& construct) {
  using namespace ir::loop_operand;
  const Node& loop = node(construct.first);
  const bool is_loop = construct.kind == NodeKind::parallel_for;
  const Node& pool = node(construct.second);
  const Value chosen_pool = pool.kind == NodeKind::pool ? value(pool.first) : Value::none;
  Values operands{Value::none, build_.i32(0), build_.i32(0), Value::none, build_.null(), build_.i32(1)};
  const ir::CodeRange repeated_bound = is_loop ? lower_loop_bounds(loop, operands) : ir::CodeRange();
  locate(construct);
  operands[totals] = allocate_record(program_[program_[construct.function].carried].size());
  uint32_t total_count = 0;
  for (const Node& clause : program_.list(construct.second)) open_clause(clause, operands, total_count);

  const Values captures = values(construct.third);
  locate(construct);
  if (chosen_pool != Value::none) operands[helpers] = call(pool.function, {&chosen_pool, 1});
  operands[body] = build_.closure(outlined_function(construct), captures);
  auto& loops = symbols_.module().parallel_loops;
  loops.push_back(describe(construct));
  loops.back().repeated_bound = repeated_bound;
  build_.emit({.op = Op::parallel_for, .subject = uint32_t(loops.size() - 1)}, operands);
  note_parallel_function();

  total_count = 0;
  for (const Node& clause : program_.list(construct.second)) close_clause(clause, operands[totals], total_count);
  if (is_loop && node(loop.first).second != NodeId::none)
    lower_invariants(loop, build_.binary(Op::max, operands[low], operands[high]));
}

// ---- Outlined blocks, from inside

void Lowerer::lower_invariants(const Node& loop, Value count) {
  const VariableId variable = node(node(loop.first).third).variable;
  definitions_[loop.kind == NodeKind::for_each ? Variable::index(variable) : variable] = count;
  for (const Node& invariant : program_.list(node(loop.first).second)) lower_contract(invariant);
}

void Lowerer::lower_outlined(Value count, Value record) {
  const Node& construct = *function_.construct;
  const std::span<const VariableId> carried = program_[function_.carried];
  for (const Node& clause : program_.list(construct.second))
    if (clause.kind == NodeKind::private_) write(clause.variable, Value::none);
  for (uint32_t number = 0; number < carried.size(); ++number)
    write(carried[number], build_.load(ir_type(program_[carried[number]].type), slot(record, number)));

  const Node& inner = node(construct.first);
  if (construct.kind == NodeKind::parallel_for) {
    lower_invariants(inner, count);
    const VariableId counter = node(node(inner.first).third).variable;
    if (shows_variables_) inner.kind == NodeKind::for_each ? show_element(counter) : show(counter, count);
    Loop targets{Join(carried), Join(carried)};
    loop_ = &targets;
    lower_statement(node(inner.second));
    loop_ = nullptr;
    enter(targets.next);
  } else {
    lower_statement(inner);
  }
  if (!is_reachable_) return;
  locate(construct);
  sync();
  for (uint32_t number = 0; number < carried.size(); ++number)
    build_.store(slot(record, number), read(carried[number]));
  build_.ret();
}

}  // namespace c0n::frontend
