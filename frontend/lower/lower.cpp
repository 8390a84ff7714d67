// Lowers whole functions: inputs, contracts, and the body or the call that stands for one.
#include "frontend/lower/lower.h"

#include "frontend/lower/lowerer.h"
#include "frontend/tree/operators.h"

namespace c0n::frontend {
namespace {

// For a part of a program, whose parallel loops are still to be proved.
ir::FunctionId add_empty_main(const Program& program, Symbols& symbols) {
  const ir::FunctionId id = symbols.add_generated("main", program[program.main].type, Location::none);
  ir::Builder build(symbols.module()[id]);
  build.ret(build.i32(0));
  return id;
}

}  // namespace

Lowerer::Lowerer(Program& program, Symbols& symbols, Foreign& foreign, Definitions& definitions, FunctionId id)
    : program_(program),
      types_(program.types),
      symbols_(symbols),
      foreign_(foreign),
      definitions_(definitions),
      id_(id),
      function_(program[id]),
      build_(symbols.module()[symbols.function(id)]),
      checks_safety_(program.options.safety_checks),
      exit_({&function_.result, function_.result == VariableId::none ? 0U : 1U}) {}

void Lowerer::run() {
  build_.set_location(function_.span.begin);
  // A node makes a little less than one value. A nested function's nodes are counted in the outer one's already.
  if (function_.kind == FunctionKind::ordinary)
    build_.function().reserve_values(node(function_.body).number * 7 / 8 + 8);
  if (function_.spawns) open_spawn_frame();
  Values arguments;
  bind_inputs(arguments);
  if (function_.construct) return lower_outlined(arguments[0], arguments[1]);
  for (const Node& contract : program_.list(function_.contracts))
    has_exit_ |= contract.op == Token::ensures && program_.options.check_contracts;
  lower_contracts(Token::requires_);

  if (function_.body == NodeId::none) {
    build_.set_location(function_.span.begin);
    const Value result =
        function_.kind == FunctionKind::layer ? call(function_.inner, arguments) : call_external(id_, arguments);
    lower_return(types_.element(function_.type) == Type::void_ ? Value::none : result);
  } else {
    lower_statement(node(function_.body));
    build_.set_location(Location(index_of(node(function_.body).span.end) - 1));
    if (is_reachable_) lower_return(Value::none);
  }
  if (has_exit_) lower_exit();
}

void Lowerer::bind_inputs(Values& arguments) {
  for (uint32_t number = 0; number < types_.count(function_.type); ++number)
    arguments.push_back(build_.parameter(number));
  // An extern's parameters are variables only if its contracts have been checked.
  uint32_t number = 0;
  if (function_.body != NodeId::none || function_.contracts != NodeId::none)
    for (const Node& parameter : program_.list(function_.parameters)) write(parameter.variable, arguments[number++]);

  const std::span<const VariableId> captures = program_[function_.captures];
  const Value record = captures.empty() ? Value::none : build_.own_record();
  for (uint32_t slot = 0; slot < captures.size(); ++slot)
    write(captures[slot], build_.capture(ir_type(program_[captures[slot]].type), record, slot));
}

void Lowerer::lower_contracts(Token kind) {
  for (const Node& contract : program_.list(function_.contracts))
    if (contract.op == kind) lower_contract(contract);
}

// The parameters that @ensures mentions are never assigned, so they still have their values here.
void Lowerer::lower_exit() {
  enter(exit_);
  if (!is_reachable_) return;
  lower_contracts(Token::ensures);
  build_.ret(function_.result == VariableId::none ? Value::none : definitions_[function_.result]);
}

void Lowerer::show(VariableId variable, Value value) {
  if (program_[variable].name == Name::none) return;
  const DebugVariableId described = symbols_.describer().variable(variable, scope_, function_);
  if (value != Value::none)
    build_.emit({.op = ir::Op::show_variable, .inputs = ir::Builder::inputs(value), .subject = index_of(described)});
}

void Lowerer::show_element(VariableId element) {
  show(element, build_.address({.base = definitions_[Variable::array(element)],
                                .index = definitions_[Variable::index(element)],
                                .scale = types_.layout(program_[element].type).size}));
}

void lower(Program& program, ir::Module& module) {
  Symbols symbols(program, module);
  Foreign foreign(program, symbols);
  Lowerer::Definitions definitions(program.variables.size(), ir::Value::none);
  module.main = program[program.main].is_defined ? symbols.function(program[program.main].outermost)
                                                 : add_empty_main(program, symbols);
  module[module.main].linkage = ir::Linkage::entry;
  for (const FunctionId id : program.loop_holders) module.source_notes.loop_holders.push_back(symbols.function(id));
  for (FunctionId id = symbols.take_queued(); id != FunctionId::none; id = symbols.take_queued())
    Lowerer(program, symbols, foreign, definitions, id).run();
  foreign.finish();
  if (!module.parallel_loops.empty()) symbols.write_source_notes();
}

}  // namespace c0n::frontend
