#include "ir/text/parser.h"

#include <bit>
#include <charconv>
#include <map>

#include "ir/builder.h"
#include "ir/text/scanner.h"
#include "ir/text/words.h"
#include "ir/verifier.h"

namespace c0n::ir {
namespace {

class Parser {
public:
  Parser(std::string_view text, Module& module) : in_(text), module_(module) {}

  std::optional<ParseError> run() {
    // Declarations are read first, so that a body may call any function.
    for (; in_.next_line(); in_.skip_line())
      if (bool external = in_.accept_word("extern"); external || in_.accept_word("func")) declare(external);
    in_.rewind();
    while (in_.next_line()) {
      if (in_.accept_word("func")) {
        parse_body(module_[function_name()]);
      } else if (in_.accept_word("extern")) {
        in_.skip_line();
      } else {
        in_.word();
        in_.fail("expected 'func' or 'extern'");
      }
    }
    return in_.error();
  }

private:
  struct PhiInput {
    Value phi;
    Block from;
    Value value;
  };

  std::string spelled_function() {
    in_.expect("@");
    return in_.peek() == '"' ? in_.quoted() : std::string(in_.word());
  }

  FunctionId function_name() {
    auto found = functions_.find(spelled_function());
    if (found != functions_.end()) return found->second;
    in_.fail("no function has this name");
    return FunctionId(0);
  }

  Type type() {
    std::string_view name = in_.word();
    size_t cross = name.find('x');
    Type lane = Type(in_.one_of(words::lane_types, name.substr(0, cross)));
    if (cross == std::string_view::npos) return lane;
    constexpr std::string_view counts[] = {"1", "2", "4", "8", "16"};
    return vector_of(lane, 1 << in_.one_of(counts, name.substr(cross + 1)));
  }

  void declare(bool external) {
    Declaration declaration{.name = spelled_function(), .parameters = {}};
    in_.expect("(");
    while (!in_.at_line_end() && in_.peek() != ')') {
      if (!external) defined_name();
      declaration.parameters.push_back(type());
      if (!in_.accept(",")) break;
    }
    in_.expect(")");
    if (in_.accept("->")) declaration.result = type();
    if (external) declaration.linkage = Linkage::external;
    if (in_.accept_word("entry") || declaration.name == "main") declaration.linkage = Linkage::entry;
    declaration.variadic = in_.accept_word("variadic");
    declaration.no_return = in_.accept_word("noreturn");
    if (in_.accept("signature=")) declaration.signature = uint32_t(in_.integer(0, INT32_MAX));
    if (external)
      declaration.effects = {in_.accept_word("reads") ? all_classes : 0, in_.accept_word("writes") ? all_classes : 0,
                             in_.accept_word("prints"), in_.accept_word("system")};
    if (!external) in_.expect("{");
    end_line();
    FunctionId id = module_.add_function(declaration);
    if (!functions_.emplace(declaration.name, id).second) in_.fail("the function is declared twice");
    if (declaration.name == "main" && !external) module_.main = id;
  }

  void end_line() {
    if (in_.at_line_end()) return;
    in_.word();
    in_.fail("expected the end of the line");
  }

  std::string_view defined_name() {
    in_.expect("%");
    std::string_view name = in_.word();
    in_.expect(":");
    return name;
  }

  // A name stands for a placeholder that forwards to the value, so that uses may come first.
  Value placeholder(std::string_view name) {
    auto [entry, is_new] = values_.try_emplace(name);
    if (is_new) entry->second = function_->create({.op = Op::replaced});
    return entry->second;
  }

  void define(std::string_view name, Value value) {
    Value forward = placeholder(name);
    if ((*function_)[forward].inputs[0] != Value::none) in_.fail("%" + std::string(name) + " is defined twice");
    (*function_)[forward].inputs[0] = value;
  }

  Block block_named(std::string_view name) {
    auto [entry, is_new] = blocks_.try_emplace(name);
    if (is_new) entry->second = function_->add_block();
    return entry->second;
  }

  void parse_body(Function& function) {
    function_ = &function;
    values_.clear();
    blocks_.clear();
    phi_inputs_.clear();
    Builder build(function);
    in_.expect("(");
    for (uint32_t number = 0; number < function.parameters.size(); ++number) {
      define(defined_name(), build.parameter(number));
      type();
      in_.accept(",");
    }
    in_.skip_line();

    for (bool first = true; in_.next_line() && in_.peek() != '}'; first = false) {
      std::string_view name = in_.peek() == '%' ? defined_name() : "";
      Type result = name.empty() ? Type::none : type();
      if (!name.empty()) in_.expect("=");
      std::string_view word = in_.word();
      if (name.empty() && in_.accept(":")) {
        if (first) blocks_[word] = Block::entry;
        build.move_to_end(block_named(word));
        function[build.block()].cold = in_.accept_word("cold");
      } else if (Value value = parse_instruction(build, op_named(word), result); !name.empty()) {
        define(name, value);
      }
      end_line();
    }
    in_.expect("}");
    finish_body();
  }

  Op op_named(std::string_view name) {
    for (uint8_t op = 0; op < uint8_t(Op::replaced); ++op)
      if (name == info(Op(op)).name && !has(Op(op), OpInfo::floating)) return Op(op);
    in_.fail("unknown opcode '" + std::string(name) + "'");
    return Op::unreachable;
  }

