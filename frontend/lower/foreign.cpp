// Marshalling, thunks, adapters and selectors.
#include "frontend/lower/foreign.h"

#include "frontend/tree/operators.h"

namespace c0n::frontend {
namespace {

using ir::Value;

// Returns `result` if the record is `candidate`, and otherwise goes on.
void return_if_equal(ir::Builder& build, Value record, Value candidate, Value result) {
  const ir::Block found = build.function().add_block();
  const ir::Block other = build.function().add_block();
  build.branch(ir::Condition::eq, record, candidate, found, other);
  build.move_to_end(found);
  build.ret(result);
  build.move_to_end(other);
}

}  // namespace

Value Foreign::call(ir::Builder& build, FunctionId callee, std::span<const Value> arguments,
                    std::span<const Type> types) {
  const Type result = types_.element(program_[callee].type);
  if (program_[callee].link_name != Name::none)
    return build.call(symbols_.external(callee), ir_type(result), arguments);
  SmallVector<Value, 8> passed;
  for (size_t number = 0; number < arguments.size(); ++number)
    passed.push_back(to_c(build, arguments[number], types[number]));
  const Value returned = from_c(build, build.call(symbols_.external(callee), ir_type(result), passed), result);
  // C may keep an address where the collector does not look.
  for (const Value argument : arguments)
    if (build.type_of(argument) == ir::Type::ptr && !ir::has(build.function()[argument].op, ir::OpInfo::floating))
      build.unary(ir::Op::keep_alive, ir::Type::none, argument);
  return returned;
}

Value Foreign::call_runtime(ir::Builder& build, RuntimeFunction which, Value argument) {
  return call(build, program_.runtime_function(which), {&argument, 1}, {});
}

Value Foreign::to_c(ir::Builder& build, Value value, Type type) {
  if (type == Type::string)
    return build.select(build.compare(ir::Condition::eq, value, build.null()), build.zeros(), value);
  if (type == Type::void_pointer) return build.unary(ir::Op::untag, ir::Type::ptr, value);
  const Type signature = types_.called_signature(type);
  return signature == Type::none ? value : function_pointer(build, value, signature);
}

Value Foreign::from_c(ir::Builder& build, Value value, Type type) {
  if (type == Type::string) return call_runtime(build, RuntimeFunction::string_from_c, value);
  // C leaves the upper bits of a byte undefined.
  if (type == Type::char_ || type == Type::bool_) return build.unary(ir::Op::sign_extend_byte, ir::Type::i32, value);
  return value;
}

ir::FunctionId Foreign::add_helper(const char* name, Type signature) {
  const ir::FunctionId id = symbols_.add_generated(name, signature, Location::none);
  module_[id].in_library = true;
  return id;
}

Value Foreign::function_pointer(ir::Builder& build, Value record, Type type) {
  const ir::Instruction made = build.function()[record];
  if (made.op == ir::Op::constant) return record;
  if (made.op == ir::Op::function_value) return build.code_address(thunk(made.callee(), type));
  size_t at = 0;
  while (at < selectors_.size() && selectors_[at].type != type) ++at;
  if (at == selectors_.size())
    selectors_.push_back({type, add_helper("c0n.c_pointer", types_.function(TypeList{type}, type))});
  return build.call(selectors_[at].function, ir::Type::ptr, {&record, 1});
}

ir::FunctionId Foreign::thunk(ir::FunctionId target, Type type) {
  if (const ir::FunctionId known = thunks_.find(type, target); known != ir::FunctionId{}) return known;
  const ir::FunctionId id = add_helper("c0n.callback", type);
  module_[id].linkage = ir::Linkage::entry;
  symbols_.use_c_types(module_[id], type);
  ir::Builder build(module_[id]);
  SmallVector<Value, 8> arguments;
  for (uint32_t number = 0; number < types_.count(type); ++number)
    arguments.push_back(from_c(build, build.parameter(number), types_.parameter(type, number)));
  const Type result = types_.element(type);
  const Value returned = build.call(target, ir_type(result), arguments);
  build.ret(result == Type::void_ ? Value::none : to_c(build, returned, result));
  return thunks_.slot(type, target) = id;
}

Value Foreign::adapt(ir::Builder& build, Value record) {
  const ir::Instruction made = build.function()[record];
  if (made.op == ir::Op::function_value) return build.function_value(static_adapter(made.callee()));
  if (adapting_selector_ == ir::FunctionId::none)
    adapting_selector_ = add_helper("c0n.adapt", types_.function(TypeList{types_.task_type()}, types_.adapted_type()));
  return build.call(adapting_selector_, ir::Type::ptr, {&record, 1});
}

ir::FunctionId Foreign::static_adapter(ir::FunctionId target) {
  ir::FunctionId& id = adapters_.slot(types_.adapted_type(), target);
  if (id != ir::FunctionId{}) return id;
  id = add_helper("c0n.adapter", types_.adapted_type());
  symbols_.add_static_value(types_.adapted_type(), id);
  ir::Builder build(module_[id]);
  build.call(target, ir::Type::none, {});
  build.ret(build.null());
  return id;
}

ir::FunctionId Foreign::closure_adapter() {
  const ir::FunctionId id = add_helper("c0n.adapter", types_.adapted_type());
  module_[id].signature = Symbols::signature(types_.adapted_type());
  ir::Builder build(module_[id]);
  build.call_value(Symbols::signature(types_.task_type()), ir::Type::none,
                   build.capture(ir::Type::ptr, build.own_record(), 0), {});
  build.ret(build.null());
  return id;
}

void Foreign::fill_adapting_selector() {
  ir::Builder build(module_[adapting_selector_]);
  const Value record = build.parameter(0);
  return_if_equal(build, record, build.null(), build.null());
  // What captures nothing must stay fit for C. Making adapters lengthens the list.
  const std::vector<Symbols::StaticValue> values =
      selectors_.empty() ? std::vector<Symbols::StaticValue>() : symbols_.static_values();
  for (const Symbols::StaticValue& value : values)
    if (value.type == types_.task_type())
      return_if_equal(build, record, build.function_value(value.function),
                      build.function_value(static_adapter(value.function)));
  build.ret(build.closure(closure_adapter(), {&record, 1}));
}

void Foreign::fill_selector(const Selector& selector) {
  ir::Builder build(module_[selector.function]);
  const Value record = build.parameter(0);
  return_if_equal(build, record, build.null(), build.null());
  for (const Symbols::StaticValue& value : symbols_.static_values())
    if (value.type == selector.type)
      return_if_equal(build, record, build.function_value(value.function),
                      build.code_address(thunk(value.function, value.type)));
  call_runtime(build, RuntimeFunction::abort,
               build.string(module_.add_string("a closure that captures variables cannot be passed to C")));
  build.unreachable();
}

void Foreign::finish() {
  if (adapting_selector_ != ir::FunctionId::none) fill_adapting_selector();
  for (const Selector& selector : selectors_) fill_selector(selector);
}

}  // namespace c0n::frontend