  Value parse_instruction(Builder& build, Op op, Type result) {
    Instruction instruction{.op = op, .type = result};
    const OpInfo& shape = info(op);
    if (shape.fields & OpInfo::condition) instruction.condition = Condition(in_.one_of(words::conditions, in_.word()));
    if (shape.fields & OpInfo::callee) instruction.subject = index_of(function_name());
    if (shape.fields & OpInfo::lane_op) instruction.subject = uint32_t(op_named(in_.word()));

    Value value = Value::none;
    if (op == Op::phi) {
      value = function_->create(instruction, {});
      parse_phi_inputs(build, value);
    } else if (shape.operand_count == OpInfo::variadic) {
      std::vector<Value> operands;
      if (!in_.at_line_end()) do {
          operands.push_back(operand(build));
        } while (in_.accept(","));
      value = function_->create(instruction, operands);
    } else {
      for (uint32_t number = 0; number < shape.operand_count; ++number) {
        if (number > 0) in_.expect(",");
        instruction.inputs[number] = operand(build);
      }
      value = function_->create(instruction);
    }
    function_->insert(value, build.block(), Value::none);
    if (op == Op::table_jump) {
      (*function_)[value].subject = uint32_t(function_->jump_tables.size());
      function_->jump_tables.emplace_back();
    }
    for (uint32_t number = 0; !in_.at_line_end() && in_.peek() != '-'; ++number)
      parse_setting((*function_)[value], number);
    if (in_.accept("->")) do {
        function_->add_edge(build.block(), block_named(in_.word()));
      } while (in_.accept(","));
    return value;
  }

  void parse_phi_inputs(Builder& build, Value phi) {
    do {
      Block from = block_named(in_.word());
      in_.expect(":");
      phi_inputs_.push_back({phi, from, operand(build)});
    } while (in_.accept(","));
  }

  void parse_setting(Instruction& instruction, uint32_t number) {
    uint16_t fields = info(instruction.op).fields;
    std::string_view key = in_.word();
    if (!in_.accept("=")) {
      instruction.flags |= 1 << in_.one_of(words::flags, key);
    } else if (key == "case" && instruction.op == Op::table_jump) {
      function_->jump_tables.back().push_back(uint32_t(in_.integer(0, INT32_MAX)));
    } else if (key == "lane" && instruction.op == Op::permute && number < std::min(lane_count(instruction.type), 16U)) {
      instruction.set_bits(instruction.bits() | in_.integer(0, lane_count(instruction.type) - 1) << 4 * number);
    } else if ((key == "number" && (fields & OpInfo::number)) || (key == "class" && (fields & OpInfo::memory_class))) {
      instruction.subject = uint32_t(in_.integer(0, INT32_MAX));
    } else if ((key == "size" && (fields & OpInfo::size)) || (key == "scale" && (fields & OpInfo::place))) {
      instruction.scale = uint32_t(in_.integer(0, INT32_MAX));
    } else if (key == "offset" && (fields & OpInfo::place)) {
      instruction.offset = int32_t(in_.integer(INT32_MIN, INT32_MAX));
    } else if (key == "fails" && (fields & OpInfo::failure)) {
      instruction.failure = abi::Failure(in_.one_of(words::failures, in_.word()));
    } else if (key == "text" && (fields & OpInfo::text)) {
      instruction.subject = index_of(module_.add_string(in_.quoted()));
    } else {
      in_.fail("this op has no such setting");
    }
  }

  Value operand(Builder& build) {
    if (in_.accept("%")) return placeholder(in_.word());
    if (in_.accept("&")) return build.code_address(function_name());
    if (in_.peek() == '@') return build.function_value(function_name());
    if (in_.peek() == '"') return build.string(module_.add_string(in_.quoted()));
    std::string_view word = in_.word();
    if (word == "null") return build.null();
    if (word == "zeros") return build.zeros();
    if (word == "thread_state") return build.thread_state();

    int64_t integer = 0;
    bool is_long = word.ends_with('L');
    if (auto [end, fault] = std::from_chars(word.begin(), word.end(), integer);
        end + is_long == word.end() && fault == std::errc())
      return is_long ? build.i64(integer) : build.i32(integer);
    double number = 0;
    if (std::from_chars(word.begin(), word.end(), number).ptr != word.end()) in_.fail("expected an operand");
    return build.f64(number);
  }

  void finish_body() {
    Function& function = *function_;
    for (auto [name, forward] : values_)
      if (function[forward].inputs[0] == Value::none) in_.fail("%" + std::string(name) + " is never defined");
    for (auto [phi, from, value] : phi_inputs_) function.add_operand(phi, Value::none);
    for (auto [phi, from, value] : phi_inputs_) {
      const auto& predecessors = function[function[phi].block].predecessors;
      if (size_t number = predecessors.find(from); number < function.operands(phi).size()) {
        function.operands(phi)[number] = value;
      } else {
        in_.fail("a phi does not match the predecessors of its block");
      }
    }
    if (in_.error()) return;
    for (Block block : function.blocks())
      for (Value value : function.instructions(block))
        for (Value& input : function.operands(value))
          if (input != Value::none) input = function.resolve(input);
    if (auto fault = verify(module_, function)) in_.fail("in @" + function.name + ": " + *fault);
  }

  Scanner in_;
  Module& module_;
  std::map<std::string, FunctionId> functions_;
  Function* function_ = nullptr;
  std::map<std::string_view, Value> values_;
  std::map<std::string_view, Block> blocks_;
  std::vector<PhiInput> phi_inputs_;
};

}  // namespace

std::optional<ParseError> parse(std::string_view text, Module& module) { return Parser(text, module).run(); }

}  // namespace c0n::ir
